package connwatch

import (
	"context"
	"time"
)

const (
	// A connection is probed once it has been quiet for requestQuiet after a
	// request, or else for idleQuiet and a random part of idleSpread.
	requestQuiet = time.Second
	idleQuiet    = 8 * time.Second
	idleSpread   = 4 * time.Second
	// answerTime is how long a server gets to answer a probe, or to greet a new connection.
	answerTime = 3 * time.Second
	// wakeTime is how long a server that has greeted a new connection gets to answer on the silent one too.
	wakeTime = 500 * time.Millisecond
)

// start watches the connection until it is closed.
func (c *conn) start(watch *Watch, peer server) {
	ctx, cancel := context.WithCancel(context.Background())
	c.stop = cancel
	c.running.Go(func() {
		for c.awaitQuiet(ctx) {
			c.check(ctx, watch, peer)
		}
	})
}

// awaitQuiet waits until a probe is due. It returns false if ctx ends first.
func (c *conn) awaitQuiet(ctx context.Context) bool {
	for ctx.Err() == nil {
		left := c.probeAt.load() - c.now()
		if left <= 0 {
			return true
		}
		select {
		case <-ctx.Done():
		case <-time.After(left):
		case <-c.requested:
			// Because of this pause, a busy connection wakes the goroutine once a second and not for each request.
			sleep(ctx, requestQuiet)
		}
	}
	return false
}

// check probes the connection, and returns as soon as any byte arrives. If none
// does although the server is not stalled, it abandons the connection.
func (c *conn) check(ctx context.Context, watch *Watch, peer server) {
	silence, endSilence := context.WithCancel(ctx)
	defer endSilence()
	c.onRead.Store(&endSilence)
	defer c.onRead.Store(nil)

	// backlog is how long the probe may have to wait behind large requests.
	backlog := c.sentBy.load() - c.now()
	c.probe()
	if !sleep(silence, answerTime) {
		return
	}
	watch.silent.Add(1)
	defer watch.silent.Add(-1)
	sleep(silence, backlog)

	// A server that wakes between two long jobs may greet one connection before
	// it has read the probe. It cannot greet two in a row without reading it.
	for inARow := 0; inARow < 2 && silence.Err() == nil; {
		inARow++
		if peer.isStalled(silence) {
			awaitRecovery(silence, watch, peer)
			inARow = 1
		}
		sleep(silence, wakeTime)
	}
	if silence.Err() == nil {
		c.abandon()
		// The connection counts as silent until gRPC has stopped using it.
		<-ctx.Done()
	}
}

// awaitRecovery waits until the server is no longer stalled, or ctx ends.
func awaitRecovery(ctx context.Context, watch *Watch, peer server) {
	watch.stalled.Add(1)
	defer watch.stalled.Add(-1)
	for peer.isStalled(ctx) {
		sleep(ctx, wakeTime)
	}
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
