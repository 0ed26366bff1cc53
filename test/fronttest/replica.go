package fronttest

import (
	"context"
	"net"
	"sync"
	"testing"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// Replica is a frontend that is stopped when its test ends.
type Replica struct {
	*frontend.Frontend
	// Client calls it at /mcp.
	Client
	// MCP, Registry and Admin are its addresses.
	MCP, Registry, Admin string
	// Log holds what it logged, unless the config has a logger.
	Log *Log
	// Stop drains it, and returns when that is done.
	Stop func()
}

// Start runs a frontend with embedded backends, and waits until it is ready.
func Start(t testing.TB, config frontend.Config, embedded ...*backends.Backend) *Replica {
	t.Helper()
	r := Launch(t, config, embedded...)
	Receive(t, r.Ready())
	return r
}

// Launch is [Start] without the wait.
func Launch(t testing.TB, config frontend.Config, embedded ...*backends.Backend) *Replica {
	t.Helper()
	for _, backend := range embedded {
		config.Embedded = append(config.Embedded, backend)
	}
	return launch(t, overStreams(config), testenv.Listen(t, testenv.AnyPort))
}

// Replace stops the replica, and returns a ready one that has taken over its registry address.
func (r *Replica) Replace(config frontend.Config) *Replica {
	r.T.Helper()
	r.Stop()
	next := launch(r.T, overStreams(config), testenv.Listen(r.T, r.Registry))
	Receive(r.T, next.Ready())
	return next
}

func launch(t testing.TB, config frontend.Config, registry net.Listener) *Replica {
	t.Helper()
	r := &Replica{Log: NewLog(t)}
	if config.Logger == nil {
		config.Logger = r.Log.Logger()
	}
	var err error
	r.Frontend, err = frontend.New(config)
	Check(t, err)
	listeners := frontend.Listeners{MCP: testenv.Listen(t, testenv.AnyPort), Registry: registry, Admin: testenv.Listen(t, testenv.AnyPort)}
	r.MCP, r.Registry, r.Admin = listeners.MCP.Addr().String(), registry.Addr().String(), listeners.Admin.Addr().String()
	r.Client = NewClient(t, "http://"+r.MCP+"/mcp")
	r.Stop = Run(t, func(ctx context.Context) error { return r.Serve(ctx, listeners) })
	return r
}

// Join runs an instance of a backend over real gRPC. The test must wait for its offers.
func (r *Replica) Join(backend *backends.Backend) (stop func()) {
	return Run(r.T, func(ctx context.Context) error {
		return backend.Serve(ctx, backends.Config{Register: []string{r.Registry}, Logger: r.Log.Logger()})
	})
}

// Run calls run in the background until the test ends, or stop is called.
func Run(t testing.TB, run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := run(ctx); err != nil {
			t.Error(err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}
