package testenv

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/mcpfront/mcpfront/internal/status"
)

// Secret is a value for the "secrets" setting.
const Secret = "a secret for tests, of 32 bytes or more"

// FleetConfig returns the lines of a config file that make a frontend one of a fleet.
func FleetConfig(redisURL string) string {
	return fmt.Sprintf("redis: %q\nsecrets: [%q]\n", redisURL, Secret)
}

// Frontend is a process of "mcpfront serve".
type Frontend struct {
	*Process
	// MCP, Registry and Admin are its addresses.
	MCP, Registry, Admin string
	// Program is the binary to run. Default: one built from this checkout.
	Program string

	t testing.TB
}

// NewFrontend gives a frontend its addresses, without starting it.
func NewFrontend(t testing.TB) *Frontend {
	t.Helper()
	return &Frontend{MCP: Address(t), Registry: Address(t), Admin: Address(t), t: t}
}

// URL is the MCP endpoint at the default path.
func (f *Frontend) URL() string { return "http://" + f.MCP + "/mcp" }

// Launch starts the frontend, or starts it again, with the text of a config file.
func (f *Frontend) Launch(config string) {
	f.t.Helper()
	if f.Program == "" {
		f.Program = Build(f.t, "cmd/mcpfront")
	}
	f.Process = StartCommand(f.t, Command(f.t, f.Program, "serve", "--listen", f.MCP, "--registry-listen", f.Registry,
		"--admin-listen", f.Admin, "--config", WriteFile(f.t, "mcpfront.yaml", config)))
}

// WaitReady waits until the frontend says that it is ready.
func (f *Frontend) WaitReady() {
	f.t.Helper()
	f.WaitUntil(func() error { return Ready(f.Admin) })
}

// StartFrontends launches all the frontends with one config, and waits until they are ready.
func StartFrontends(config string, frontends ...*Frontend) {
	for _, frontend := range frontends {
		frontend.Launch(config)
	}
	for _, frontend := range frontends {
		frontend.WaitReady()
	}
}

// AdminPage returns what the admin address serves at path.
func (f *Frontend) AdminPage(path string) []byte {
	f.t.Helper()
	client := http.Client{Timeout: Patience}
	response, err := client.Get("http://" + f.Admin + path)
	check(f.t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	check(f.t, err)
	return page
}

// Status returns the data of the status page.
func (f *Frontend) Status() status.Report {
	f.t.Helper()
	var report status.Report
	check(f.t, json.Unmarshal(f.AdminPage("/status.json"), &report))
	return report
}

// WaitInstances waits until the frontend has exactly count healthy instances, over all backends.
func (f *Frontend) WaitInstances(count int) {
	f.t.Helper()
	f.WaitUntil(func() error {
		healthy := 0
		for _, backend := range f.Status().Backends {
			for _, instance := range backend.Instances {
				if instance.Health == "healthy" {
					healthy++
				}
			}
		}
		if healthy != count {
			return fmt.Errorf("%s has %d healthy instances, want %d", f.MCP, healthy, count)
		}
		return nil
	})
}
