package source

import (
	"context"
	"net/http"

	"go.opentelemetry.io/otel/propagation"

	mcpfrontv1 "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Propagator carries a trace on into an adapted service.
var Propagator = propagation.NewCompositeTextMapPropagator(propagation.TraceContext{}, propagation.Baggage{})

// Forwarded returns the client's headers that came with a call.
func Forwarded(call *mcpfrontv1.Call) http.Header {
	header := http.Header{}
	for _, line := range call.GetHeaders() {
		header.Add(line.GetName(), string(line.GetValue()))
	}
	return header
}

// Outgoing returns the headers for a request to the service: the forwarded ones,
// overridden by the trace context of ctx, and those by the fixed ones.
func Outgoing(ctx context.Context, forwarded http.Header, fixed map[string]string) http.Header {
	header := forwarded.Clone()
	if header == nil {
		header = http.Header{}
	}
	Propagator.Inject(ctx, propagation.HeaderCarrier(header))
	for name, value := range fixed {
		header.Set(name, value)
	}
	return header
}
