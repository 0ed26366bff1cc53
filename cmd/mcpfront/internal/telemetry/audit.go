package telemetry

import (
	"context"
	"io"
	"log/slog"
	"time"
)

const (
	auditQueueBytes = 4 << 20
	batchDelay      = 200 * time.Millisecond
	auditPatience   = 2 * time.Second
)

// Audit is the audit log. It keeps the record of every call that runs, so its
// memory is bounded only if no new call is let in while it is Unread.
type Audit struct {
	queue
	// failing belongs to the queue's goroutine.
	failing bool
}

// NewAudit returns an audit log that writes to out. Flush it before exiting.
func NewAudit(out io.Writer) *Audit {
	a := &Audit{queue: queue{out: out, limit: auditQueueBytes, delay: batchDelay}}
	a.written = a.report
	return a
}

// Logger returns the logger for a frontend's records.
func (a *Audit) Logger() *slog.Logger { return slog.New(auditHandler{slog.NewJSONHandler(a, nil), a}) }

// Write takes one or more whole lines.
func (a *Audit) Write(lines []byte) (int, error) {
	a.add(lines)
	return len(lines), nil
}

// Flush writes what has been gathered. It gives up on a reader that does not take it.
func (a *Audit) Flush() {
	if left := a.flush(auditPatience); left > 0 {
		slog.Error("audit records are lost, since nobody read them", "records", left, "refusals_dropped", a.dropped.Load())
	}
}

func (a *Audit) report(dropped int64, err error) {
	if err != nil && !a.failing {
		slog.Error("audit records are being lost", "error", err)
	}
	a.failing = err != nil
	if dropped > 0 {
		slog.Warn("the audit log lacks refusals from the time when it was not read", "records", dropped)
	}
}

// auditHandler only counts the requests that are turned away while the queue is
// full. Nothing limits their number, and they did not run.
type auditHandler struct {
	slog.Handler
	log *Audit
}

func (h auditHandler) Handle(ctx context.Context, record slog.Record) error {
	if h.log.full.Load() && turnedAway(record) {
		h.log.dropped.Add(1)
		return nil
	}
	return h.Handler.Handle(ctx, record)
}

// turnedAway reports whether a record is that of a request which was refused before it had a backend.
func turnedAway(record slog.Record) bool {
	var refused, routed bool
	record.Attrs(func(attr slog.Attr) bool {
		refused = refused || attr.Key == "outcome" && attr.Value.String() == "refused"
		routed = routed || attr.Key == "backend"
		return true
	})
	return refused && !routed
}
