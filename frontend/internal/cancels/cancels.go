// Package cancels ends a request on whichever replica holds it, for its owner alone.
package cancels

import (
	"bytes"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/seal"
	"github.com/mcpfront/mcpfront/subscribe"
)

const (
	queueBytes     = 1 << 20
	publishTimeout = time.Second
)

// Table holds the requests that notifications/cancelled can end. A request is
// known by a keyed digest of its id and its owner's credentials, so that none
// of these goes on the bus.
type Table struct {
	hub  *subscribe.Hub
	keys *seal.Keys
	// sender starts this table's messages, which it must not apply a second time.
	sender [16]byte

	mu   sync.Mutex
	open map[seal.Digest][]*context.CancelFunc
}

// New returns an empty table.
func New(hub *subscribe.Hub, keys *seal.Keys) *Table {
	t := &Table{hub: hub, keys: keys, open: map[seal.Digest][]*context.CancelFunc{}}
	_, _ = rand.Read(t.sender[:]) // It never fails.
	return t
}

// Run applies the other replicas' cancellations until ctx ends.
func (t *Table) Run(ctx context.Context) error {
	queue := t.hub.NewQueue(queueBytes)
	defer queue.Close()
	_ = queue.Listen(ctx, topic.Cancel) // It fails only when ctx ends.
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-queue.Wake():
		}
		for _, message := range queue.Take() {
			if len(message.Data) > len(t.sender) && !bytes.HasPrefix(message.Data, t.sender[:]) {
				t.apply(message.Data[len(t.sender):])
			}
		}
	}
}

// Track returns a context that ends when the request's owner cancels it.
// session is the legacy session's id, or empty. done must be called.
func (t *Table) Track(ctx context.Context, c *call.Call, session string) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancel(ctx)
	key := t.keys.Digest(t.parts(c, session, c.ID)...)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.open[key] = append(t.open[key], &cancel)
	return ctx, func() {
		cancel()
		t.mu.Lock()
		defer t.mu.Unlock()
		t.open[key] = slices.DeleteFunc(t.open[key], func(other *context.CancelFunc) bool { return other == &cancel })
		if len(t.open[key]) == 0 {
			delete(t.open, key)
		}
	}
}

// Cancel carries out c, a notifications/cancelled.
func (t *Table) Cancel(ctx context.Context, c *call.Call, session string) {
	if !wire.IsID(c.Params.RequestID) {
		return
	}
	message := slices.Clone(t.sender[:])
	for _, digest := range t.keys.Digests(t.parts(c, session, c.Params.RequestID)...) {
		message = append(message, digest[:]...)
	}
	t.apply(message[len(t.sender):])
	if c.OverHTTP() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), publishTimeout)
		defer cancel()
		_ = t.hub.Publish(ctx, topic.Cancel, message) // A server may ignore a cancellation.
	}
}

func (t *Table) apply(digests []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for digest := range slices.Chunk(digests, len(seal.Digest{})) {
		var key seal.Digest
		copy(key[:], digest)
		for _, cancel := range t.open[key] {
			(*cancel)()
		}
	}
}

func (t *Table) parts(c *call.Call, session string, id jsontext.Value) []string {
	return []string{"cancel", string(id), session, c.Address, c.Caller.Key, strings.Join(c.Header["Authorization"], "\n"), strings.Join(c.Header["Cookie"], "; ")}
}
