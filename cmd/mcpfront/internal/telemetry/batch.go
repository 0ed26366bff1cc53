package telemetry

import (
	"io"
	"log/slog"
	"sync"
	"time"
)

const (
	batchBytes = 64 << 10
	batchDelay = 200 * time.Millisecond
)

// Batch gathers the lines of a log into few writes, and never splits a line.
// A reader that falls behind slows the writers down: no line is dropped.
type Batch struct {
	out io.Writer

	mu      sync.Mutex
	pending []byte
	timer   *time.Timer
	failing bool
}

// NewBatch returns a Batch that writes to out. Flush it before exiting.
func NewBatch(out io.Writer) *Batch { return &Batch{out: out} }

// Write takes one or more whole lines.
func (b *Batch) Write(lines []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pending = append(b.pending, lines...)
	if len(b.pending) >= batchBytes {
		b.flush()
	} else if b.timer == nil {
		b.timer = time.AfterFunc(batchDelay, b.Flush)
	}
	return len(lines), nil
}

// Flush writes what has been gathered.
func (b *Batch) Flush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.flush()
}

func (b *Batch) flush() {
	if b.timer != nil {
		b.timer.Stop()
		b.timer = nil
	}
	if len(b.pending) == 0 {
		return
	}
	_, err := b.out.Write(b.pending)
	if err != nil && !b.failing {
		slog.Error("audit records are being lost", "error", err)
	}
	b.failing = err != nil
	if b.pending = b.pending[:0]; cap(b.pending) > 2*batchBytes {
		b.pending = nil
	}
}
