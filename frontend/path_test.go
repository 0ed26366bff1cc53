package frontend_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/internal/status"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

func sending(event *pb.Event) func(grpc.ServerStreamingServer[pb.CallToolResponse]) error {
	return func(stream grpc.ServerStreamingServer[pb.CallToolResponse]) error {
		return stream.Send(&pb.CallToolResponse{Kind: &pb.CallToolResponse_Event{Event: event}})
	}
}

func TestRateLimitComesBeforeValidation(t *testing.T) {
	r, _ := start(t, frontend.Config{RateLimits: []frontend.RateLimit{{Calls: 1, Every: time.Hour}}})
	r.Call("ship", `{"n":true}`).ToolError("invalid arguments")
	r.Send("tools/call", `"name":"ship","arguments":{"n":true}`).Is(http.StatusTooManyRequests).Answer().Failed(429, "rate_limits")
}

func TestHalfASurrogatePairBecomesTheReplacementCharacter(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	r.Call("repeat", `{"text":"cut \ud83d, whole \ud83d\ude00","times":1}`).Succeeded("cut \uFFFD, whole 😀")
	r.Post(`[{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":{"a":"\ude00"}}}]`).Answer().Succeeded("{\"a\":\"\uFFFD\"}")
	joinBare(t, r, "cutter", answering(&pb.ToolResult{StructuredContent: []byte(`{"a":"\ud83d"}`), Meta: []byte(`{"b":"\ud83d"}`)}), &pb.Tool{Name: "cut"})
	r.Call("cut", "{}").Succeeded(`"structuredContent":{"a":"\ufffd"}`)
}

func TestMessageThatCannotBeDecodedIsRefusedUnderItsID(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	for _, arguments := range []string{"{\"a\":\"\xff\"}", `{"a":1,"a":2}`, `{"a":` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + "}"} {
		r.Post(`{"method":"tools/call","params":{"name":"echo","arguments":` + arguments + `},"jsonrpc":"2.0","id":7}`).
			Is(http.StatusBadRequest).Answer().Has(`"id":7,"error"`)
	}
}

func TestInitializeIsNegotiatedFromItsBody(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	for _, header := range []string{"2031-01-01", "2026-07-28", "2024-11-05"} {
		r.With("Mcp-Protocol-Version", header).Legacy("initialize", `"protocolVersion":"2025-06-18","capabilities":{}`).
			Is(http.StatusOK).Answer().Succeeded(`"protocolVersion":"2025-06-18"`)
	}
	r.With("Mcp-Protocol-Version", "2031-01-01").Legacy("ping", "").Answer().Failed(-32022, "2031-01-01")
}

func TestAnswerDoesNotWaitForTheEndOfTheBackendsStream(t *testing.T) {
	r, _ := start(t, frontend.Config{Limits: frontend.Limits{CallTimeout: time.Hour}})
	joinBare(t, r, "lingering", func(stream grpc.ServerStreamingServer[pb.CallToolResponse]) error {
		err := saying("done")(stream)
		<-t.Context().Done()
		return err
	}, &pb.Tool{Name: "linger"})
	r.Call("linger", "{}").Succeeded("done")
}

func TestOversizedResultIsToldFromAnOversizedRequest(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	r.Call("repeat", fmt.Sprintf(`{"text":"x","times":%d}`, 17<<20)).ToolError("the call ran", "over the limit of 16777216 bytes").Lacks("unknown")
	// This server has gRPC's default limit of 4 MiB.
	joinBare(t, r, "narrow", saying("done"), &pb.Tool{Name: "narrow"})
	r.Call("narrow", fmt.Sprintf(`{"a":%q}`, strings.Repeat("x", 5<<20))).ToolError("the request is over its limit").Lacks("the call ran")
}

func TestJSONTextThatFitsTheOutputSchemaBecomesTheStructuredContent(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	output := []byte(`{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"]}`)
	for name, text := range map[string]string{"fits": " {\"n\": 1}\n", "breaks": `{"n":"1"}`, "prose": "one"} {
		joinBare(t, r, name, saying(text), &pb.Tool{Name: name, OutputSchema: output}, &pb.Tool{Name: name + "_unpromised"})
	}
	r.Call("fits", "{}").Succeeded(`"structuredContent":{"n": 1}`)
	for _, name := range []string{"breaks", "prose", "fits_unpromised"} {
		r.Call(name, "{}").Succeeded().Lacks("structuredContent")
	}
}

func TestStructuredContentOfAnErrorIsKeptAsTextAndNullAsItIs(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	joinBare(t, r, "failing", answering(&pb.ToolResult{
		IsError: true, StructuredContent: []byte(`{"code":7}`), Content: []*pb.Content{{Kind: &pb.Content_Text{Text: "no"}}},
	}), &pb.Tool{Name: "fail"})
	joinBare(t, r, "empty", answering(&pb.ToolResult{StructuredContent: []byte("null")}), &pb.Tool{Name: "nothing"})
	r.Call("fail", "{}").ToolError(`"text":"no"`, `"text":"{\"code\":7}"`).Lacks("structuredContent")
	r.Call("nothing", "{}").Succeeded(`"structuredContent":null`)
}

