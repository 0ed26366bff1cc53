package budget

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// Turns bounds the large messages that are being decoded at once. While it is
// decoded, a message of many short values takes ten times its size or more.
type Turns struct {
	bytes   int
	running *semaphore.Weighted
}

// NewTurns lets messages of so many bytes in all be decoded at once, or a single larger one.
func NewTurns(bytes int) *Turns { return &Turns{bytes, semaphore.NewWeighted(int64(bytes))} }

// Wait returns once it is a message's turn, with the function that ends the turn, or with ctx's
// error. A message under a sixty-fourth of the bytes does not wait, and nor does any if t is nil.
func (t *Turns) Wait(ctx context.Context, size int) (done func(), err error) {
	if t == nil || size < t.bytes/64 {
		return func() {}, nil
	}
	weight := int64(min(size, t.bytes))
	if err := t.running.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	return func() { t.running.Release(weight) }, nil
}

// Take is [Turns.Wait] for a message that keeps its room while it waits, so that few can be waiting.
func (t *Turns) Take(size int) (done func()) {
	done, _ = t.Wait(context.Background(), size) // Only a context's end makes it fail.
	return done
}
