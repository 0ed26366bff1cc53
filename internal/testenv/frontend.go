package testenv

import "testing"

// Frontend is a process of "mcpfront serve".
type Frontend struct {
	*Process
	// MCP, Registry and Admin are its addresses.
	MCP, Registry, Admin string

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
	f.Process = Start(f.t, Build(f.t, "cmd/mcpfront"), "serve", "--listen", f.MCP, "--registry-listen", f.Registry,
		"--admin-listen", f.Admin, "--config", WriteFile(f.t, "mcpfront.yaml", config))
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
