package redisbus

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
)

var errStopped = errors.New("the bus has stopped")

// keepConnected gives a lane one connection after another, from its first topic until ctx ends.
func (b *Bus) keepConnected(ctx context.Context, l *lane) {
	defer l.fail(errStopped)
	select {
	case <-l.wake:
	case <-ctx.Done():
		return
	}
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 20*time.Millisecond, 500*time.Millisecond
	for {
		started := time.Now()
		err := newConnection(ctx, b, l).run(ctx)
		if ctx.Err() != nil {
			return
		}
		if l.fail(err) && b.lanesDown.Add(1) == 1 {
			b.logger.Warn("lost the Redis subscription; reconnecting", "error", err)
		}
		b.server.relocate(ctx)
		if time.Since(started) > heartbeat {
			pauses.Reset()
		}
		select {
		case <-time.After(pauses.NextBackOff()):
		case <-ctx.Done():
			return
		}
	}
}

// connected records that Redis has confirmed a lane's first subscription.
func (b *Bus) connected(l *lane) {
	if !l.resume() {
		return
	}
	b.reconnects.Add(1)
	if b.lanesDown.Add(-1) == 0 {
		b.logger.Info("the Redis subscription is back")
	}
}
