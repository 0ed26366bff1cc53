package registry

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/membership"
	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/internal/status"
	"github.com/mcpfront/mcpfront/subscribe"
)

// pace says how long a command may wait for Redis.
type pace time.Duration

const (
	// hurried is for an instance that waits for its answer. What Redis misses, the table has written again later.
	hurried   = pace(200 * time.Millisecond)
	unhurried = pace(2 * time.Second)
)

var errNoRedis = errors.New("the last command did not reach Redis")

// mirror writes this replica's news to Redis. [Registry.follow] reads that of the others.
// A nil mirror is that of a single replica, and writes nothing.
type mirror struct {
	store *store
	hub   *subscribe.Hub
	// state is the outcome of the last reading.
	state atomic.Pointer[status.Redis]
	// stalled says that a hurried command has timed out since then. A reading takes longer to find that Redis is frozen.
	stalled atomic.Bool
	// refreshes holds those who wait for the next reading. Each gets its error.
	refreshes chan chan<- error
}

func newMirror(options Options) *mirror {
	m := &mirror{store: newStore(options), hub: options.Hub, refreshes: make(chan chan<- error)}
	m.state.Store(&status.Redis{})
	return m
}

// worthTrying reports whether Redis is likely to answer in time.
func (m *mirror) worthTrying(pace pace) bool {
	return m != nil && m.state.Load().Connected && (pace != hurried || !m.stalled.Load())
}

// change runs a command, and wakes the other replicas if it says that it has news for them.
func (m *mirror) change(ctx context.Context, pace pace, command func(context.Context) (news bool, err error)) error {
	if !m.worthTrying(pace) {
		return errNoRedis
	}
	limited, cancel := context.WithTimeout(ctx, time.Duration(pace))
	defer cancel()
	news, err := command(limited)
	if news {
		_ = topic.Publish(limited, m.hub, topic.Registry, nil) // Without it, they read the news at their next tick.
	}
	if deadline, _ := limited.Deadline(); err != nil && !time.Now().Before(deadline) {
		m.stalled.Store(true)
	}
	return err
}

// write takes or renews a lease. It returns the age that Redis has for the manifest, or after an
// error the manifest's own. The error is [membership.ErrLeft] if the instance has deregistered.
func (m *mirror) write(ctx context.Context, l lease, pace pace) (catalog.Age, error) {
	age := l.manifest.Age
	err := m.change(ctx, pace, func(ctx context.Context) (news bool, err error) { return m.store.write(ctx, l, &age) })
	return age, err
}

// erase tells Redis that an instance has deregistered.
func (m *mirror) erase(ctx context.Context, erasure membership.Erasure, pace pace) error {
	return m.change(ctx, pace, func(ctx context.Context) (news bool, err error) { return m.store.leave(ctx, erasure) })
}

// discard has Redis drop manifests that are no longer in use. One that it keeps after all expires by itself.
func (m *mirror) discard(ctx context.Context, keys []membership.ManifestKey) {
	for _, key := range keys {
		_ = m.change(ctx, unhurried, func(ctx context.Context) (news bool, err error) { return false, m.store.discard(ctx, key) })
	}
}

// refresh returns once the table has had a reading that began after the call.
func (m *mirror) refresh(ctx context.Context, pace pace) error {
	if !m.worthTrying(pace) {
		return errNoRedis
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(pace))
	defer cancel()
	done := make(chan error, 1)
	for asking := m.refreshes; ; asking = nil {
		select {
		case asking <- done:
		case err := <-done:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
