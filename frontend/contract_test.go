package frontend_test

import (
	"context"
	"crypto/rand"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/mcpfront/mcpfront/frontend"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

// bare is an instance written from the .proto files alone, so it can break their rules. It registers once.
type bare struct {
	pb.UnimplementedBackendServiceServer
	manifest *pb.Manifest
	answer   func(grpc.ServerStreamingServer[pb.CallToolResponse]) error
	calls    atomic.Int32

	server   *grpc.Server
	instance *pb.Instance
	registry pb.RegistryServiceClient
}

func (b *bare) Describe(context.Context, *pb.DescribeRequest) (*pb.DescribeResponse, error) {
	return &pb.DescribeResponse{Digest: b.instance.GetId(), Manifest: b.manifest}, nil
}

func (b *bare) CallTool(_ *pb.CallToolRequest, stream grpc.ServerStreamingServer[pb.CallToolResponse]) error {
	b.calls.Add(1)
	return b.answer(stream)
}

func (b *bare) register(t *testing.T, r *fronttest.Replica, backend string) (*pb.RegisterResponse, error) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	fronttest.Check(t, err)
	conn, err := grpc.NewClient(r.Registry, grpc.WithTransportCredentials(insecure.NewCredentials()))
	fronttest.Check(t, err)
	b.server, b.registry = grpc.NewServer(), pb.NewRegistryServiceClient(conn)
	b.instance = &pb.Instance{Backend: backend, Id: rand.Text(), Secret: rand.Text()}
	pb.RegisterBackendServiceServer(b.server, b)
	go func() { _ = b.server.Serve(listener) }()
	t.Cleanup(func() { _ = conn.Close(); b.server.Stop() })
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return b.registry.Register(t.Context(), &pb.RegisterRequest{Instance: b.instance, Address: ":" + port, ManifestDigest: b.instance.GetId()})
}

func joinBare(t *testing.T, r *fronttest.Replica, backend string, answer func(grpc.ServerStreamingServer[pb.CallToolResponse]) error, tools ...*pb.Tool) *bare {
	t.Helper()
	b := &bare{manifest: &pb.Manifest{Tools: tools}, answer: answer}
	_, err := b.register(t, r, backend)
	fronttest.Check(t, err)
	return b
}

func answering(result *pb.ToolResult) func(grpc.ServerStreamingServer[pb.CallToolResponse]) error {
	return func(stream grpc.ServerStreamingServer[pb.CallToolResponse]) error {
		return stream.Send(&pb.CallToolResponse{Kind: &pb.CallToolResponse_Result{Result: result}})
	}
}

func saying(text string) func(grpc.ServerStreamingServer[pb.CallToolResponse]) error {
	return answering(&pb.ToolResult{Content: []*pb.Content{{Kind: &pb.Content_Text{Text: text}}}})
}

func failing(code codes.Code) func(grpc.ServerStreamingServer[pb.CallToolResponse]) error {
	return func(grpc.ServerStreamingServer[pb.CallToolResponse]) error {
		return status.Error(code, "the password is hunter2")
	}
}

func TestBrokenBackendGivesAReferenceAndItsCauseGoesToTheLog(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	for cause, answer := range map[string]func(grpc.ServerStreamingServer[pb.CallToolResponse]) error{
		"hunter2":            failing(codes.Internal),
		"without an outcome": failing(codes.OK),
		"is not JSON":        answering(&pb.ToolResult{StructuredContent: []byte(`{"a":`)}),
		"_meta is not":       answering(&pb.ToolResult{Meta: []byte(`[]`)}),
	} {
		name := rand.Text()
		joinBare(t, r, name, answer, &pb.Tool{Name: name})
		r.Call(name, "{}").Failed(-32603, "reference").Lacks(cause)
		r.Log.Wait(cause)
	}
}

