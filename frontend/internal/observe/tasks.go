package observe

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpfront/mcpfront/frontend/internal/task"
)

const taskKey = "mcpfront.task.id"

var taskBuckets = []float64{0.1, 1, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 4 * 3600, 24 * 3600}

type taskInstruments struct {
	events   metric.Int64Counter
	duration metric.Float64Histogram
}

func (i *taskInstruments) create(meter metric.Meter) error {
	var errs [2]error
	i.events, errs[0] = meter.Int64Counter("mcpfront.task.events", metric.WithUnit("{event}"),
		metric.WithDescription("What has happened to tasks, counted by the replica that recorded it."))
	i.duration, errs[1] = meter.Float64Histogram("mcpfront.task.duration", metric.WithUnit("s"),
		metric.WithDescription("The time from a task's call to its end."), metric.WithExplicitBucketBoundaries(taskBuckets...))
	return errors.Join(errs[:]...)
}

// Traceparent returns the W3C name of the span in ctx, or is empty.
func Traceparent(ctx context.Context) string {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier["traceparent"]
}

// InTrace makes the span that [Traceparent] has named the parent of those that start from ctx.
func InTrace(ctx context.Context, traceparent string) context.Context {
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": traceparent})
}

// TaskEvent records an event of a task. Its span lies in the trace of the task's call. That of the last event covers the task's whole life.
func (o *Observer) TaskEvent(r *task.Record, event task.Event) {
	ctx, now := InTrace(context.Background(), r.Trace), time.Now()
	about := []attribute.KeyValue{attribute.String("gen_ai.tool.name", r.Name), attribute.String(backendKey, r.Backend), attribute.String("event", string(event))}
	o.tasks.events.Add(ctx, 1, metric.WithAttributes(about...))
	name, began := "task "+string(event)+" "+r.Name, now
	if r.Phase.Over() {
		o.tasks.duration.Record(ctx, now.Sub(r.Created).Seconds(), metric.WithAttributes(about...))
		began = r.Created
	}
	_, span := o.tracer.Start(ctx, name, trace.WithTimestamp(began), trace.WithAttributes(append(about, attribute.String(taskKey, r.ID))...))
	var reason string
	if r.Failure != nil {
		reason = r.Failure.Problem
	}
	if r.Phase == task.Failed {
		span.SetStatus(codes.Error, reason)
	}
	span.End()
	if o.options.Audit == nil {
		return
	}
	line := auditLine{}
	line.addSender(r.Owner.Caller(), r.Owner.Address, r.View)
	for _, pair := range [][2]string{
		{"method", "task"}, {"name", r.Name}, {"backend", r.Backend}, {"outcome", string(event)}, {"reason", reason}, {"task", r.ID}, {"instance", r.Holder},
	} {
		line.add(pair[0], pair[1], maxAuditText)
	}
	line.addTiming(now.Sub(r.Created), span.SpanContext().TraceID())
	// The context is empty so that a handler which adds the trace id does not repeat it.
	o.options.Audit.LogAttrs(context.Background(), slog.LevelInfo, "audit", line.fields[:line.count]...)
}
