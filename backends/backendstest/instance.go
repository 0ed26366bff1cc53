package backendstest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/hosting"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// instance runs the library's own instance of a backend, and stands in for its frontend.
type instance struct {
	t       testing.TB
	backend *raw.Backend
	// server is set before registered is called.
	server     hosting.Server
	registered func()
	take       func() (uris []string, list bool)
	// runs holds the *record of each task's id.
	runs sync.Map
}

func start(t testing.TB, backend *raw.Backend) *instance {
	t.Helper()
	registered := make(chan struct{})
	i := &instance{t: t, backend: backend, registered: sync.OnceFunc(func() { close(registered) })}
	var stopWatching func()
	i.take, stopWatching = backend.Watch()
	served := raw.NewInstance(backend, slog.New(slog.NewTextHandler(t.Output(), nil)), nil, time.Second)
	served.Witnessed = true

	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = served.RunDirect(ctx, i, func(server hosting.Server) { i.server = server }) }) // It fails only if Register does.
	t.Cleanup(func() {
		stop()
		running.Wait()
		i.changes()
		stopWatching()
	})
	<-registered
	return i
}

func (i *instance) manifest() *pb.Manifest {
	manifest, _ := i.backend.Manifest()
	return manifest
}

func (i *instance) changes() (uris []string, list bool) {
	i.t.Helper()
	uris, list = i.take()
	for _, uri := range uris {
		if !i.backend.Owns(uri) {
			i.t.Errorf("backendstest: the backend notified for %s, which is none of its resources, templates or prefixes", uri)
		}
	}
	return uris, list
}

// Register implements [pb.RegistryServiceClient].
func (i *instance) Register(context.Context, *pb.RegisterRequest, ...grpc.CallOption) (*pb.RegisterResponse, error) {
	i.registered()
	return &pb.RegisterResponse{Lease: durationpb.New(time.Hour)}, nil
}

// Deregister implements [pb.RegistryServiceClient].
func (*instance) Deregister(context.Context, *pb.DeregisterRequest, ...grpc.CallOption) (*pb.DeregisterResponse, error) {
	return &pb.DeregisterResponse{}, nil
}

// Notify implements [pb.RegistryServiceClient]. Changes are taken from a watch instead, which has each as soon as it is made.
func (*instance) Notify(context.Context, *pb.NotifyRequest, ...grpc.CallOption) (*pb.NotifyResponse, error) {
	return &pb.NotifyResponse{}, nil
}

// invoke makes one round of a call, and returns its outcome.
func (i *instance) invoke(ctx context.Context, request *pb.CallsRequest) (*pb.CallsResponse, error) {
	outcome := &pb.CallsResponse{}
	if err := i.server.Answer(ctx, proto.CloneOf(request), func(response *pb.CallsResponse) error { return transmit(response, outcome) }); err != nil {
		return nil, errors.Join(ctx.Err(), err)
	}
	return outcome, nil
}

// transmit encodes a message as gRPC would, so that one which could not be sent fails here too.
func transmit(from, into proto.Message) error {
	encoded, err := proto.Marshal(from)
	if err != nil {
		return fmt.Errorf("the message cannot be sent: %w", err)
	} else if len(encoded) > contract.MaxMessageBytes {
		return fmt.Errorf("the message has %d bytes, over the default limit of %d (max_message_bytes)", len(encoded), contract.MaxMessageBytes)
	}
	return proto.Unmarshal(encoded, into)
}
