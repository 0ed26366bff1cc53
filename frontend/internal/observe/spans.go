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

	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// maxSpanText is the most bytes of a client's or a backend's text in one attribute.
const maxSpanText = 16 << 10

var (
	w3c        = propagation.NewCompositeTextMapPropagator(propagation.TraceContext{}, propagation.Baggage{})
	serverSpan = []trace.SpanStartOption{trace.WithSpanKind(trace.SpanKindServer)}
)

// Begin starts a request's span, under the trace context of its _meta, or else of its headers.
func (o *Observer) Begin(ctx context.Context, r *request.Request) context.Context {
	if r.Message != nil && r.Params.Meta.Traceparent != "" {
		meta := &r.Params.Meta
		ctx = w3c.Extract(ctx, propagation.MapCarrier{"traceparent": meta.Traceparent, "tracestate": meta.Tracestate, "baggage": meta.Baggage})
	} else if header := r.Header(); len(header["Traceparent"]) > 0 && !trace.SpanContextFromContext(ctx).IsValid() {
		ctx = w3c.Extract(ctx, propagation.HeaderCarrier(header))
	}
	ctx, _ = o.tracer.Start(ctx, method(r), serverSpan...) // End ends it.
	return ctx
}

// Outgoing passes the trace context on to a gRPC call.
func Outgoing(ctx context.Context) context.Context {
	if !trace.SpanContextFromContext(ctx).IsValid() && baggage.FromContext(ctx).Len() == 0 {
		return ctx
	}
	carrier := propagation.MapCarrier{}
	w3c.Inject(ctx, carrier)
	return metadata.NewOutgoingContext(ctx, metadata.New(carrier))
}

func (o *Observer) describeSpan(span trace.Span, r *request.Request, about labels, result wire.Result, err *wire.Error) {
	if name := about.tool + about.prompt; name != "" {
		span.SetName(about.method + " " + name)
	}
	span.SetAttributes(about.attributes()...)
	add := func(key, value string) {
		if value != "" {
			span.SetAttributes(attribute.String(key, strings.ToValidUTF8(value[:min(len(value), maxSpanText)], "")))
		}
	}
	add("client.address", r.Address)
	if r.Message != nil {
		add("jsonrpc.request.id", strings.Trim(string(r.ID), `"`))
		add("mcp.resource.uri", r.Params.URI)
	}
	if output, ok := result.Body.(*wire.ToolOutput); ok && o.options.TraceContent {
		add("gen_ai.tool.call.arguments", string(r.Params.Arguments))
		add("gen_ai.tool.call.result", strings.Clone(output.Summary())) // The result is on loan.
	}
	if err != nil {
		span.SetStatus(codes.Error, err.Message)
	} else if about.errorType != "" {
		span.SetStatus(codes.Error, "")
	}
}

// Delivery starts the span of a notification, linked to the change that caused
// it. It returns nil for a change that is not being traced.
func (o *Observer) Delivery(uri string, traceparent []byte) trace.Span {
	if len(traceparent) == 0 {
		return nil
	}
	change := trace.LinkFromContext(propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{"traceparent": string(traceparent)}))
	if !change.SpanContext.IsSampled() {
		return nil
	}
	const name = "notifications/resources/updated"
	_, span := o.tracer.Start(context.Background(), name, trace.WithSpanKind(trace.SpanKindProducer), trace.WithLinks(change),
		trace.WithAttributes(attribute.String("mcp.method.name", name), attribute.String("mcp.resource.uri", uri)))
	return span
}
