package live

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/subscribe"
)

// settle is how long a fleet's replica keeps a change of the catalog from its
// listeners, so that the replica on which they then list has it too.
const settle = 250 * time.Millisecond

// announcer tells this replica's listeners of changes to the catalog. If the
// replica was late, and may have served an old list to a client that had heard
// of the new one elsewhere, it tells the whole fleet's listeners once more.
type announcer struct {
	hub       *subscribe.Hub
	fleet     bool
	announced atomic.Pointer[catalog.Snapshot]
	// listed is when each list was last served, in Unix microseconds.
	listed [catalog.Lists]atomic.Int64
	wake   chan struct{}

	mu     sync.Mutex
	next   *catalog.Snapshot
	relist [catalog.Lists]bool
}

func newAnnouncer(hub *subscribe.Hub, first *catalog.Snapshot, fleet bool) *announcer {
	a := &announcer{hub: hub, fleet: fleet, wake: make(chan struct{}, 1)}
	a.announced.Store(first)
	return a
}

// changed takes note of a catalog that other replicas may have had since the given time.
func (a *announcer) changed(previous, next *catalog.Snapshot, since time.Time) {
	if !a.fleet {
		a.announce(next)
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.next = next
	for list := range catalog.Lists {
		listed := a.listed[list].Load()
		if listed != 0 && listed > since.Add(settle).UnixMicro() && next.Differs(previous, list) {
			a.relist[list] = true
		}
	}
	select {
	case a.wake <- struct{}{}:
	default:
	}
}

func (a *announcer) run(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-a.wake:
		}
		a.mu.Lock()
		next, relist := a.next, a.relist
		a.relist = [catalog.Lists]bool{}
		a.mu.Unlock()
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(settle):
		}
		a.announce(next)
		for list := range catalog.Lists {
			if relist[list] {
				// If the bus is down, its gap has the same effect.
				_ = topic.Publish(ctx, a.hub, topic.Relist(list.String()), nil)
			}
		}
	}
}

func (a *announcer) announce(next *catalog.Snapshot) {
	a.announced.Store(next)
	a.hub.Deliver(subscribe.Message{Topic: topic.Catalog})
}
