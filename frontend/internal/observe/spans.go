package observe

import (
	"context"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc/metadata"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/subscribe"
)

// maxSpanText is the most bytes of a client's or a backend's text in one attribute.
const maxSpanText = 16 << 10

var (
	w3c        = propagation.NewCompositeTextMapPropagator(propagation.TraceContext{}, propagation.Baggage{})
	serverSpan = []trace.SpanStartOption{trace.WithSpanKind(trace.SpanKindServer)}
)

// withParent adds the trace context and the baggage of a request's _meta, or else those of its headers.
func withParent(ctx context.Context, c *call.Call) context.Context {
	meta := &c.Params.Meta
	if meta.Traceparent != "" {
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": cut(meta.Traceparent), "tracestate": cut(meta.Tracestate)})
	} else if len(c.Header["Traceparent"]) > 0 && !trace.SpanContextFromContext(ctx).IsValid() {
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.HeaderCarrier(c.Header))
	}
	if meta.Baggage != "" {
		ctx = propagation.Baggage{}.Extract(ctx, propagation.MapCarrier{"baggage": cut(meta.Baggage)})
	} else if len(c.Header["Baggage"]) > 0 && meta.Traceparent == "" {
		ctx = propagation.Baggage{}.Extract(ctx, propagation.HeaderCarrier(c.Header))
	}
	return ctx
}

// cut copies the start of a text. A span waits for its exporter, and a mere slice would keep the whole text in memory.
func cut[T ~string | ~[]byte](text T) string {
	return strings.ToValidUTF8(strings.Clone(string(text[:min(len(text), maxSpanText)])), "")
}

// Outgoing puts the trace context into ctx as outgoing gRPC metadata. For a reused
// stream or a direct call, package instances copies it from there into the request.
func Outgoing(ctx context.Context) context.Context {
	if !trace.SpanContextFromContext(ctx).IsValid() && baggage.FromContext(ctx).Len() == 0 {
		return ctx
	}
	carrier := propagation.MapCarrier{}
	w3c.Inject(ctx, carrier)
	return metadata.NewOutgoingContext(ctx, metadata.New(carrier))
}

func (o *Observer) describeSpan(span trace.Span, c *call.Call, about labels, outcome call.Outcome) {
	if name := about.tool + about.prompt; name != "" {
		span.SetName(about.method + " " + name)
	}
	span.SetAttributes(about.attributes()...)
	add := func(key, value string) {
		if value != "" {
			span.SetAttributes(attribute.String(key, value))
		}
	}
	add("client.address", c.Address)
	add("jsonrpc.request.id", strings.Trim(cut(c.ID), `"`))
	add("mcpfront.via", c.Via)
	add(taskKey, outcome.Task)
	add("mcp.resource.uri", cut(c.Params.URI))
	if output, ok := outcome.Result.Body.(*wire.ToolOutput); ok && o.options.TraceContent {
		add("gen_ai.tool.call.arguments", cut(o.redacted(c, outcome, maxSpanText)))
		add("gen_ai.tool.call.result", cut(output.Summary(maxSpanText)))
	}
	if outcome.Err != nil {
		span.SetStatus(codes.Error, cut(outcome.Err.Message))
	} else if about.errorType != "" {
		span.SetStatus(codes.Error, "")
	}
}

// Delivered records one span for a resource's change, however many listeners were
// given it. The span is linked to the one that made the change, if that was sampled.
func (o *Observer) Delivered(message subscribe.Message, listeners int) {
	uri, ofResource := topic.URI(message.Topic)
	if !ofResource || len(message.Data) == 0 {
		return
	}
	change := trace.LinkFromContext(InTrace(context.Background(), string(message.Data)))
	if !change.SpanContext.IsSampled() {
		return
	}
	const name = "notifications/resources/updated"
	_, span := o.tracer.Start(context.Background(), name, trace.WithSpanKind(trace.SpanKindProducer), trace.WithLinks(change),
		trace.WithAttributes(attribute.String("mcp.method.name", name), attribute.String("mcp.resource.uri", uri), attribute.Int("mcpfront.listeners", listeners)))
	span.End()
}
