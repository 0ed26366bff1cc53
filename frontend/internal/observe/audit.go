package observe

import (
	"context"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// The most bytes of a client's text in one field.
const (
	maxAuditText      = 2048
	maxAuditArguments = 64 << 10
)

type entry struct {
	now    time.Time
	took   time.Duration
	reason string
	// decided is what the policies have decided.
	decided string
	trace   trace.TraceID
}

// word names an outcome in the audit log.
func word(outcome call.Outcome) string {
	result, err := outcome.Result, outcome.Err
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
func (o *Observer) audit(c *call.Call, outcome call.Outcome, e entry) {
	target, named := c.Target()
	switch {
	case !named && c.Params.Ref != nil:
		target = c.Params.Ref.Name + c.Params.Ref.URI
	case !named:
		target = c.Params.URI
	case outcome.Entry != nil && c.Method == wire.CallTool:
		// The call may have used an alias, which nobody would search the log for.
		target = outcome.Entry.Key
	}
	// The context is empty so that a handler which adds the trace id does not repeat it.
	ctx, handler := context.Background(), o.options.Audit.Handler()
	if !named && e.reason == "" || !handler.Enabled(ctx, slog.LevelInfo) {
		return
	}
	attrs := make([]slog.Attr, 0, 16)
	add := func(key, value string, limit int) {
		if value != "" {
			attrs = append(attrs, slog.String(key, value[:min(len(value), limit)]))
		}
	}
	if c.Caller != nil {
		add("caller", c.Caller.Subject, maxAuditText)
		add("issuer", c.Caller.Issuer, maxAuditText)
		add("client", c.Caller.Client, maxAuditText)
	}
	add("address", c.Address, maxAuditText)
	add("view", c.Endpoint.View, maxAuditText)
	add("method", c.Method, maxAuditText)
	add("name", target, maxAuditText)
	if outcome.Entry != nil {
		add("backend", outcome.Entry.Backend, maxAuditText)
	}
	add("outcome", word(outcome), maxAuditText)
	add("reason", e.reason, maxAuditText)
	if outcome.Err != nil {
		add("detail", outcome.Err.Detail, maxAuditText)
	}
	add("policies", e.decided, maxAuditArguments)
	attrs = append(attrs, slog.Int64("duration_us", e.took.Microseconds()))
	if e.trace.IsValid() {
		add("trace_id", e.trace.String(), maxAuditText)
	}
	if o.options.AuditArguments && named {
		add("arguments", string(o.redacted(c, outcome, maxAuditArguments)), maxAuditArguments)
	}
	record := slog.NewRecord(e.now, slog.LevelInfo, "audit", 0)
	record.AddAttrs(attrs...)
	_ = handler.Handle(ctx, record) // A logger drops this error too.
}
