// Package observe records what a frontend does: spans, metrics and the audit log.
package observe

import (
	"cmp"
	"context"
	"log/slog"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

const scope = "github.com/mcpfront/mcpfront/frontend"

// Options say where records go, and what they hold.
type Options struct {
	Tracers trace.TracerProvider
	Meters  metric.MeterProvider
	// Audit may be nil.
	Audit          *slog.Logger
	AuditArguments bool
	TraceContent   bool
}

// Observer is safe for concurrent use.
type Observer struct {
	options Options
	tracer  trace.Tracer
	meter   metric.Meter
	instruments
}

// New returns an observer.
func New(options Options) (*Observer, error) {
	o := &Observer{options: options, tracer: options.Tracers.Tracer(scope), meter: options.Meters.Meter(scope)}
	return o, o.create(o.meter)
}

// labels describe a finished request. No client can make one up, so the sets of them are bounded.
type labels struct {
	method, version string
	// tool and prompt are the catalog's names.
	tool, prompt, backend string
	errorType             string
	stdio                 bool
}

// End records the outcome of a request that [Observer.Begin] began.
func (o *Observer) End(ctx context.Context, r *request.Request, result wire.Result, err *wire.Error) {
	now := time.Now()
	took, about := now.Sub(r.Started), describe(r, result, err)
	reason := r.Problem
	if err != nil {
		reason = cmp.Or(err.Reason, reason)
	}
	o.measure(ctx, about, took, reason)
	if r.Entry != nil {
		r.Entry.Backend.Record(took, about.errorType != "" && err != wire.ErrCancelled)
	}
	span := trace.SpanFromContext(ctx)
	if span.IsRecording() {
		o.describeSpan(span, r, about, result, err)
	}
	span.End()
	if o.options.Audit != nil {
		o.audit(r, entry{now: now, took: took, outcome: outcome(result, err), reason: reason, err: err, trace: span.SpanContext().TraceID()})
	}
}

// Refused records a request that was turned away before it began.
func (o *Observer) Refused(ctx context.Context, r *request.Request, err *wire.Error) {
	o.End(o.Begin(ctx, r), r, wire.Result{}, err)
}

func describe(r *request.Request, result wire.Result, err *wire.Error) labels {
	about := labels{method: method(r), version: r.Version, stdio: r.HTTP == nil}
	if r.Entry != nil {
		about.backend = r.Entry.Backend.Name
		switch r.Entry.Kind {
		case catalog.Tool:
			about.tool = r.Entry.Key
		case catalog.Prompt:
			about.prompt = r.Entry.Key
		}
	}
	switch {
	case err == wire.ErrCancelled:
		about.errorType = "cancelled"
	case err != nil:
		about.errorType = strconv.Itoa(err.Code)
	case isToolError(result):
		about.errorType = "tool_error"
	}
	return about
}

func method(r *request.Request) string {
	if r.Message == nil || !wire.KnownMethod(r.Method) {
		return "_OTHER"
	}
	return r.Method
}

func isToolError(result wire.Result) bool {
	output, ok := result.Body.(*wire.ToolOutput)
	return ok && output.IsError
}
