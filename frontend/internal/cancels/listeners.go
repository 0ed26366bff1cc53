package cancels

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/mcpfront/mcpfront/internal/seal"
)

// gapDoubt is how long after a gap on the bus no listener is ended: a claim may
// have been lost in it, and other replicas may not have connected again yet.
const gapDoubt = 2 * time.Second

// listeners is what a replica knows of the listeners that each digest stands for. It does no I/O.
type listeners struct {
	mu   sync.Mutex
	open byDigest
	// closed has the digests of this replica's former listeners, and claimed those that other replicas have claimed.
	closed, claimed recent
	lastGap         time.Time
}

func (l *listeners) add(digest seal.Digest, end *context.CancelFunc) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open.add(digest, end)
}

func (l *listeners) remove(digest seal.Digest, end *context.CancelFunc) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open.remove(digest, end)
	l.closed.add(digest, time.Now())
}

// hasOrHad reports whether this replica has a listener with one of the digests, or had one in the last seconds.
func (l *listeners) hasOrHad(digests []seal.Digest) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(digests, func(digest seal.Digest) bool {
		return len(l.open[digest]) > 0 || l.closed.has(digest, time.Now())
	})
}

// noteClaim records that another replica has, or had, a listener with these digests.
func (l *listeners) noteClaim(digests []seal.Digest) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, digest := range digests {
		l.claimed.add(digest, time.Now())
	}
}

func (l *listeners) noteGap() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lastGap = time.Now()
}

// only returns what ends the digest's listener, if it is open here and no second one is known of. Otherwise it returns nil.
func (l *listeners) only(digest seal.Digest) context.CancelFunc {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if len(l.open[digest]) > 1 || l.closed.has(digest, now) || l.claimed.has(digest, now) || now.Sub(l.lastGap) < gapDoubt {
		return nil
	}
	for end := range l.open[digest] {
		return *end
	}
	return nil
}

// endIfOnly ends the listener of each digest for which [listeners.only] finds one.
func (l *listeners) endIfOnly(digests []seal.Digest) {
	for _, digest := range digests {
		if end := l.only(digest); end != nil {
			end()
		}
	}
}
