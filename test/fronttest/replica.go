// Package fronttest runs frontends and backends inside a test's process, on
// real loopback ports, and speaks to them through the wire.
package fronttest

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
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
	r := &Replica{Log: NewLog(t)}
	if config.Logger == nil {
		config.Logger = r.Log.Logger()
	}
	for _, backend := range embedded {
		config.Embedded = append(config.Embedded, backend)
	}
	var err error
	r.Frontend, err = frontend.New(config)
	Check(t, err)
	listeners := frontend.Listeners{MCP: listen(t, &r.MCP), Registry: listen(t, &r.Registry), Admin: listen(t, &r.Admin)}
	r.Client = NewClient(t, "http://"+r.MCP+"/mcp")
	r.Stop = Run(t, func(ctx context.Context) error { return r.Serve(ctx, listeners) })
	return r
}

func listen(t testing.TB, address *string) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	*address = listener.Addr().String()
	return listener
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

// Check ends the test after an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Receive ends the test if nothing arrives.
func Receive[T any](t testing.TB, from <-chan T) (value T) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), testenv.Patience)
	defer cancel()
	select {
	case value = <-from:
	case <-ctx.Done():
		t.Fatal("nothing arrived")
	}
	return value
}

// Log is a log that a test can read while it is written.
type Log struct {
	t    testing.TB
	mu   sync.Mutex
	text bytes.Buffer
}

// NewLog returns a log that is shown if the test fails.
func NewLog(t testing.TB) *Log {
	l := &Log{t: t}
	t.Cleanup(func() {
		if text := l.String(); t.Failed() && text != "" {
			t.Logf("log:\n%.20000s", text)
		}
	})
	return l
}

// Logger writes JSON lines to the log.
func (l *Log) Logger() *slog.Logger { return slog.New(slog.NewJSONHandler(l, nil)) }

// Write implements [io.Writer].
func (l *Log) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

// String returns all that was written.
func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Wait waits until the log holds text.
func (l *Log) Wait(text string) {
	l.t.Helper()
	testenv.Eventually(l.t, func() error {
		if !bytes.Contains([]byte(l.String()), []byte(text)) {
			return fmt.Errorf("%q is not in the log", text)
		}
		return nil
	})
}