func TestCallIsRepeatedOnlyIfItDidNotRunOrMay(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	for name, c := range map[string]struct {
		code     codes.Code
		readOnly bool
		runs     int32
		says     string
	}{
		"lost":      {codes.Unavailable, false, 1, "outcome of the call is unknown"},
		"harmless":  {codes.Unavailable, true, 2, "outcome of the call is unknown"},
		"unproven":  {codes.Unauthenticated, false, 2, "did not run"},
		"oversized": {codes.ResourceExhausted, true, 1, "max_message_bytes"},
	} {
		tool := &pb.Tool{Name: name, Annotations: &pb.ToolAnnotations{ReadOnly: &c.readOnly}}
		first, second := joinBare(t, r, name, failing(c.code), tool), joinBare(t, r, name, failing(c.code), tool)
		r.Call(name, "{}").ToolError(c.says)
		if runs := first.calls.Load() + second.calls.Load(); runs != c.runs {
			t.Errorf("%s was sent %d times, want %d", name, runs, c.runs)
		}
	}
}

func TestNewestManifestWinsAndCallsGoOnlyToInstancesThatHaveIt(t *testing.T) {
	t.Parallel()
	r := fronttest.Start(t, frontend.Config{})
	joinBare(t, r, "shop", saying("old"), &pb.Tool{Name: "changed", Description: "v1"}, &pb.Tool{Name: "dropped"})
	next := joinBare(t, r, "shop", saying("new"), &pb.Tool{Name: "changed", Description: "v2"}, &pb.Tool{Name: "added"})
	r.Send("tools/list", "").Answer().Succeeded("added", "dropped", "v2").Lacks("v1")
	for range 10 {
		r.Call("changed", "{}").Succeeded("new")
		r.Call("dropped", "{}").Succeeded("old")
	}
	_, err := next.registry.Deregister(t.Context(), &pb.DeregisterRequest{Instance: next.instance})
	fronttest.Check(t, err)
	r.Call("changed", "{}").Succeeded("old")
}

func TestOlderClaimWinsAndOutlastsItsManifest(t *testing.T) {
	t.Parallel()
	r := fronttest.Start(t, frontend.Config{})
	old := joinBare(t, r, "zebra", saying("zebra"), &pb.Tool{Name: "shared"})
	rival := &bare{answer: saying("apple"), manifest: &pb.Manifest{Tools: []*pb.Tool{
		{Name: "shared"}, {Name: "own"}, {Name: "bad name"}, {Name: "remote", InputSchema: []byte(`{"type":"object","$ref":"file:///etc/schema"}`)},
	}}}
	registered, err := rival.register(t, r, "apple")
	fronttest.Check(t, err)
	for _, reason := range []string{`\"apple\" cannot offer the tool \"shared\"`, `\"zebra\" claimed`, "1 to 128 characters", "neither inside it"} {
		if !strings.Contains(registered.String(), reason) {
			t.Errorf("%s is not in %s", reason, registered)
		}
	}
	joinBare(t, r, "zebra", saying("zebra"), &pb.Tool{Name: "shared", Description: "v2"})
	_, err = old.registry.Deregister(t.Context(), &pb.DeregisterRequest{Instance: old.instance})
	fronttest.Check(t, err)
	r.WaitTools("own", "shared")
	r.Call("shared", "{}").Succeeded("zebra")
}

func TestOversizedManifestIsRefused(t *testing.T) {
	t.Parallel()
	r := fronttest.Start(t, frontend.Config{Limits: frontend.Limits{MaxManifestEntries: 1}})
	_, err := (&bare{manifest: &pb.Manifest{Tools: []*pb.Tool{{Name: "a"}, {Name: "b"}}}}).register(t, r, "large")
	if status.Code(err) != codes.InvalidArgument || !strings.Contains(err.Error(), "max_manifest_entries") {
		t.Errorf("got %v", err)
	}
}

func TestCrashedBackendStaysListedForItsGraceWithCallsThatFailFast(t *testing.T) {
	t.Parallel()
	r := fronttest.Start(t, frontend.Config{Limits: frontend.Limits{Lease: 200 * time.Millisecond, CrashGrace: 3 * time.Second}})
	joinBare(t, r, "quiet", saying("alive"), &pb.Tool{Name: "answers"})
	crashing := joinBare(t, r, "crashing", saying("alive"), &pb.Tool{Name: "crashes"})
	crashing.server.Stop()
	r.Log.Wait("let its lease lapse")
	r.Call("crashes", "{}").ToolError("unavailable; the call did not run")
	// The other one never renewed either, but it answers.
	r.WaitTools("answers")
	r.Call("answers", "{}").Succeeded()
}
