package cancels

import (
	"context"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/internal/seal"
	"github.com/mcpfront/mcpfront/subscribe"
)

const (
	queueBytes     = 1 << 20
	publishTimeout = time.Second
	// claimWait is how long other replicas have to claim a digest before its listener is ended.
	claimWait = 500 * time.Millisecond
)

// Run applies the cancellations that come over the bus until ctx ends.
//
// No replica knows the others' listeners, so a listener is ended in three steps:
//
//  1. Each replica that has, or had, a listener with the cancellation's digest publishes a claim.
//  2. A replica whose listener is the only one that it knows of waits for claimWait, and publishes a mark.
//  3. When that mark comes back, the replica ends the listener, unless a claim or a gap came first.
func (t *Table) Run(ctx context.Context) error {
	queue := t.options.Hub.NewQueue(queueBytes)
	defer queue.Close()
	_ = queue.Listen(ctx, topic.Cancel, topic.Claims) // It fails only when ctx ends.
	// waiting holds the digests that are at step 2, and since when.
	waiting := map[seal.Digest]time.Time{}
	var nextLook <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-queue.Wake():
			claims := t.receive(queue.Take())
			t.publish(ctx, topic.Claims, claims, claimsVersion, kindClaim)
			for _, digest := range claims {
				if waiting[digest].IsZero() && t.listeners.only(digest) != nil {
					waiting[digest] = time.Now()
				}
			}
		case <-nextLook:
			nextLook = nil
			t.publish(ctx, topic.Claims, takeWaitedOut(waiting), claimsVersion, kindMark)
		}
		if nextLook == nil && len(waiting) > 0 {
			nextLook = time.After(claimWait / 5)
		}
	}
}

// receive applies messages of the bus, and returns the digests that this replica must claim.
func (t *Table) receive(messages []subscribe.Message) (claims []seal.Digest) {
	for _, received := range messages {
		if received.Gap {
			t.listeners.noteGap()
		} else if received.Topic == topic.Cancel {
			claims = append(claims, t.receiveCancellation(received.Data)...)
		} else if claim, ok := decode(received.Data, claimsVersion, kindClaim); ok && claim.from != t.id {
			t.listeners.noteClaim(claim.digests)
		} else if mark, ok := decode(received.Data, claimsVersion, kindMark); ok && mark.from == t.id {
			t.listeners.endIfOnly(mark.digests)
		}
	}
	return claims
}

// receiveCancellation returns the digests to claim, which are all of the cancellation's or none.
// It has one for each secret, and during a rotation the replicas do not all use the same one.
func (t *Table) receiveCancellation(data []byte) (claims []seal.Digest) {
	cancellation, _ := decode(data) // What cannot be read has no digests.
	if cancellation.from != t.id {
		t.endRequests(cancellation.digests)
	}
	if !t.listeners.hasOrHad(cancellation.digests) {
		return nil
	}
	return cancellation.digests
}

// takeWaitedOut removes and returns the digests that have waited for claimWait.
func takeWaitedOut(waiting map[seal.Digest]time.Time) (digests []seal.Digest) {
	for digest, since := range waiting {
		if time.Since(since) >= claimWait {
			delete(waiting, digest)
			digests = append(digests, digest)
		}
	}
	return digests
}

func (t *Table) publish(ctx context.Context, name string, digests []seal.Digest, header ...byte) {
	if len(digests) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	_ = t.options.Hub.Publish(ctx, name, message{t.id, digests}.encode(header...)) // A server may ignore a cancellation.
}
