package telemetry

import (
	"bytes"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// batchBytes is the size from which lines are written without delay, and about the most in one write.
	batchBytes = 64 << 10
	// stuckAfter is how long one write may take before the reader counts as gone.
	stuckAfter = 5 * time.Second
)

// buffers holds those of batches that have been written. Each has room for a last line beyond batchBytes.
var buffers = sync.Pool{New: func() any { return bytes.NewBuffer(make([]byte, 0, batchBytes+4<<10)) }}

// queue stands between the writers of a log and a reader that may stop reading.
// It gathers lines into few writes, never splits one, and never makes a writer wait.
// Its one goroutine runs only while there are lines, and flush waits for it.
type queue struct {
	out io.Writer
	// limit is the size at which the queue is full. It stays so until half of that is left.
	limit int
	// delay is how long a line may wait for others.
	delay time.Duration
	// written is called after each write, with no lock held. dropped counts the
	// lines that were dropped since it was last told, and is zero while the queue is full.
	written func(dropped int64, err error)

	full, stuck atomic.Bool
	dropped     atomic.Int64

	mu sync.Mutex
	// batches wait for their turn, and current is being written. size counts the bytes of both.
	batches []*bytes.Buffer
	current []byte
	size    int
	// emptied is nil unless the goroutine runs, which closes it when no line is left.
	emptied chan struct{}
	// hurry ends the goroutine's delay.
	hurry chan struct{}
}

// Unread reports whether the reader has stopped, or has fallen far behind.
func (q *queue) Unread() bool { return q.full.Load() || q.stuck.Load() }

// add takes whole lines, even if the queue is full.
func (q *queue) add(lines []byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.batches) == 0 || q.batches[len(q.batches)-1].Len() >= batchBytes {
		q.batches = append(q.batches, buffers.Get().(*bytes.Buffer))
	}
	last := q.batches[len(q.batches)-1]
	last.Write(lines)
	if q.size += len(lines); q.size >= q.limit {
		q.full.Store(true)
	}
	if q.emptied == nil {
		q.emptied, q.hurry = make(chan struct{}), make(chan struct{}, 1)
		go q.run(q.hurry)
	}
	if last.Len() >= batchBytes {
		q.endDelay()
	}
}

// endDelay needs mu.
func (q *queue) endDelay() {
	select {
	case q.hurry <- struct{}{}:
	default:
	}
}

func (q *queue) run(hurry <-chan struct{}) {
	for more := true; more; more = q.goesOn() {
		select {
		case <-hurry:
		case <-time.After(q.delay):
		}
		// Lines that come during this round wait for the next, to be gathered too.
		for range q.waiting() {
			q.writeFirst()
		}
	}
}

func (q *queue) waiting() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.batches)
}

// goesOn reports whether lines are left. If none is, the goroutine must end.
func (q *queue) goesOn() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.batches) > 0 {
		return true
	}
	close(q.emptied)
	q.emptied = nil
	return false
}

func (q *queue) writeFirst() {
	q.mu.Lock()
	batch := q.batches[0]
	q.current, q.batches[0], q.batches = batch.Bytes(), nil, q.batches[1:]
	q.mu.Unlock()

	marked := make(chan struct{})
	watch := time.AfterFunc(stuckAfter, func() {
		q.stuck.Store(true)
		close(marked)
	})
	_, err := q.out.Write(batch.Bytes())
	if !watch.Stop() {
		<-marked
		q.stuck.Store(false)
	}

	var dropped int64
	q.mu.Lock()
	if q.size -= batch.Len(); q.size <= q.limit/2 {
		q.full.Store(false)
		dropped = q.dropped.Swap(0)
	}
	q.current = nil
	q.mu.Unlock()
	if batch.Cap() <= 4*batchBytes {
		batch.Reset()
		buffers.Put(batch)
	}
	q.written(dropped, err)
}

// flush waits until all is written, or for patience, and returns the number of lines that are left.
func (q *queue) flush(patience time.Duration) (left int) {
	q.mu.Lock()
	emptied := q.emptied
	q.endDelay()
	q.mu.Unlock()
	if emptied == nil {
		return 0
	}
	select {
	case <-emptied:
	case <-time.After(patience):
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	left = bytes.Count(q.current, []byte("\n"))
	for _, batch := range q.batches {
		left += bytes.Count(batch.Bytes(), []byte("\n"))
	}
	return left
}
