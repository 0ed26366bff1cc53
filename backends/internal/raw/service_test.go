package raw_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/backends/internal/raw"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

func TestEveryRPCNeedsThisInstancesProof(t *testing.T) {
	t.Parallel()
	b := withTool(func(context.Context) (string, error) { t.Error("the tool ran"); return "", nil })
	frontend := registry{}.start(t)
	serve(t, b, backends.Config{Register: []string{frontend.address}})
	registration := fronttest.Receive(t, frontend.registered)
	serve(t, b, backends.Config{Register: []string{frontend.address}})
	client, own, other := dial(t, registration), registration.GetInstance(), fronttest.Receive(t, frontend.registered).GetInstance()

	for name, ctx := range map[string]context.Context{
		"none":             t.Context(),
		"no secret":        withProof(t.Context(), own.GetId(), ""),
		"another's secret": withProof(t.Context(), own.GetId(), other.GetSecret()),
		"another's id":     withProof(t.Context(), other.GetId(), own.GetSecret()),
	} {
		_, describe := client.Describe(ctx, &pb.DescribeRequest{})
		_, call := last(client.CallTool(ctx, &pb.CallToolRequest{Name: "run"}))
		_, read := last(client.ReadResource(ctx, &pb.ReadResourceRequest{}))
		_, prompt := last(client.GetPrompt(ctx, &pb.GetPromptRequest{}))
		_, complete := client.Complete(ctx, &pb.CompleteRequest{})
		for i, err := range []error{describe, call, read, prompt, complete} {
			if status.Code(err) != codes.Unauthenticated {
				t.Errorf("%s, RPC %d: %v", name, i, err)
			}
		}
	}
}

func TestCausesGoToTheLogAlone(t *testing.T) {
	t.Parallel()
	b := backends.New("test")
	add := func(name string, fail func() error) {
		backends.AddTool(b, backends.Tool{Name: name}, func(context.Context, struct{}) (*struct{}, error) { return nil, fail() })
	}
	add("panics", func() error { panic("hunter2") })
	add("fails", func() error { return status.Error(codes.Unauthenticated, "hunter2") })
	add("empty", func() error { return nil })
	add("explains", func() error { return fmt.Errorf("hunter2: %w", backends.ToolError("no such \xff city")) })
	b.AddPrompt(backends.Prompt{Name: "p", Complete: func(context.Context, backends.Completion) ([]string, error) { panic("hunter2") }},
		func(context.Context, map[string]string) ([]backends.Message, error) {
			return nil, errors.ErrUnsupported
		})
	client, _, instance := connect(t, b, backends.Config{})

	for tool, cause := range map[string]string{"panics": "hunter2", "fails": "hunter2", "empty": "nil result"} {
		outcome := client.call(t, tool, "{}", nil)
		reference := outcome.GetEvent().GetFailure().GetReference()
		if reference == "" || !instance.logged("ERROR", reference, tool, cause) {
			t.Errorf("%s: %v", tool, outcome)
		}
	}
	if outcome := client.call(t, "explains", "{}", nil); !outcome.GetResult().GetIsError() || textOf(outcome) != "no such \uFFFD city" {
		t.Errorf("a tool error: %v", outcome)
	}
	if !instance.logged("DEBUG", "finished call", "target=explains") {
		t.Error("calls are not logged at debug level")
	}
	_, err := client.Complete(client.proven, &pb.CompleteRequest{Target: &pb.CompleteRequest_Prompt{Prompt: "p"}})
	if status.Code(err) != codes.Internal || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a completion: %v", err)
	}
}

func TestLargeMessagesPassAndOversizedOnesDoNot(t *testing.T) {
	t.Parallel()
	b := backends.New("test")
	backends.AddTool(b, backends.Tool{Name: "echo"}, func(_ context.Context, in struct{ Text string }) (string, error) { return in.Text, nil })
	client, _, _ := connect(t, b, backends.Config{})
	if _, err := last(client.CallTool(client.proven, &pb.CallToolRequest{Name: "echo", Arguments: make([]byte, 18<<20)})); status.Code(err) != codes.ResourceExhausted {
		t.Errorf("18 MiB: %v", err)
	}
	text := strings.Repeat("x", 15<<20)
	if got := textOf(client.call(t, "echo", `{"Text":"`+text+`"}`, nil)); got != text {
		t.Errorf("%d bytes came back", len(got))
	}
}

