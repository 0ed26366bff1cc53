package conns_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const completion = `"ref":{"type":"ref/prompt","name":"greet"},"argument":{"name":"who","value":"A"}`

// newCompleter has the prompt "greet", whose completion calls during before it answers.
func newCompleter(during func()) *backends.Backend {
	b := newBackend()
	b.AddPrompt(backends.Prompt{
		Name: "greet", Arguments: []backends.Argument{{Name: "who"}},
		Complete: func(context.Context, backends.Completion) ([]string, error) {
			during()
			return []string{"Ada"}, nil
		},
	}, func(context.Context, map[string]string) ([]backends.Message, error) { return nil, nil })
	return b
}

// forgetfulRegistry passes registrations on to a frontend, which never hears that an instance leaves.
type forgetfulRegistry struct {
	pb.UnimplementedRegistryServiceServer
	frontend   pb.RegistryServiceClient
	registered chan error
}

func (r forgetfulRegistry) Register(ctx context.Context, request *pb.RegisterRequest) (*pb.RegisterResponse, error) {
	response, err := r.frontend.Register(ctx, request)
	r.registered <- err
	return response, err
}

// joinDraining adds instances that take no more work, while the replica still holds them to be healthy.
func joinDraining(t *testing.T, r *fronttest.Replica, count int) {
	t.Helper()
	conn, err := grpc.NewClient(r.Registry, grpc.WithTransportCredentials(insecure.NewCredentials()))
	fronttest.Check(t, err)
	defer conn.Close()
	var stopping sync.WaitGroup
	defer stopping.Wait()
	for range count {
		registry, registryServer := forgetfulRegistry{frontend: pb.NewRegistryServiceClient(conn), registered: make(chan error, 10)}, grpc.NewServer()
		pb.RegisterRegistryServiceServer(registryServer, registry)
		// A server of the service's own has no health check that would warn the replica.
		server, listener := grpc.NewServer(), testenv.Listen(t, testenv.AnyPort)
		run, err := newCompleter(func() {}).Attach(server, backends.Config{
			Register: []string{startServer(t, registryServer)}, Advertise: listener.Addr().String(), Logger: r.Log.Logger(),
		})
		fronttest.Check(t, err)
		go func() { _ = server.Serve(listener) }()
		t.Cleanup(server.Stop)
		stop := fronttest.Run(t, run)
		fronttest.Check(t, fronttest.Receive(t, registry.registered))
		stopping.Go(stop)
	}
}

func TestCompletionPassesOverDrainingInstances(t *testing.T) {
	t.Parallel()
	r := fronttest.Start(t, frontend.Config{Limits: frontend.Limits{Lease: time.Minute}}, newCompleter(func() {}))
	joinDraining(t, r, 5)
	for range 30 {
		r.Send("completion/complete", completion).Answer().Succeeded("Ada")
	}
}

func TestCompletionThatMeetsOnlyADrainingInstanceDidNotRun(t *testing.T) {
	t.Parallel()
	r := fronttest.Start(t, frontend.Config{Limits: frontend.Limits{Lease: time.Minute}})
	joinDraining(t, r, 1)
	r.Send("completion/complete", completion).Answer().Failed(-32603, "did not run")
}

func TestCompletionWhoseConnectionBreaksHasAnUnknownOutcome(t *testing.T) {
	t.Parallel()
	r, address := fronttest.Start(t, frontend.Config{}), testenv.Address(t)
	between := startRelay(t, address)
	serve(t, newCompleter(between.cut), backends.Config{Register: []string{r.Registry}, Listen: address, Advertise: between.address})
	r.WaitTools("write")
	r.Send("completion/complete", completion).Answer().Failed(-32603, "unknown")
}
