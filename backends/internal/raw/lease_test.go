package raw_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

func TestLeaseIsRenewedWithTheTokenAndOneIdentity(t *testing.T) {
	t.Parallel()
	frontend := registry{lease: 60 * time.Millisecond, before: func(ctx context.Context, _ string) error {
		if got := metadata.ValueFromIncomingContext(ctx, "authorization"); len(got) != 1 || got[0] != "Bearer sesame" {
			return status.Error(codes.Unauthenticated, "no")
		}
		return nil
	}}.start(t)
	instance := serve(t, backends.New("test"), backends.Config{Register: []string{frontend.address}, Token: "sesame\r\n"})
	first := fronttest.Receive(t, frontend.registered)
	for range 3 {
		if again := fronttest.Receive(t, frontend.registered); again.String() != first.String() {
			t.Fatalf("renewed as %v, not %v", again, first)
		}
	}
	if !strings.HasPrefix(first.GetAddress(), "127.0.0.1:") {
		t.Errorf("the default address is %s", first.GetAddress())
	}
	if instance.logged("sesame") || instance.logged(first.GetInstance().GetSecret()) {
		t.Error("a secret is in the log")
	}
}

func TestRefusedFirstRegistrationEndsServe(t *testing.T) {
	t.Parallel()
	frontend := registry{before: func(context.Context, string) error { return status.Error(codes.PermissionDenied, "not your name") }}.start(t)
	err := fronttest.Receive(t, serve(t, backends.New("test"), backends.Config{Register: []string{frontend.address}}).done)
	if err == nil || !strings.Contains(err.Error(), frontend.address+" refused it: not your name") {
		t.Errorf("got %v", err)
	}
}

func TestRegistrationMovesPastFrozenAndStoppedFrontends(t *testing.T) {
	t.Parallel()
	frozen := registry{before: func(ctx context.Context, _ string) error { <-ctx.Done(); return ctx.Err() }}.start(t)
	second, third := registry{}.start(t), registry{}.start(t)
	serve(t, backends.New("test"), backends.Config{Register: []string{frozen.address, second.address, third.address}})
	first := fronttest.Receive(t, second.registered)
	second.server.Stop() // The lease is an hour, so only the lost connection can prompt this.
	if moved := fronttest.Receive(t, third.registered); moved.GetInstance().GetId() != first.GetInstance().GetId() {
		t.Errorf("moved as %v", moved)
	}
}

func TestNewOfferIsRegisteredBeforeItsChangeIsReported(t *testing.T) {
	t.Parallel()
	b := backends.New("test")
	_, frontend, _ := connect(t, b, backends.Config{})
	b.AddPrefix(backends.Prefix{URI: "new://"}, nil)
	b.NotifyResource(t.Context(), "new://1")
	fronttest.Receive(t, frontend.notified)
	if len(frontend.registered) != 1 {
		t.Errorf("%d registrations came before the change", len(frontend.registered))
	}
}

func TestChangesAreMergedAndKeptUntilAFrontendPublishesThem(t *testing.T) {
	t.Parallel()
	failing := registry{before: func(_ context.Context, method string) error {
		if method == "Notify" {
			return status.Error(codes.Unavailable, "the bus is down")
		}
		return nil
	}}.start(t)
	var attempts atomic.Int32
	restarted := registry{before: func(_ context.Context, method string) error {
		if method == "Notify" && attempts.Add(1) == 1 {
			return status.Error(codes.FailedPrecondition, "register first")
		}
		return nil
	}}.start(t)
	const resources = 2500
	b := backends.New("test")
	for i := range 2 * resources {
		b.NotifyResource(t.Context(), fmt.Sprint("item://", i%resources))
	}
	b.NotifyResourceList()
	serve(t, b, backends.Config{Register: []string{failing.address, restarted.address}})

	heard, list := map[string]bool{}, false
	for len(heard) < resources || !list {
		batch := fronttest.Receive(t, restarted.notified)
		list = list || batch.GetResourceListChanged()
		for _, change := range batch.GetResources() {
			if heard[change.GetUri()] || len(batch.GetResources()) > contract.MaxChanges {
				t.Fatalf("%s came twice, or in too large a batch of %d", change.GetUri(), len(batch.GetResources()))
			}
			heard[change.GetUri()] = true
		}
	}
}

func TestInstanceLeavesThenDrainsThenPublishes(t *testing.T) {
	t.Parallel()
	started, finish := make(chan struct{}), make(chan struct{})
	var b *backends.Backend
	b = withTool(func(ctx context.Context) (string, error) {
		close(started)
		<-finish
		b.NotifyResource(ctx, "late://change")
		return "finished", ctx.Err()
	})
	client, frontend, instance := connect(t, b, backends.Config{})
	health, err := healthpb.NewHealthClient(client.conn).Watch(t.Context(), &healthpb.HealthCheckRequest{})
	if err != nil {
		t.Fatal(err)
	}
	expectHealth := func(want healthpb.HealthCheckResponse_ServingStatus) {
		if got, err := health.Recv(); got.GetStatus() != want {
			t.Fatalf("health is %v, %v; want %v", got, err, want)
		}
	}
	expectHealth(healthpb.HealthCheckResponse_SERVING)
	stream, err := client.CallTool(client.proven, &pb.CallToolRequest{Name: "run"})
	fronttest.Receive(t, started)

	instance.stop()
	fronttest.Receive(t, frontend.deregistered)
	expectHealth(healthpb.HealthCheckResponse_NOT_SERVING)
	if _, err := client.Describe(client.proven, &pb.DescribeRequest{}); status.Code(err) != codes.Unavailable {
		t.Errorf("Describe while leaving: %v", err)
	}
	// Calls are served for a moment longer, and then refused as not run.
	for client.call(t, "other", "", nil).GetEvent().GetRefusal().GetKind() != pb.RefusalKind_REFUSAL_KIND_UNAVAILABLE {
		time.Sleep(50 * time.Millisecond)
	}
	close(finish)
	if outcome, err := last(stream, err); textOf(outcome) != "finished" {
		t.Errorf("the call ended with %v, %v", outcome, err)
	}
	if err := fronttest.Receive(t, instance.done); err != nil || len(frontend.notified) != 1 || len(frontend.registered) != 0 {
		t.Errorf("Serve returned %v after %d notifications and %d more registrations", err, len(frontend.notified), len(frontend.registered))
	}
}

func TestStuckCallAndDeadFrontendDoNotHoldUpTheShutdown(t *testing.T) {
	t.Parallel()
	started, release := make(chan struct{}), make(chan struct{})
	defer close(release)
	b := withTool(func(context.Context) (string, error) { close(started); <-release; return "", nil })
	client, frontend, instance := connect(t, b, backends.Config{Drain: 200 * time.Millisecond})
	b.NotifyResourceList()
	fronttest.Receive(t, frontend.notified) // By now the instance knows that it is registered.
	stream, err := client.CallTool(client.proven, &pb.CallToolRequest{Name: "run"})
	fronttest.Receive(t, started)
	frontend.server.Stop()
	b.NotifyResource(t.Context(), "lost://change")

	instance.stop()
	if err := fronttest.Receive(t, instance.done); err != nil {
		t.Error(err)
	}
	if _, err := last(stream, err); err == nil {
		t.Error("the stuck call succeeded")
	}
	if !instance.logged("calls outlasted the drain") || !instance.logged("changes were not published") {
		t.Errorf("the log does not say what was lost:\n%s", &instance.log)
	}
}
