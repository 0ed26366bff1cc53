package conns_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/stats"
	"google.golang.org/grpc/status"

	"github.com/mcpfront/mcpfront/frontend"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// scripted is an instance that offers reused streams. Its tools are named for what it does with their calls.
type scripted struct {
	pb.UnimplementedBackendServiceServer
	pb.UnimplementedStreamServiceServer
	// opened and open count the reused streams, and connections those that are open.
	opened, open, connections atomic.Int32
	held                      chan *pb.CallsRequest
	server                    *grpc.Server
	relay                     *relay
}

func joinScripted(t *testing.T, r *fronttest.Replica) *scripted {
	t.Helper()
	s := &scripted{held: make(chan *pb.CallsRequest, 1)}
	s.server = grpc.NewServer(grpc.StatsHandler(s), grpc.MaxRecvMsgSize(64<<10))
	pb.RegisterBackendServiceServer(s.server, s)
	pb.RegisterStreamServiceServer(s.server, s)
	s.relay = startRelay(t, startServer(t, s.server))
	conn, err := grpc.NewClient(r.Registry, grpc.WithTransportCredentials(insecure.NewCredentials()))
	fronttest.Check(t, err)
	defer conn.Close()
	_, err = pb.NewRegistryServiceClient(conn).Register(t.Context(), &pb.RegisterRequest{
		Instance: &pb.Instance{Backend: "scripted", Id: rand.Text(), Secret: rand.Text()}, Address: s.relay.address, ManifestDigest: "1",
	})
	fronttest.Check(t, err)
	return s
}

func (*scripted) Describe(context.Context, *pb.DescribeRequest) (*pb.DescribeResponse, error) {
	manifest := &pb.Manifest{ReusesStreams: true}
	for _, name := range []string{"answer", "answerAndClose", "close", "reportAndClose", "break", "hold", "large", "wrongKind"} {
		manifest.Tools = append(manifest.Tools, &pb.Tool{Name: name})
	}
	return &pb.DescribeResponse{Digest: "1", Manifest: manifest}, nil
}

func textResult(text string) *pb.ToolResult {
	return &pb.ToolResult{Content: []*pb.Content{{Kind: &pb.Content_Text{Text: text}}}}
}

func (*scripted) CallTool(_ *pb.CallToolRequest, stream pb.BackendService_CallToolServer) error {
	return stream.Send(&pb.CallToolResponse{Kind: &pb.CallToolResponse_Result{Result: textResult("own RPC")}})
}

func (s *scripted) Calls(stream pb.StreamService_CallsServer) error {
	s.opened.Add(1)
	s.open.Add(1)
	defer s.open.Add(-1)
	for {
		request, err := stream.Recv()
		if err != nil {
			return err
		}
		answer := &pb.CallsResponse{Kind: &pb.CallsResponse_Tool{Tool: textResult("reused")}}
		switch request.GetCallTool().GetName() {
		case "answerAndClose":
			return stream.Send(answer)
		case "close":
			return nil
		case "reportAndClose":
			return stream.Send(&pb.CallsResponse{Kind: &pb.CallsResponse_Event{Event: &pb.Event{Kind: &pb.Event_Progress{Progress: &pb.Progress{}}}}})
		case "break":
			return status.Error(codes.Unavailable, "broken")
		case "hold":
			s.held <- request
			<-stream.Context().Done()
		case "wrongKind":
			answer.Kind = &pb.CallsResponse_Prompt{Prompt: &pb.PromptResult{}}
		case "large":
			answer.GetTool().StructuredContent = make([]byte, 2<<20)
		}
		if err := stream.Send(answer); err != nil {
			return err
		}
	}
}

func (*scripted) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context   { return ctx }
func (*scripted) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context { return ctx }
func (*scripted) HandleRPC(context.Context, stats.RPCStats)                         {}

func (s *scripted) HandleConn(_ context.Context, event stats.ConnStats) {
	if _, begins := event.(*stats.ConnBegin); begins {
		s.connections.Add(1)
	} else {
		s.connections.Add(-1)
	}
}

