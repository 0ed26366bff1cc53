// Package observe records what a frontend does: spans, metrics and the audit log.
package observe

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/policy"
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
	// Redact has patterns of the names of secret arguments, besides the usual ones.
	Redact []string
	// CountCall adds a request to its backend's figures on the status page.
	CountCall func(backend string, took time.Duration, failed bool)
}

// Observer is safe for concurrent use.
type Observer struct {
	options Options
	tracer  trace.Tracer
	meter   metric.Meter
	// secrets are patterns of folded names.
	secrets []string
	instruments
	decisions decisions
	tasks     taskInstruments
}

// New returns an observer.
func New(options Options) (*Observer, error) {
	o := &Observer{options: options, tracer: options.Tracers.Tracer(scope), meter: options.Meters.Meter(scope), secrets: secretPatterns(options.Redact)}
	return o, errors.Join(o.create(o.meter), o.decisions.publish(o.meter), o.tasks.create(o.meter))
}

// labels describe a finished request. No client can make one up, so the sets of them are bounded.
type labels struct {
	method, version string
	// tool and prompt are the catalog's names.
	tool, prompt, backend string
	errorType             string
	// isCode says that errorType is a JSON-RPC error's code.
	isCode, stdio bool
}

// Record is the span, the metrics and the audit line of one request. The zero value records nothing.
type Record struct {
	// Case is set if policies apply to the request. End reads their decisions.
	Case *policy.Case

	observer *Observer
	ctx      context.Context
}

// Begin starts a request's record. The context that it returns holds the span.
func (o *Observer) Begin(ctx context.Context, c *call.Call) (context.Context, Record) {
	ctx, _ = o.tracer.Start(withParent(ctx, c), method(c), serverSpan...) // End ends it.
	return ctx, Record{observer: o, ctx: ctx}
}

// End records an outcome and returns it. Only its first call records anything.
func (r *Record) End(c *call.Call, outcome call.Outcome) call.Outcome {
	o, ctx, judged := r.observer, r.ctx, r.Case
	if *r = (Record{}); o == nil {
		return outcome
	}
	now := time.Now()
	took, about := now.Sub(c.Started), describe(c, outcome)
	reason := outcome.Problem
	if outcome.Err != nil {
		reason = cmp.Or(outcome.Err.Reason, reason)
	}
	o.measure(ctx, about, took, reason)
	if outcome.Entry != nil && !strings.HasPrefix(c.Method, "tasks/") {
		o.options.CountCall(outcome.Entry.Backend, took, about.errorType != "" && outcome.Err != wire.ErrCancelled)
	}
	span := trace.SpanFromContext(ctx)
	if span.IsRecording() {
		o.describeSpan(span, c, about, outcome)
	}
	var decided string
	if judged != nil {
		decided = o.decisions.record(span, judged.Decisions)
	}
	span.End()
	if o.options.Audit != nil {
		o.audit(c, outcome, entry{now: now, took: took, reason: reason, decided: decided, trace: span.SpanContext().TraceID()})
	}
	return outcome
}

// Ended records a request that took no steps worth a span of their own, such as one that was refused at the edge.
func (o *Observer) Ended(ctx context.Context, c *call.Call, outcome call.Outcome) call.Outcome {
	_, record := o.Begin(ctx, c)
	return record.End(c, outcome)
}

func describe(c *call.Call, outcome call.Outcome) labels {
	about := labels{method: method(c), version: c.Version, stdio: !c.OverHTTP()}
	if entry := outcome.Entry; entry != nil {
		about.backend = entry.Backend
		switch entry.Kind {
		case catalog.Tool:
			about.tool = entry.Key
		case catalog.Prompt:
			about.prompt = entry.Key
		}
	}
	switch {
	case outcome.Err == wire.ErrCancelled:
		about.errorType = "cancelled"
	case outcome.Err != nil:
		about.errorType, about.isCode = strconv.Itoa(outcome.Err.Code), true
	case isToolError(outcome.Result) && !outcome.GoesOn:
		about.errorType = "tool_error"
	}
	return about
}

func method(c *call.Call) string {
	if !wire.KnownMethod(c.Method) {
		return "_OTHER"
	}
	return c.Method
}

func isToolError(result wire.Result) bool {
	output, ok := result.Body.(*wire.ToolOutput)
	return ok && output.IsError && !output.Succeeded
}
