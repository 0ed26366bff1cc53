package raw_test

import (
	"context"
	"errors"
	"io"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/mcpfront/mcpfront/backends"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func openStream(ctx context.Context, t *testing.T, client caller) pb.StreamService_CallsClient {
	t.Helper()
	stream, err := pb.NewStreamServiceClient(client.conn).Calls(ctx)
	fronttest.Check(t, err)
	return stream
}

func sendRun(stream pb.StreamService_CallsClient, timeout time.Duration) {
	// Receiving tells why a stream has ended.
	_ = stream.Send(&pb.CallsRequest{Kind: &pb.CallsRequest_CallTool{CallTool: &pb.CallToolRequest{Name: "run"}}, TimeoutMicros: timeout.Microseconds()})
}

func TestReusedStreamNeedsTheProofAndGivesEachCallItsOwnContext(t *testing.T) {
	t.Parallel()
	contexts := make(chan context.Context, 3)
	client, _, _ := connect(t, withTool(func(ctx context.Context) (string, error) {
		if contexts <- ctx; len(contexts) == cap(contexts) {
			<-ctx.Done()
		}
		return "done", ctx.Err()
	}), backends.Config{})
	unproven := openStream(t.Context(), t, client)
	sendRun(unproven, 0)
	if _, err := unproven.Recv(); status.Code(err) != codes.Unauthenticated {
		t.Errorf("without the proof: %v", err)
	}

	stream := openStream(client.proven, t, client)
	for range 2 {
		sendRun(stream, time.Hour)
		if response, err := stream.Recv(); response.GetTool().GetContent()[0].GetText() != "done" {
			t.Fatalf("got %v, %v", response, err)
		}
	}
	sendRun(stream, time.Millisecond)
	if _, err := stream.Recv(); status.Code(err) != codes.DeadlineExceeded {
		t.Errorf("after its time: %v", err)
	}
	if err := (<-contexts).Err(); !errors.Is(err, context.Canceled) {
		t.Errorf("the context of a call that is over has the error %v", err)
	}
}

func TestDrainFinishesAStreamsCallAndThenEndsEveryStreamWithOK(t *testing.T) {
	t.Parallel()
	entered, release := make(chan struct{}, 1), make(chan struct{})
	client, frontend, instance := connect(t, withTool(func(context.Context) (string, error) {
		entered <- struct{}{}
		<-release
		return "done", nil
	}), backends.Config{Drain: time.Hour})
	idle, busy := openStream(client.proven, t, client), openStream(client.proven, t, client)
	sendRun(busy, 0)
	fronttest.Receive(t, entered)
	instance.stop()
	fronttest.Receive(t, frontend.deregistered)
	close(release)
	if response, err := busy.Recv(); response.GetTool() == nil {
		t.Errorf("the call gave %v, %v", response, err)
	}
	for _, stream := range []pb.StreamService_CallsClient{idle, busy} {
		if _, err := stream.Recv(); !errors.Is(err, io.EOF) {
			t.Errorf("a stream ended with %v", err)
		}
	}
	fronttest.Check(t, fronttest.Receive(t, instance.done))
}

func TestOnlyTheLibrarysOwnServerOffersReusedStreams(t *testing.T) {
	t.Parallel()
	b := withTool(func(context.Context) (string, error) { return "", nil })
	own, frontend, _ := connect(t, b, backends.Config{})
	server, listener := grpc.NewServer(), testenv.Listen(t, testenv.AnyPort)
	run, err := b.Attach(server, backends.Config{Register: []string{frontend.address}, Advertise: listener.Addr().String()})
	fronttest.Check(t, err)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	fronttest.Run(t, run)
	attached := dial(t, fronttest.Receive(t, frontend.registered))

	first, err := own.Describe(own.proven, &pb.DescribeRequest{})
	fronttest.Check(t, err)
	second, err := attached.Describe(attached.proven, &pb.DescribeRequest{})
	if err != nil || !first.GetManifest().GetReusesStreams() || second.GetManifest().GetReusesStreams() || first.GetDigest() == second.GetDigest() {
		t.Errorf("its own server has %v, and the service's %v, %v", first, second, err)
	}
}
