package conns_test

import (
	"context"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

func TestSwallowedConnectionToTheRegistryIsReplaced(t *testing.T) {
	t.Parallel()
	// With so long a lease, the RPC that is swallowed ends with its connection and not at its deadline.
	r := fronttest.Start(t, frontend.Config{Limits: frontend.Limits{Lease: 2 * time.Minute}})
	between, b, log := startRelay(t, r.Registry), newBackend(), fronttest.NewLog(t)
	fronttest.Run(t, func(ctx context.Context) error {
		return b.Serve(ctx, backends.Config{Register: []string{between.address}, Logger: log.Logger()})
	})
	log.Wait(`"registered"`)
	listener, _ := r.Listen(`"resourceSubscriptions":["work://a"]`)

	between.swallowOpen()
	b.NotifyResource(t.Context(), "work://a")
	listener.Hear(updated, "work://a")
	// gRPC's keepalive would close the connection too, but only after a default lease has run out.
	log.Wait("stopped carrying bytes")
}

func TestNodeBackendReplacesASwallowedConnectionToTheRegistry(t *testing.T) {
	t.Parallel()
	r := fronttest.Start(t, frontend.Config{})
	between := startRelay(t, r.Registry)
	startNode(t, between.address).WaitLog("refused: []")
	listener, _ := r.Listen(`"resourceSubscriptions":["counter://value"]`)
	between.swallowOpen()
	r.Call("increment", `{"by":1}`).Succeeded()
	listener.Hear(updated, "counter://value")
}