func TestBaggageNeedsNoTraceparentAndAnErrorsCodeIsRecorded(t *testing.T) {
	spans := tracetest.NewSpanRecorder()
	r, _ := start(t, frontend.Config{TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))})
	r.Call("unheard_of", "{}").Failed(-32602)
	if got := spans.Ended()[0].Attributes(); !slices.Contains(got, attribute.String("rpc.response.status_code", "-32602")) {
		t.Errorf("the span has %v", got)
	}

	joinBare(t, r, "porter", func(stream grpc.ServerStreamingServer[pb.CallToolResponse]) error {
		return saying(fmt.Sprint(metadata.ValueFromIncomingContext(stream.Context(), "baggage")))(stream)
	}, &pb.Tool{Name: "carry"})
	r.With("Baggage", "team=header").Call("carry", "{}").Succeeded("[team=header]")
	r.Meta = `"baggage":"team=meta"`
	r.With("Baggage", "team=header").Call("carry", "{}").Succeeded("[team=meta]")
}

func TestDeeplyNestedRefusalFailsOnlyItsCall(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	deep := strings.Repeat(`{"a":`, 9999) + "{}" + strings.Repeat("}", 9999)
	joinBare(t, r, "deep", sending(&pb.Event{Kind: &pb.Event_Refusal{Refusal: &pb.Refusal{
		Kind: pb.RefusalKind_REFUSAL_KIND_MISSING_CAPABILITY, RequiredCapabilities: []byte(deep),
	}}}), &pb.Tool{Name: "deep"})
	r.Post("["+fronttest.Envelope("1", "tools/call", `"name":"deep"`)+","+fronttest.Envelope("2", "tools/call", `"name":"echo"`)+"]").
		Answer().Has(`"id":1,"error":{"code":-32603`, `"id":2,"result"`)
	r.Log.Wait("required_capabilities")
}

// faultyWriter is middleware that panics at the first write.
type faultyWriter struct {
	*httptest.ResponseRecorder
	failed bool
}

func (w *faultyWriter) Write(data []byte) (int, error) {
	if !w.failed {
		w.failed = true
		panic("the middleware's fault")
	}
	return w.ResponseRecorder.Write(data)
}

func TestPanicWhileACallRunsFailsThatCallAndReleasesItsInstance(t *testing.T) {
	r, _ := start(t, frontend.Config{Limits: frontend.Limits{MaxCallsPerBackend: 1, MaxCallsPerCaller: 1}})
	// A batch's requests run in goroutines of their own, where net/http recovers from nothing.
	request := httptest.NewRequest(http.MethodPost, r.URL, strings.NewReader("["+fronttest.Envelope("1", "tools/call", `"name":"report"`)+"]"))
	request.Header.Set("Content-Type", "application/json")
	w := &faultyWriter{ResponseRecorder: httptest.NewRecorder()}
	r.ServeHTTP(w, request)
	fronttest.Contains(t, w.Body.String(), `"id":1,"error":{"code":-32603`, "reference")
	fronttest.Lacks(t, w.Body.String(), "middleware")
	r.Log.Wait("the middleware's fault")

	page := httptest.NewRecorder()
	r.AdminHandler().ServeHTTP(page, httptest.NewRequest(http.MethodGet, "http://localhost/status.json", nil))
	var report status.Report
	fronttest.Check(t, json.Unmarshal(page.Body.Bytes(), &report))
	if backend := report.Backends[0]; backend.Instances[0].InFlight != 0 || backend.Calls.InFlight != 0 || backend.Calls.Errors != 1 {
		t.Errorf("the backend has %+v and %+v", backend.Instances, backend.Calls)
	}
	r.WaitBytes(0, 0)
	r.Call("echo", "{}").Succeeded()
}

// faultyAudit is an embedding program's audit log that panics.
type faultyAudit struct{ slog.Handler }

func (faultyAudit) Enabled(context.Context, slog.Level) bool  { return true }
func (faultyAudit) Handle(context.Context, slog.Record) error { panic("the audit log's fault") }

func TestPanicInASessionsOwnMethodFailsOnlyThatRequest(t *testing.T) {
	r, _ := start(t, frontend.Config{Audit: slog.New(faultyAudit{})})
	r.Post("["+fronttest.Envelope("1", "resources/subscribe", `"uri":"none://x"`)+"]").Answer().Has(`"id":1,"error":{"code":-32603`, "reference")
	r.Log.Wait("the audit log's fault")
}

func TestValidationEndsAtTheCallTimeout(t *testing.T) {
	r, _ := start(t, frontend.Config{Limits: frontend.Limits{CallTimeout: 50 * time.Millisecond}})
	slow := joinBare(t, r, "slow", saying("ran"), &pb.Tool{
		Name: "slow", InputSchema: []byte(`{"type":"object","properties":{"s":{"pattern":"^((?!.*<script).)*$"}}}`),
	})
	// Unlike a modern client, a legacy one cannot end the check by hanging up.
	r.Legacy("tools/call", fmt.Sprintf(`"name":"slow","arguments":{"s":%q}`, strings.Repeat("x", 4<<20))).Answer().ToolError("did not run", "call_timeout")
	if slow.calls.Load() != 0 {
		t.Error("the call ran")
	}
}
