// Package cancels ends a request on whichever replica holds it, for its owner alone.
//
// One process often runs many clients whose ids start alike, and a client that
// closes its listener may also send notifications/cancelled. So that ends a
// listener only if its owner has no second one with the id, and had none just before.
package cancels

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/seal"
	"github.com/mcpfront/mcpfront/subscribe"
)

// Options set a table up.
type Options struct {
	Hub  *subscribe.Hub
	Keys *seal.Keys
	// Fleet says that other replicas may share the hub's bus.
	Fleet bool
}

// Table holds the requests that notifications/cancelled can end. A request is
// known by a keyed digest of its id and its owner's credentials, so that none
// of these goes on the bus.
type Table struct {
	options   Options
	id        replicaID
	listeners listeners

	mu       sync.Mutex
	requests byDigest
}

// byDigest holds the functions that end open requests.
type byDigest map[seal.Digest]map[*context.CancelFunc]struct{}

func (b byDigest) add(digest seal.Digest, end *context.CancelFunc) {
	if b[digest] == nil {
		b[digest] = map[*context.CancelFunc]struct{}{}
	}
	b[digest][end] = struct{}{}
}

func (b byDigest) remove(digest seal.Digest, end *context.CancelFunc) {
	if delete(b[digest], end); len(b[digest]) == 0 {
		delete(b, digest)
	}
}

// New returns an empty table.
func New(options Options) *Table {
	t := &Table{options: options, requests: byDigest{}, listeners: listeners{open: byDigest{}}}
	_, _ = rand.Read(t.id[:]) // It never fails.
	return t
}

// Track returns a context that ends when the request's owner cancels it. It is for legacy
// requests and those on stdio. session is the legacy session's id, or empty. done must be called.
func (t *Table) Track(ctx context.Context, c *call.Call, session string) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancel(ctx)
	digest := t.options.Keys.Digest(digestParts(c, session, c.ID)...)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.requests.add(digest, &cancel)
	return ctx, func() {
		cancel()
		t.mu.Lock()
		defer t.mu.Unlock()
		t.requests.remove(digest, &cancel)
	}
}

// TrackListener is [Table.Track] for a subscriptions/listen. Its context does not end
// while another listener of the same owner could be the one that is meant.
func (t *Table) TrackListener(ctx context.Context, c *call.Call) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancel(ctx)
	digest := t.options.Keys.Digest(digestParts(c, "", c.ID)...)
	t.listeners.add(digest, &cancel)
	return ctx, func() {
		cancel()
		t.listeners.remove(digest, &cancel)
	}
}

// Cancel carries out c, a notifications/cancelled.
func (t *Table) Cancel(ctx context.Context, c *call.Call, session string) {
	if !wire.IsID(c.Params.RequestID) {
		return
	}
	digests := t.options.Keys.Digests(digestParts(c, session, c.Params.RequestID)...)
	t.endRequests(digests)
	if t.options.Fleet && c.OverHTTP() {
		// This replica's listeners are decided on like the others', when the message comes back.
		t.publish(context.WithoutCancel(ctx), topic.Cancel, digests)
	} else {
		t.listeners.endIfOnly(digests)
	}
}

func (t *Table) endRequests(digests []seal.Digest) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, digest := range digests {
		for end := range t.requests[digest] {
			(*end)()
		}
	}
}

func digestParts(c *call.Call, session string, id jsontext.Value) []string {
	authorization, cookies := strings.Join(c.Header["Authorization"], "\n"), strings.Join(c.Header["Cookie"], "; ")
	return []string{"cancel", string(id), session, c.Address, c.Caller.Key, authorization, cookies}
}
