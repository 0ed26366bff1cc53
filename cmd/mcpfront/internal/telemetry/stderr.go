package telemetry

import (
	"io"
	"log/slog"
	"time"
)

const (
	logQueueBytes = 1 << 20
	logPatience   = time.Second
)

// Log is the output of the ordinary log. While its queue is full it drops
// lines, and afterwards it tells the default logger how many.
type Log struct{ queue }

// NewLog returns a Log that writes to out. Flush it before exiting.
func NewLog(out io.Writer) *Log {
	return &Log{queue{out: out, limit: logQueueBytes, written: func(dropped int64, _ error) {
		if dropped > 0 {
			slog.Warn("log lines were dropped while standard error was not read", "lines", dropped)
		}
	}}}
}

// Write takes one whole line.
func (l *Log) Write(line []byte) (int, error) {
	if l.full.Load() {
		l.dropped.Add(1)
	} else {
		l.add(line)
	}
	return len(line), nil
}

// Flush writes what is waiting. It gives up on a reader that does not take it.
func (l *Log) Flush() { l.flush(logPatience) }
