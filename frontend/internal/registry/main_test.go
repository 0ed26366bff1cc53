// Package registry_test drives replicas through the backend contract, with a real Redis. Its instances
// do only what a test tells them to, so that the test chooses the order in which things arrive.
package registry_test

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/mcpfront/mcpfront/frontend"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const (
	// A new fleet is ready after half a lease, so the lease is short.
	lease    = 4 * time.Second
	keys     = "mcpfront:v1:{registry}:"
	compiled = "manifest compiled"
)

// The tests mostly wait for a lease, so more of them can run at once than there are processors.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m)
}

// replica is a frontend whose log holds its debug lines.
type replica struct {
	*fronttest.Replica
	registry pb.RegistryServiceClient
	log      *fronttest.Log
	// compiling can hold a compilation just before its end.
	compiling gate
}

// launch runs a replica. If redis is nil, it is a single one.
func launch(t testing.TB, redis *testenv.Redis) *replica {
	t.Helper()
	r := &replica{log: fronttest.NewLog(t)}
	config := frontend.Config{Logger: slog.New(slog.NewJSONHandler(r.log, &slog.HandlerOptions{
		Level: slog.LevelDebug,
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			if attr.Key == slog.MessageKey && attr.Value.String() == compiled {
				r.compiling.pass(t.Context())
			}
			return attr
		},
	}))}
	config.Limits.Lease = lease
	if redis != nil {
		config.Redis, config.Secrets = redis.URL(), []string{strings.Repeat("s", 32)}
	}
	r.Replica = fronttest.Launch(t, config)
	conn, err := grpc.NewClient(r.Registry, grpc.WithTransportCredentials(insecure.NewCredentials()))
	fronttest.Check(t, err)
	t.Cleanup(func() { conn.Close() })
	r.registry = pb.NewRegistryServiceClient(conn)
	return r
}

func startReady(t testing.TB, redis *testenv.Redis) *replica {
	t.Helper()
	r := launch(t, redis)
	fronttest.Receive(t, r.Ready())
	return r
}

// startPair returns two ready replicas and their Redis.
func startPair(t *testing.T) (redis *testenv.Redis, a, b *replica) {
	t.Helper()
	redis = testenv.StartRedis(t)
	a, b = launch(t, redis), startReady(t, redis)
	fronttest.Receive(t, a.Ready())
	return redis, a, b
}

func (r *replica) wantTools(names ...string) {
	r.T.Helper()
	if got := r.Tools(); !slices.Equal(got, names) {
		r.T.Errorf("the replica lists %v, want %v", got, names)
	}
}

// catchUp returns once each replica has read all that is in Redis now. It
// registers a further instance, whose one tool is "witness", and waits until they list that.
func catchUp(t *testing.T, replicas ...*replica) {
	t.Helper()
	fronttest.Check(t, startInstance(t, "witness", "witness").register(replicas[0]))
	for _, r := range replicas {
		testenv.Eventually(t, func() error { return r.lists("witness") })
	}
}

func (r *replica) lists(tool string) error {
	if got := r.Tools(); !slices.Contains(got, tool) {
		return fmt.Errorf("the replica lists %v, without %s", got, tool)
	}
	return nil
}

// gate lets all who come pass, except while a test holds it.
type gate struct {
	// arrivals gets a channel from each who waits, and closing that lets them go on.
	arrivals atomic.Pointer[chan chan struct{}]
}

func (g *gate) pass(ctx context.Context) {
	if arrivals := g.arrivals.Load(); arrivals != nil {
		open := make(chan struct{})
		*arrivals <- open
		select {
		case <-open:
		case <-ctx.Done():
		}
	}
}

// hold stops those who come from now on. The function that it returns waits for the first of
// them and lets later ones pass again. That in turn returns a function that lets the first go on.
func (g *gate) hold(t *testing.T) (arrived func() (release func())) {
	arrivals := make(chan chan struct{}, 16)
	g.arrivals.Store(&arrivals)
	return func() func() {
		t.Helper()
		open := fronttest.Receive(t, arrivals)
		g.arrivals.Store(nil)
		return sync.OnceFunc(func() { close(open) })
	}
}

// instance has one tool, whose name is also the digest of its manifest.
type instance struct {
	pb.UnimplementedBackendServiceServer
	t       testing.TB
	id      *pb.Instance
	address string
	server  *grpc.Server
	tool    atomic.Pointer[string]
	// answering can hold an answer of Describe, as a slow network would.
	answering gate
}

func startInstance(t testing.TB, backend, tool string) *instance {
	t.Helper()
	listener := testenv.Listen(t, testenv.AnyPort)
	i := &instance{
		t: t, id: &pb.Instance{Backend: backend, Id: rand.Text(), Secret: rand.Text()},
		address: listener.Addr().String(), server: grpc.NewServer(),
	}
	i.offer(tool)
	pb.RegisterBackendServiceServer(i.server, i)
	healthpb.RegisterHealthServer(i.server, health.NewServer())
	var serving sync.WaitGroup
	serving.Go(func() { _ = i.server.Serve(listener) })
	t.Cleanup(func() {
		i.server.Stop()
		serving.Wait()
	})
	return i
}

func (i *instance) offer(tool string) { i.tool.Store(&tool) }

func (i *instance) Describe(ctx context.Context, _ *pb.DescribeRequest) (*pb.DescribeResponse, error) {
	name := *i.tool.Load()
	i.answering.pass(ctx)
	tool := &pb.Tool{Name: name, Description: "From " + i.id.GetBackend(), InputSchema: []byte(`{"type":"object"}`)}
	return &pb.DescribeResponse{Digest: name, Manifest: &pb.Manifest{Tools: []*pb.Tool{tool}}}, nil
}

func (i *instance) register(with *replica) error { return i.registerUntil(i.t.Context(), with) }

func (i *instance) registerUntil(ctx context.Context, with *replica) error {
	_, err := with.registry.Register(ctx, &pb.RegisterRequest{Instance: i.id, Address: i.address, ManifestDigest: *i.tool.Load()})
	return err
}

// keepRenewing renews the lease as the contract asks, until the test ends.
func (i *instance) keepRenewing(with *replica) {
	fronttest.Run(i.t, func(ctx context.Context) error {
		for {
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(lease / 3):
				_ = i.registerUntil(ctx, with) // The test sees a failure in what the replicas list.
			}
		}
	})
}

// registerLater registers in the background, and gives the outcome.
func (i *instance) registerLater(ctx context.Context, with *replica) <-chan error {
	outcome := make(chan error, 1)
	go func() { outcome <- i.registerUntil(ctx, with) }()
	return outcome
}

func (i *instance) deregister(with *replica) {
	i.t.Helper()
	_, err := with.registry.Deregister(i.t.Context(), &pb.DeregisterRequest{Instance: i.id})
	fronttest.Check(i.t, err)
}
