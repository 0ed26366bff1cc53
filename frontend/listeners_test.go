package frontend_test

import (
	"net/http"
	"slices"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

func TestCancellationEndsNoListenerThatHasOrHadATwin(t *testing.T) {
	r, p := start(t, frontend.Config{})
	first, _ := r.Listen(`"resourceSubscriptions":["note://1"]`)
	second, _ := r.Listen(`"resourceSubscriptions":["note://1"]`)
	statusPage := fronttest.NewClient(t, "http://"+r.Admin+"/status.json")
	for range 2 {
		r.Send("notifications/cancelled", `"requestId":1`).Is(http.StatusAccepted)
		p.NotifyResource(t.Context(), "note://1")
		second.Next().Has("resources/updated")
		first.Close()
		fronttest.Await(t, func() string { return statusPage.Do(http.MethodGet, "").Line() }, `"listeners":1`)
	}
}

func TestSampledChangeMakesOneSpanForAllItsListeners(t *testing.T) {
	const name, count = "notifications/resources/updated", 100
	spans := tracetest.NewSpanRecorder()
	tracers := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))
	r, p := start(t, frontend.Config{TracerProvider: tracers})
	var listeners []*fronttest.Response
	for range count {
		listener, _ := r.Listen(`"resourceSubscriptions":["note://1"]`)
		listeners = append(listeners, listener)
	}
	sampled, change := tracers.Tracer("test").Start(t.Context(), "change")
	p.NotifyResource(sampled, "note://1")
	for _, listener := range listeners {
		listener.Hear(name, "note://1")
	}
	p.NotifyResource(t.Context(), "note://1")
	listeners[0].Hear(name, "note://1")
	r.Stop()

	deliveries := slices.DeleteFunc(spans.Ended(), func(span sdktrace.ReadOnlySpan) bool { return span.Name() != name })
	if len(deliveries) != 1 {
		t.Fatalf("%d spans, want 1", len(deliveries))
	}
	span := deliveries[0]
	if span.Links()[0].SpanContext.SpanID() != change.SpanContext().SpanID() || !slices.Contains(span.Attributes(), attribute.Int("mcpfront.listeners", count)) {
		t.Errorf("the span has the links %v and the attributes %v", span.Links(), span.Attributes())
	}
}
