package telemetry

import (
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// sleeper is a reader that takes nothing until wake is closed.
type sleeper struct {
	wake chan struct{}
	text strings.Builder
}

func (s *sleeper) Write(data []byte) (int, error) {
	<-s.wake
	return s.text.Write(data)
}

func logTo(t *testing.T, out io.Writer) {
	before := slog.Default()
	t.Cleanup(func() { slog.SetDefault(before) })
	slog.SetDefault(NewLogger(out, slog.LevelInfo, false))
}

func TestLogDropsWhatNobodyReadsAndSaysHowMuch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := &sleeper{wake: make(chan struct{})}
		log := NewLog(out)
		logTo(t, log)
		const lines = 5000
		for range lines {
			slog.Info("filler", "text", strings.Repeat("x", 1000))
		}
		if log.Flush(); !log.Unread() {
			t.Error("a full log counts as read")
		}
		close(out.wake)
		log.Flush()
		text := out.text.String()
		report := fmt.Sprintf("lines=%d\n", lines-strings.Count(text, "filler"))
		if log.Unread() || len(text) > logQueueBytes+batchBytes || !strings.Contains(text, report) {
			t.Errorf("unread: %t; %d bytes, which should end with %q: %s", log.Unread(), len(text), report, text[len(text)-100:])
		}
	})
}

func TestFullAuditLogKeepsCallsAndCountsRefusals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		logTo(t, &log)
		out := &sleeper{wake: make(chan struct{})}
		audit := NewAudit(out)
		logger, calls := audit.Logger(), 0
		for ; !audit.Unread(); calls++ {
			logger.Info("audit", "backend", "shop", "outcome", "ok", "arguments", strings.Repeat("x", 10_000))
		}
		for range 7 {
			logger.Info("audit", "outcome", "refused")
			logger.Info("audit", "backend", "shop", "outcome", "refused")
		}
		if audit.Flush(); !strings.Contains(log.String(), fmt.Sprintf("records=%d ", calls+7)) {
			t.Errorf("a flush that gives up on %d records logs %q", calls+7, &log)
		}
		close(out.wake)
		audit.Flush()
		kept := strings.Count(out.text.String(), "\n")
		if kept != calls+7 || audit.Unread() || !strings.Contains(log.String(), "records=7\n") {
			t.Errorf("%d of %d records are kept; unread: %t; the log has %q", kept, calls+7, audit.Unread(), &log)
		}
	})
}

func TestWriteThatHangsCountsAsUnread(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := &sleeper{wake: make(chan struct{})}
		audit := NewAudit(out)
		audit.Logger().Info("audit")
		if time.Sleep(stuckAfter); audit.Unread() {
			t.Error("a short pause counts as unread")
		}
		if time.Sleep(time.Second); !audit.Unread() {
			t.Error("a long pause counts as read")
		}
		close(out.wake)
		if audit.Flush(); audit.Unread() {
			t.Error("the log does not recover")
		}
	})
}

func BenchmarkAuditRecord(b *testing.B) {
	logger := NewAudit(io.Discard).Logger()
	b.ReportAllocs()
	for b.Loop() {
		logger.Info("audit", "caller", "ci", "method", "tools/call", "name", "echo", "backend", "shop", "outcome", "ok")
	}
}