func TestTraceRunsThroughTheHandlerIntoItsChange(t *testing.T) {
	t.Parallel()
	const traceID, parentID = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
	spans := tracetest.NewSpanRecorder()
	var b *backends.Backend
	b = withTool(func(ctx context.Context) (string, error) {
		b.NotifyResource(ctx, "traced://1")
		return "", backends.ToolError("no")
	})
	client, frontend, _ := connect(t, b, backends.Config{TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))})
	client.proven = metadata.AppendToOutgoingContext(client.proven, "traceparent", "00-"+traceID+"-"+parentID+"-01")
	client.call(t, "run", "", nil)

	span := spans.Ended()[0]
	if span.Name() != "tools/call run" || span.Parent().SpanID().String() != parentID || !strings.Contains(fmt.Sprint(span.Attributes()), "tool_error") {
		t.Errorf("the span is %s under %s, with %v", span.Name(), span.Parent().SpanID(), span.Attributes())
	}
	want := "00-" + traceID + "-" + span.SpanContext().SpanID().String() + "-01"
	if got := fronttest.Receive(t, frontend.notified).GetResources()[0].GetTraceparent(); got != want {
		t.Errorf("the change carries %q, want %q", got, want)
	}
}

func TestEventsAreSentOnlyIfWantedAndNeverAfterTheOutcome(t *testing.T) {
	t.Parallel()
	contexts := make(chan context.Context, 3)
	client, _, _ := connect(t, withTool(func(ctx context.Context) (string, error) {
		contexts <- ctx
		backends.Progress(ctx, 1, 2, "half")
		backends.Log(ctx, slog.LevelInfo, "chatter")
		backends.Log(ctx, slog.LevelError, errors.New("trouble"))
		return "done", nil
	}), backends.Config{})
	for want, call := range map[string]*pb.Call{
		`done`:                           {},
		`half done`:                      {WantsProgress: true},
		`LOG_LEVEL_ERROR "trouble" done`: {LogLevel: pb.LogLevel_LOG_LEVEL_NOTICE},
	} {
		var got []string
		stream, err := client.CallTool(client.proven, &pb.CallToolRequest{Name: "run", Call: call})
		for err == nil {
			var message *pb.CallToolResponse
			message, err = stream.Recv()
			if log := message.GetEvent().GetLog(); log != nil {
				got = append(got, log.GetLevel().String(), string(log.GetData()))
			} else if err == nil {
				got = append(got, message.GetEvent().GetProgress().GetMessage()+textOf(message))
			}
		}
		backends.Progress(<-contexts, 2, 2, "late")
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestReplaceSkipsWhatIsInvalidAndDigestsIgnoreOrder(t *testing.T) {
	t.Parallel()
	tool := func(name, schema string) raw.Offer {
		return raw.Tool{Declared: &pb.Tool{Name: name, InputSchema: []byte(schema)}}
	}
	b := raw.Handle(*withTool(nil)).Backend()
	b.Replace([]raw.Offer{tool("a", ""), tool("a", ""), tool("b", `{"type":"array"}`), tool("c\xff", "")}, []*pb.Omission{{Name: "stream", Reason: "it streams"}}, raw.Traits{})
	if manifest, _ := b.Manifest(); len(manifest.GetTools()) != 1 || len(manifest.GetSkipped()) != 4 {
		t.Errorf("got %v", manifest)
	}
	digestOf := func(offers ...raw.Offer) string {
		b.Replace(offers, nil, raw.Traits{})
		_, digest := b.Manifest()
		return digest
	}
	if a, b := tool("a", ""), tool("b", ""); digestOf(a, b) != digestOf(b, a) || digestOf(a, b) == digestOf(a) {
		t.Error("the digest does not follow the set of offers")
	}
}

func BenchmarkCallTool(b *testing.B) {
	type stock struct {
		Code      string `json:"code"`
		Available int    `json:"available,omitzero"`
	}
	backend := backends.New("test")
	backends.AddTool(backend, backends.Tool{Name: "stock"}, func(_ context.Context, in stock) (stock, error) { return stock{in.Code, 600}, nil })
	client, _, _ := connect(b, backend, backends.Config{Logger: slog.New(slog.DiscardHandler)})
	b.ReportAllocs()
	for b.Loop() {
		if outcome := client.call(b, "stock", `{"code":"COMIC_BOOKS"}`, nil); outcome.GetResult() == nil {
			b.Fatal(outcome)
		}
	}
}
