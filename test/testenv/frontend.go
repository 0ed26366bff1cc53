package testenv

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"strings"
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

// Frontend is a frontend as a real process. To call it, give its URL to fronttest.NewClient.
type Frontend struct {
	*Process
	// MCP, Registry and Admin are its addresses.
	MCP, Registry, Admin string
	// Program is the binary to run. Default: one built from this checkout.
	Program string
	// Env holds further variables.
	Env []string

	t   testing.TB
	url string
}

// NewFrontend gives a frontend its addresses, without starting it.
func NewFrontend(t testing.TB) *Frontend {
	t.Helper()
	address := Address(t)
	return &Frontend{MCP: address, Registry: Address(t), Admin: Address(t), t: t, url: "http://" + address + "/mcp"}
}

// FrontendOf runs a command that has its own addresses and logs JSON, and waits until it says that it is ready.
func FrontendOf(t testing.TB, command *exec.Cmd) *Frontend {
	t.Helper()
	process := StartCommand(t, command)
	var ready struct {
		MCP      string `json:"mcp"`
		Registry string `json:"registry"`
		Admin    string `json:"admin"`
	}
	process.WaitUntil(func() error { return json.Unmarshal([]byte(process.Line(`"msg":"ready"`)), &ready) })
	endpoint, err := url.Parse(ready.MCP)
	check(t, err)
	return &Frontend{Process: process, MCP: endpoint.Host, Registry: ready.Registry, Admin: strings.TrimPrefix(ready.Admin, "http://"), t: t, url: ready.MCP}
}

// URL is the MCP endpoint. After [NewFrontend] it is taken to be at the default path.
func (f *Frontend) URL() string { return f.url }

// Launch starts the frontend, or starts it again, with the text of a config file.
func (f *Frontend) Launch(config string) {
	f.t.Helper()
	if Streams() == PerCall && !strings.Contains(config, "reuse_streams") {
		config += "\nreuse_streams: false\n"
	}
	f.Run("serve", "--config", WriteFile(f.t, "mcpfront.yaml", config))
}

// Run is [Frontend.Launch] for any command line, such as "demo". It adds the flags for the addresses.
func (f *Frontend) Run(args ...string) {
	f.t.Helper()
	if f.Program == "" {
		f.Program = Build(f.t, "cmd/mcpfront")
	}
	args = slices.Concat(args, []string{"--listen", f.MCP, "--registry-listen", f.Registry, "--admin-listen", f.Admin})
	command := Command(f.t, f.Program, args...)
	command.Env = append(command.Env, f.Env...)
	f.Process = StartCommand(f.t, command)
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
