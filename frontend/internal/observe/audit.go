package observe

import (
	"context"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/mcpfront/mcpfront/frontend/internal/auth"
	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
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
	case outcome.GoesOn:
		return "task"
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
	case c.Method == wire.GetTask && outcome.GoesOn && outcome.Err == nil:
		// Polls would drown the log. The one that gets the result is in it.
		return
	case outcome.Entry != nil && outcome.Entry.Kind == catalog.Tool:
		// The call may have used an alias, which nobody would search the log for.
		target = outcome.Entry.Key
	}
	// The context is empty so that a handler which adds the trace id does not repeat it.
	ctx, handler := context.Background(), o.options.Audit.Handler()
	if !named && e.reason == "" || !handler.Enabled(ctx, slog.LevelInfo) {
		return
	}
	var line auditLine
	line.addSender(c.Caller, c.Address, c.Endpoint.View)
	line.add("method", c.Method, maxAuditText)
	line.add("name", target, maxAuditText)
	line.add("via", c.Via, maxAuditText)
	if outcome.Entry != nil {
		line.add("backend", outcome.Entry.Backend, maxAuditText)
	}
	line.add("outcome", word(outcome), maxAuditText)
	line.add("reason", e.reason, maxAuditText)
	if outcome.Err != nil {
		line.add("detail", outcome.Err.Detail, maxAuditText)
	}
	line.add("task", outcome.Task, maxAuditText)
	line.add("policies", e.decided, maxAuditArguments)
	line.addTiming(e.took, e.trace)
	if o.options.AuditArguments && named {
		line.add("arguments", string(o.redacted(c, outcome, maxAuditArguments)), maxAuditArguments)
	}
	record := slog.NewRecord(e.now, slog.LevelInfo, "audit", 0)
	record.AddAttrs(line.fields[:line.count]...)
	_ = handler.Handle(ctx, record) // A logger drops this error too.
}

// auditLine holds the fields of one line.
type auditLine struct {
	fields [20]slog.Attr
	count  int
}

func (l *auditLine) put(field slog.Attr) {
	l.fields[l.count] = field
	l.count++
}

// add leaves an empty value out, and cuts a long one.
func (l *auditLine) add(key, value string, limit int) {
	if value != "" {
		l.put(slog.String(key, value[:min(len(value), limit)]))
	}
}

// addSender takes a nil caller for a request that was refused before its caller was known.
func (l *auditLine) addSender(caller *auth.Caller, address, view string) {
	if caller != nil {
		l.add("caller", caller.Subject, maxAuditText)
		l.add("issuer", caller.Issuer, maxAuditText)
		l.add("client", caller.Client, maxAuditText)
	}
	l.add("address", address, maxAuditText)
	l.add("view", view, maxAuditText)
}

func (l *auditLine) addTiming(took time.Duration, id trace.TraceID) {
	if l.put(slog.Int64("duration_us", took.Microseconds())); id.IsValid() {
		l.add("trace_id", id.String(), maxAuditText)
	}
}
