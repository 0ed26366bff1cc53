package conns_test

import (
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/grpcadapter"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// startServer serves until the test ends, and returns the address.
func startServer(t *testing.T, server *grpc.Server) string {
	t.Helper()
	listener := testenv.Listen(t, testenv.AnyPort)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func TestSwallowedConnectionToAnAdaptedServiceIsReplaced(t *testing.T) {
	t.Parallel()
	service := grpc.NewServer()
	healthpb.RegisterHealthServer(service, health.NewServer())
	reflection.Register(service)
	between := startRelay(t, startServer(t, service))
	adapted, err := grpcadapter.New("service", grpcadapter.Config{Target: between.address},
		adapter.Options{Include: []string{"grpc.health.*"}, Logger: fronttest.NewLog(t).Logger()})
	fronttest.Check(t, err)
	r := fronttest.Adapt(t, adapted, frontend.Config{}).Replica
	r.Call("Health_Check", "{}").Succeeded("SERVING")

	between.swallowOpen()
	r.Call("Health_Check", "{}").ToolError("Unavailable", "unknown")
	waitCallWorks(t, r, "Health_Check")
}