func awaitCount(t *testing.T, what string, count *atomic.Int32, want int32) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if got := count.Load(); got != want {
			return fmt.Errorf("%d %s, want %d", got, what, want)
		}
		return nil
	})
}

// startReusing returns a replica that reuses streams, whichever kind the other tests are run over.
func startReusing(t *testing.T, config frontend.Config) *fronttest.Replica {
	t.Helper()
	t.Parallel()
	return fronttest.StartAsGiven(t, config)
}

func TestCallsShareOneConnectionAndStreamUntilThatIsIdle(t *testing.T) {
	r := startReusing(t, frontend.Config{Limits: frontend.Limits{Lease: time.Hour}})
	s := joinScripted(t, r)
	awaitCount(t, "connections before any call", &s.connections, 0)
	for range 20 {
		r.Call("answer", `{}`).Succeeded("reused")
	}
	if s.opened.Load() != 1 || s.connections.Load() != 1 {
		t.Errorf("20 calls in a row took %d streams on %d connections", s.opened.Load(), s.connections.Load())
	}
	awaitCount(t, "open streams", &s.open, 0)
	r.Call("answer", `{}`).Succeeded("reused")
}

func TestFirstCallFindsTheOnlyInstanceThatAnswers(t *testing.T) {
	r := startReusing(t, frontend.Config{Limits: frontend.Limits{Lease: time.Hour}})
	for range 30 {
		joinScripted(t, r).server.Stop()
		joinScripted(t, r).relay.swallowAll()
	}
	joinScripted(t, r)
	r.Call("answer", `{}`).Succeeded("reused")
}

func TestSettingGivesEachCallItsOwnRPC(t *testing.T) {
	r := startReusing(t, frontend.Config{NoStreamReuse: true})
	joinScripted(t, r)
	r.Call("answer", `{}`).Succeeded("own RPC")
}

func TestEndOfAReusedStreamSaysWhetherItsCallRan(t *testing.T) {
	r := startReusing(t, frontend.Config{Limits: frontend.Limits{MaxMessageBytes: 1 << 20}})
	s := joinScripted(t, r)
	for _, c := range []struct{ tool, arguments, want string }{
		{"close", `{}`, "did not run"},
		{"break", `{}`, "the outcome of the call is unknown"},
		{"reportAndClose", `{}`, "internal error"},
		{"wrongKind", `{}`, "internal error"},
		{"large", `{}`, "the call ran, but its result"},
		{"answer", `{"a":"` + strings.Repeat("x", 100<<10) + `"}`, "the request is over its limit"},
	} {
		// The call before it leaves a stream that has been used.
		r.Call("answer", `{}`).Succeeded("reused")
		r.Call(c.tool, c.arguments).Has(c.want)
	}
	// A stream that has ended in the pool costs the next call nothing.
	r.Call("answerAndClose", `{}`).Succeeded("reused")
	awaitCount(t, "open streams", &s.open, 0)
	joinScripted(t, r)
	for range 10 {
		r.Call("answer", `{}`).Succeeded("reused")
	}
}

func TestReusedStreamCarriesTheDeadlineAndTraceAndClosesToCancel(t *testing.T) {
	const parent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	r := startReusing(t, frontend.Config{Limits: frontend.Limits{CallTimeout: time.Hour}})
	s := joinScripted(t, r)
	r.Call("answer", `{}`).Succeeded("reused")

	ctx, cancel := context.WithCancel(t.Context())
	client, body := r.With("Traceparent", parent).With("Baggage", "a=b").Modern("tools/call", `"name":"hold"`)
	var calling sync.WaitGroup
	calling.Go(func() { _, _ = client.Try(ctx, "POST", body) })
	request := fronttest.Receive(t, s.held)
	if left := time.Duration(request.GetTimeoutMicros()) * time.Microsecond; left > time.Hour || left < 59*time.Minute || request.GetTraceparent() != parent || request.GetBaggage() != "a=b" {
		t.Errorf("the request is %v", request)
	}
	cancel()
	calling.Wait()
	awaitCount(t, "open streams", &s.open, 0)
	if opened := s.opened.Load(); opened != 1 {
		t.Errorf("the two calls took %d streams", opened)
	}
}
