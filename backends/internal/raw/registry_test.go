package raw_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"testing"
	"time"

	"go.uber.org/goleak"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// registry is a RegistryService that shows what an instance sends, and fails on demand.
type registry struct {
	pb.UnimplementedRegistryServiceServer
	address string
	server  *grpc.Server
	lease   time.Duration
	// before may fail or delay an RPC, by its method's name.
	before func(ctx context.Context, method string) error

	registered   chan *pb.RegisterRequest
	deregistered chan *pb.DeregisterRequest
	notified     chan *pb.NotifyRequest
}

func (r registry) start(t testing.TB, options ...grpc.ServerOption) *registry {
	t.Helper()
	listener := testenv.Listen(t, testenv.AnyPort)
	r.address, r.server = listener.Addr().String(), grpc.NewServer(options...)
	r.registered, r.deregistered, r.notified = make(chan *pb.RegisterRequest, 1000), make(chan *pb.DeregisterRequest, 10), make(chan *pb.NotifyRequest, 1000)
	if r.lease == 0 {
		r.lease = time.Hour
	}
	if r.before == nil {
		r.before = func(context.Context, string) error { return nil }
	}
	pb.RegisterRegistryServiceServer(r.server, &r)
	go func() { _ = r.server.Serve(listener) }()
	t.Cleanup(r.server.Stop)
	return &r
}

func record[R any](err error, into chan R, request R) error {
	if err == nil {
		into <- request
	}
	return err
}

func (r *registry) Register(ctx context.Context, request *pb.RegisterRequest) (*pb.RegisterResponse, error) {
	return &pb.RegisterResponse{Lease: durationpb.New(r.lease)}, record(r.before(ctx, "Register"), r.registered, request)
}

func (r *registry) Deregister(ctx context.Context, request *pb.DeregisterRequest) (*pb.DeregisterResponse, error) {
	return &pb.DeregisterResponse{}, record(r.before(ctx, "Deregister"), r.deregistered, request)
}

func (r *registry) Notify(ctx context.Context, request *pb.NotifyRequest) (*pb.NotifyResponse, error) {
	return &pb.NotifyResponse{}, record(r.before(ctx, "Notify"), r.notified, request)
}

// running is a served backend.
type running struct {
	stop context.CancelFunc
	done chan error
	log  testenv.Buffer
}

func (r *running) logged(parts ...string) bool { return r.log.Line(parts...) != "" }

func serve(t testing.TB, b *backends.Backend, config backends.Config) *running {
	t.Helper()
	ctx, stop := context.WithCancel(context.Background())
	r := &running{stop: stop, done: make(chan error, 1)}
	if config.Logger == nil {
		config.Logger = slog.New(slog.NewTextHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	}
	go func() {
		r.done <- b.Serve(ctx, config)
		close(r.done)
	}()
	t.Cleanup(func() {
		stop()
		if err := fronttest.Receive(t, r.done); err != nil {
			t.Error(err)
		}
	})
	return r
}

// caller calls an instance as a frontend does.
type caller struct {
	pb.BackendServiceClient
	conn *grpc.ClientConn
	// proven carries the instance's proof.
	proven context.Context
}

func dial(t testing.TB, registration *pb.RegisterRequest, options ...grpc.DialOption) caller {
	t.Helper()
	defaults := []grpc.DialOption{grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(contract.MaxMessageBytes))}
	conn, err := grpc.NewClient("passthrough:///"+registration.GetAddress(), append(defaults, options...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	instance := registration.GetInstance()
	return caller{pb.NewBackendServiceClient(conn), conn, withProof(t.Context(), instance.GetId(), instance.GetSecret())}
}

func withProof(ctx context.Context, id, secret string) context.Context {
	return metadata.AppendToOutgoingContext(ctx, contract.InstanceIDKey, id, contract.InstanceSecretKey, secret)
}

func connect(t testing.TB, b *backends.Backend, config backends.Config) (caller, *registry, *running) {
	t.Helper()
	frontend := registry{}.start(t)
	config.Register = []string{frontend.address}
	instance := serve(t, b, config)
	return dial(t, fronttest.Receive(t, frontend.registered)), frontend, instance
}

// last returns the outcome of a stream.
func last[R any](stream grpc.ServerStreamingClient[R], err error) (outcome *R, _ error) {
	for err == nil {
		var message *R
		if message, err = stream.Recv(); err == nil {
			outcome = message
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return outcome, err
}

func (c caller) call(t testing.TB, name, arguments string, call *pb.Call) *pb.CallToolResponse {
	t.Helper()
	outcome, err := last(c.CallTool(c.proven, &pb.CallToolRequest{Name: name, Arguments: []byte(arguments), Call: call}))
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func textOf(outcome *pb.CallToolResponse) string {
	for _, content := range outcome.GetResult().GetContent() {
		return content.GetText()
	}
	return ""
}

func withTool(handler func(context.Context) (string, error)) *backends.Backend {
	b := backends.New("test")
	backends.AddTool(b, backends.Tool{Name: "run"}, func(ctx context.Context, _ struct{}) (string, error) { return handler(ctx) })
	return b
}
