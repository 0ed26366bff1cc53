package conns_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/mcpfront/mcpfront/backends"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

// slowRegistry records the order in which RPCs take effect. Like a frontend that
// waits for Redis, it completes a registration even if its caller has given up.
type slowRegistry struct {
	pb.UnimplementedRegistryServiceServer
	// registering gets a value whenever a registration begins.
	registering chan struct{}

	mu      sync.Mutex
	effects []string
}

func (r *slowRegistry) record(effect string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.effects = append(r.effects, effect)
}

func (r *slowRegistry) Register(context.Context, *pb.RegisterRequest) (*pb.RegisterResponse, error) {
	r.registering <- struct{}{}
	time.Sleep(200 * time.Millisecond)
	r.record("Register")
	// With so short a lease, a renewal is due all through the shutdown.
	return &pb.RegisterResponse{Lease: durationpb.New(30 * time.Millisecond)}, nil
}

func (r *slowRegistry) Deregister(context.Context, *pb.DeregisterRequest) (*pb.DeregisterResponse, error) {
	r.record("Deregister")
	return &pb.DeregisterResponse{}, nil
}

func TestNoRegistrationTakesEffectAfterTheDeregistration(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(t *testing.T, registry string) (stop func()){
		"Go": func(t *testing.T, registry string) func() {
			return serve(t, newBackend(), backends.Config{Register: []string{registry}})
		},
		"Node": func(t *testing.T, registry string) func() {
			node := startNode(t, registry)
			return func() { node.Stop() }
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			registry, server := &slowRegistry{registering: make(chan struct{}, 1000)}, grpc.NewServer()
			pb.RegisterRegistryServiceServer(server, registry)
			stop := start(t, startServer(t, server))
			fronttest.Receive(t, registry.registering)
			fronttest.Receive(t, registry.registering)
			stop()
			server.GracefulStop()
			if got := registry.effects; slices.Index(got, "Deregister") != len(got)-1 {
				t.Errorf("the registry saw %q", got)
			}
		})
	}
}
