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
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// instance runs the library's own instance of a backend, and stands in for both its gRPC server and its frontend.
type instance struct {
	t       testing.TB
	backend *raw.Backend
	streams map[string]func(grpc.ServerStream) error
	// proof is set before registered is closed.
	proof      metadata.MD
	registered chan struct{}
	take       func() (uris []string, list bool)
	// runs holds the *record of each task's id.
	runs sync.Map
}

func start(t testing.TB, backend *raw.Backend) *instance {
	t.Helper()
	i := &instance{t: t, backend: backend, streams: map[string]func(grpc.ServerStream) error{}, registered: make(chan struct{})}
	var stopWatching func()
	i.take, stopWatching = backend.Watch()
	served := raw.NewInstance(backend, slog.New(slog.NewTextHandler(t.Output(), nil)), nil, time.Second)
	served.Witnessed = true
	served.Attach(i)

	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = served.Run(ctx, raw.InProcess(i), raw.InProcessAddress) }) // It fails only if Register does.
	t.Cleanup(func() {
		stop()
		running.Wait()
		i.changes()
		stopWatching()
	})
	<-i.registered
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

// RegisterService implements [grpc.ServiceRegistrar].
func (i *instance) RegisterService(service *grpc.ServiceDesc, server any) {
	for _, rpc := range service.Streams {
		i.streams[rpc.StreamName] = func(stream grpc.ServerStream) error { return rpc.Handler(server, stream) }
	}
}

// Register implements [pb.RegistryServiceClient].
func (i *instance) Register(_ context.Context, request *pb.RegisterRequest, _ ...grpc.CallOption) (*pb.RegisterResponse, error) {
	if i.proof == nil {
		i.proof = metadata.Pairs(contract.InstanceIDKey, request.GetInstance().GetId(), contract.InstanceSecretKey, request.GetInstance().GetSecret())
		close(i.registered)
	}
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

// invoke runs a streaming RPC, and leaves its last message in response.
func (i *instance) invoke(ctx context.Context, name string, request, response proto.Message) error {
	err := i.streams[name](&stream{ctx: metadata.NewIncomingContext(ctx, i.proof), request: request, response: response})
	if err != nil {
		proto.Reset(response)
		return errors.Join(ctx.Err(), err)
	}
	return nil
}

// stream encodes each message as gRPC would, so that one which could not be sent fails here too.
type stream struct {
	grpc.ServerStream
	ctx               context.Context
	request, response proto.Message
}

func (s *stream) Context() context.Context { return s.ctx }
func (s *stream) RecvMsg(into any) error   { return transmit(s.request, into.(proto.Message)) }
func (s *stream) SendMsg(from any) error   { return transmit(from.(proto.Message), s.response) }

func transmit(from, into proto.Message) error {
	encoded, err := proto.Marshal(from)
	if err != nil {
		return fmt.Errorf("the message cannot be sent: %w", err)
	} else if len(encoded) > contract.MaxMessageBytes {
		return fmt.Errorf("the message has %d bytes, over the default limit of %d (max_message_bytes)", len(encoded), contract.MaxMessageBytes)
	}
	return proto.Unmarshal(encoded, into)
}
