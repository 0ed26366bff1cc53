package mcpadapter_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/mcpadapter"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestServerThatListsButRefusesCallsIsFailing(t *testing.T) {
	t.Parallel()
	var refusing atomic.Bool
	front := newQuirky(t, false, func(w http.ResponseWriter, r seen) bool {
		refuses := refusing.Load() && r.Method == "tools/call"
		if refuses {
			w.WriteHeader(http.StatusUnauthorized)
		}
		return refuses
	}).adapt(t)
	refusing.Store(true)
	front.Fails("run", "{}", "401")
	fronttest.Await(t, front.Health, "failing", "401")
	refusing.Store(false)
	front.Succeeds("run", "{}", "run 1")
	fronttest.Await(t, front.Health, "healthy")
}

func TestNewAddressesGetCallsButASessionKeepsToItsOwn(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has more than one loopback address")
	}
	if proxy, _ := http.ProxyFromEnvironment(httptest.NewRequest(http.MethodGet, "http://mcp.test./", nil)); proxy != nil {
		t.Skip("a proxy would look the name up")
	}
	const refresh = 20 * time.Millisecond
	hosts, dns := []string{"127.0.0.1", "127.0.0.2", "127.0.0.3"}, testenv.StartDNS(t, "127.0.0.1")
	dns.MakeDefault(t)
	start := func(stateless bool) (call func() string) {
		port := testenv.Port(testenv.Address(t))
		for _, host := range hosts {
			server := &goServer{Server: mcp.NewServer(&mcp.Implementation{Name: host}, nil)}
			server.tool("where", func(_ context.Context, r *mcp.CallToolRequest) string { return "at " + host + " " + r.Session.ID() })
			options := &mcp.StreamableHTTPOptions{Stateless: stateless, DisableLocalhostProtection: true}
			web := &http.Server{Handler: mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server.Server }, options)}
			// Each request needs a new connection, and so a choice of address.
			web.SetKeepAlivesEnabled(false)
			listener := testenv.Listen(t, net.JoinHostPort(host, port))
			go func() { _ = web.Serve(listener) }()
			t.Cleanup(func() { web.Close() })
		}
		front := adapt(t, mcpadapter.Config{URL: "http://mcp.test.:" + port}, adapter.Options{Refresh: refresh}, frontend.Config{})
		return func() string { return front.Call("where", "{}") }
	}
	stateless, stateful := start(true), start(false)
	first := stateful()
	fronttest.Contains(t, first, "at 127.0.0.1")

	dns.Set("127.0.0.2", "127.0.0.3", "127.0.0.1")
	fronttest.Await(t, stateless, "at 127.0.0.2")
	fronttest.Await(t, stateless, "at 127.0.0.3")
	for range 10 {
		fronttest.Contains(t, stateful(), first)
	}
}
