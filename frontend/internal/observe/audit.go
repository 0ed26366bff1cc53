package observe

import (
	"context"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// The most bytes of a client's text in one field.
const (
	maxAuditText      = 2048
	maxAuditArguments = 64 << 10
)

type entry struct {
	now             time.Time
	took            time.Duration
	outcome, reason string
	err             *wire.Error
	trace           trace.TraceID
}

func outcome(result wire.Result, err *wire.Error) string {
	_, asks := result.Body.(*wire.InputRequired)
	switch {
	case err == wire.ErrCancelled:
		return "cancelled"
	case err != nil && err.Reason != "":
		return "refused"
	case err != nil:
		return "error"
	case isToolError(result):
		return "tool_error"
	case asks:
		return "input_required"
	default:
		return "ok"
	}
}

// audit writes a record for a call, a read or a refusal.
func (o *Observer) audit(r *request.Request, e entry) {
	var methodName, target string
	var named bool
	if r.Message != nil {
		methodName = r.Method
		if target, named = r.Target(); !named && r.Params.Ref != nil {
			target = r.Params.Ref.Name + r.Params.Ref.URI
		} else if !named {
			target = r.Params.URI
		}
	}
	// The context is empty so that a handler which adds the trace id does not repeat it.
	ctx, handler := context.Background(), o.options.Audit.Handler()
	if !named && e.reason == "" || !handler.Enabled(ctx, slog.LevelInfo) {
		return
	}
	attrs := make([]slog.Attr, 0, 14)
	add := func(key, value string, limit int) {
		if value != "" {
			attrs = append(attrs, slog.String(key, value[:min(len(value), limit)]))
		}
	}
	if r.Caller != nil {
		add("caller", r.Caller.Subject, maxAuditText)
		add("issuer", r.Caller.Issuer, maxAuditText)
	}
	add("address", r.Address, maxAuditText)
	add("view", r.Endpoint.View, maxAuditText)
	add("method", methodName, maxAuditText)
	add("name", target, maxAuditText)
	if r.Entry != nil {
		add("backend", r.Entry.Backend.Name, maxAuditText)
	}
	add("outcome", e.outcome, maxAuditText)
	add("reason", e.reason, maxAuditText)
	if e.err != nil {
		add("detail", e.err.Detail, maxAuditText)
	}
	attrs = append(attrs, slog.Int64("duration_us", e.took.Microseconds()))
	if e.trace.IsValid() {
		add("trace_id", e.trace.String(), maxAuditText)
	}
	if o.options.AuditArguments && named {
		add("arguments", string(r.Params.Arguments), maxAuditArguments)
	}
	record := slog.NewRecord(e.now, slog.LevelInfo, "audit", 0)
	record.AddAttrs(attrs...)
	_ = handler.Handle(ctx, record) // A logger drops this error too.
}
