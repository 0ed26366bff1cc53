package openapiadapter_test

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/openapiadapter"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// adaptPets puts a frontend before an API whose document is a file.
func adaptPets(t *testing.T, address string, refresh time.Duration) *fronttest.Adapted {
	t.Helper()
	config := openapiadapter.Config{Spec: pets, BaseURL: "http://" + address}
	adapted, err := openapiadapter.New("api", config, adapter.Options{Refresh: refresh, Logger: fronttest.NewLog(t).Logger()})
	fronttest.Check(t, err)
	return fronttest.Adapt(t, adapted, frontend.Config{})
}

func serveAt(t *testing.T, address string, handler http.HandlerFunc) *http.Server {
	listener, server := testenv.Listen(t, address), &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return server
}

func TestDeadAPIIsFoundWithoutACallOrARequest(t *testing.T) {
	t.Parallel()
	address := testenv.Address(t)
	front := adaptPets(t, address, 50*time.Millisecond)
	fronttest.Await(t, front.Health, "failing", "connection refused")
	serveAt(t, address, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the API got %s %s", r.Method, r.URL) })
	fronttest.Await(t, front.Health, "healthy")
}

func TestCallsTellTheAPIsHealthBetweenRefreshes(t *testing.T) {
	t.Parallel()
	var status atomic.Int64
	status.Store(http.StatusUnauthorized)
	address := testenv.Address(t)
	api := serveAt(t, address, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(status.Load())) })
	front := adaptPets(t, address, time.Hour)
	front.Fails("getPet", `{"name":"Rex"}`, "401")
	fronttest.Await(t, front.Health, "failing", "401")

	status.Store(http.StatusNotFound)
	front.Fails("getPet", `{"name":"Rex"}`, "404")
	fronttest.Await(t, front.Health, "healthy")

	fronttest.Check(t, api.Close())
	// The first call may still find the old connection.
	fronttest.Await(t, func() string { return front.Call("getPet", `{"name":"Rex"}`) }, "did not run")
	fronttest.Await(t, front.Health, "failing", "connection refused")
}

func TestDNSIsAskedAgainAtEachRefresh(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has more than one loopback address")
	}
	if proxy, _ := http.ProxyFromEnvironment(httptest.NewRequest(http.MethodGet, "http://pets.test./", nil)); proxy != nil {
		t.Skip("a proxy would look the name up")
	}
	port, hosts := testenv.Port(testenv.Address(t)), []string{"127.0.0.1", "127.0.0.2", "127.0.0.3"}
	for _, host := range hosts {
		serveAt(t, net.JoinHostPort(host, port), func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "from "+host) })
	}
	dns := testenv.StartDNS(t, "127.0.0.1")
	dns.MakeDefault(t)
	front := adaptPets(t, "pets.test.:"+port, 100*time.Millisecond)
	call := func() string { return front.Call("getPet", `{"name":"Rex"}`) }
	fronttest.Contains(t, call(), "from 127.0.0.1")
	dns.Set(hosts...)
	fronttest.Await(t, call, "from 127.0.0.2")
	fronttest.Await(t, call, "from 127.0.0.3")
}
