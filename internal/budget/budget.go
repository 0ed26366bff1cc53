// Package budget bounds the bytes of the messages that a process holds at once
// (max_bytes_in_flight).
//
// A large message gets room before it is read, so one that must wait stays with
// its sender. The rules of [Budget.fits] keep large messages from starving
// small ones, and requests from taking the room that their own results need.
package budget

import (
	"container/list"
	"context"
	"errors"
	"math"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

// ErrNoRoom is the error for a message that has waited for room in vain.
var ErrNoRoom = errors.New("the process holds too many bytes at once (max_bytes_in_flight)")

// Kind says which part of a call a message is. Each kind has a share of the budget.
type Kind uint8

// The kinds, in the order in which one call needs them.
const (
	// Request is a client's message.
	Request Kind = iota
	// Adapted is what a service answers to an adapter.
	Adapted
	// Result is a backend's message.
	Result
	// small stands for the small messages of every kind.
	small
	kinds
)

// rules holds what differs between the kinds.
var rules = [kinds]struct {
	// smallUpTo is the size up to which a message counts as small, and is read before it gets room.
	smallUpTo int
	// eighths is the most of the budget that the kind may hold.
	eighths int
	// patience is how long a message waits for room.
	patience time.Duration
}{
	Request: {16 << 10, 3, 2 * time.Second},
	Adapted: {window, 2, 5 * time.Second},
	Result:  {window, 4, 5 * time.Second},
}

// Least is the lowest limit that a frontend takes. Far below it, only one call at a time has room.
const Least = 1 << 20

// Default is the limit of a process that sets none: an eighth of the Go runtime's
// memory limit, or without one 256 MiB.
func Default() int {
	if limit := debug.SetMemoryLimit(-1); limit < math.MaxInt64 {
		return int(min(max(limit/8, Least), math.MaxInt))
	}
	return 256 << 20
}

// Budget is safe for concurrent use.
type Budget struct {
	limit int
	// answersWaiting counts the messages other than requests that wait for room, up to maxWaiting.
	answersWaiting atomic.Int64
	maxWaiting     int
	decoding       *Turns

	mu   sync.Mutex
	held [kinds]int
	// waiting holds a *waiter for each message that has no room yet, oldest first.
	waiting list.List
	// unfinished is the part of held that belongs to messages which wait for more.
	unfinished [kinds]int
	// served is when a large message of each kind last got room after waiting.
	served [kinds]time.Time
	// arriving holds the room that a gate has given to gRPC messages which no call has received yet.
	arriving []*Hold
}

type waiter struct {
	hold *Hold
	kind Kind
	// size is the room that the message waits for, and has is the room of its part that has been read.
	size, has int
	granted   chan struct{}
}

// New returns a budget of limit bytes. A call whose answer waits for room still has
// its place among a backend's calls, so only most of callsPerBackend may wait.
func New(limit, callsPerBackend int) *Budget {
	return &Budget{limit: limit, maxWaiting: max(callsPerBackend-callsPerBackend/8, 128), decoding: NewTurns(max(limit/16, 4<<20))}
}

// Decoding returns the turns that the process's users of the budget share. Work
// in such a turn must wait for nothing but the CPU. The budget may be nil.
func (b *Budget) Decoding() *Turns {
	if b == nil {
		return nil
	}
	return b.decoding
}

// Used counts the bytes that are held.
func (b *Budget) Used() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.held[small] + b.large()
}

func (b *Budget) large() int { return b.held[Request] + b.held[Adapted] + b.held[Result] }

// share is the most that the large messages of a kind may hold.
func (b *Budget) share(kind Kind) int { return b.limit / 8 * rules[kind].eighths }

// IsSmall reports whether a message of that size may be read before it has room.
func IsSmall(kind Kind, size int) bool { return size <= rules[kind].smallUpTo }

// classify returns small for a small message, and otherwise its kind.
func classify(kind Kind, size int) Kind {
	if IsSmall(kind, size) {
		return small
	}
	return kind
}

// fits reports whether a message may have room now. It needs mu.
//
// An eighth of the budget is kept for small messages. Any message must leave a
// quarter of its own size free, so that smaller ones still pass when it cannot.
// A kind that holds nothing always gets room for one message, so that no limit
// is too low for a call to finish. So does one whose messages all wait for each other.
func (b *Budget) fits(kind Kind, size int) bool {
	need, eighth := size+size/4, b.limit/8
	free := b.limit - b.large() - b.held[small]
	switch {
	case b.held[kind] <= b.unfinished[kind]:
		return true
	case kind == small:
		return need <= max(free, eighth-b.held[small])
	default:
		return need <= min(free, 7*eighth-b.large(), b.share(kind)-b.held[kind])
	}
}

// serve gives room to the waiting messages that now fit. It needs mu.
func (b *Budget) serve() {
	for place := b.waiting.Front(); place != nil; {
		w, next := place.Value.(*waiter), place.Next()
		if b.fits(w.kind, w.size) {
			w.hold.add(w.kind, w.size)
			b.served[w.kind] = time.Now()
			b.dequeue(place)
			close(w.granted)
		}
		place = next
	}
}

// await waits until the waiter at place has room. A request waits for a fixed
// time. The other kinds belong to calls that have run, so they wait for as long
// as the messages before them keep getting room.
func (b *Budget) await(ctx context.Context, place *list.Element, asked Kind) error {
	w, patience := place.Value.(*waiter), rules[asked].patience
	timer := time.NewTimer(patience)
	defer timer.Stop()
	for {
		select {
		case <-w.granted:
			return nil
		case <-ctx.Done():
			return b.giveUp(place, ctx.Err())
		case <-timer.C:
		}
		b.mu.Lock()
		left := time.Until(b.served[w.kind].Add(patience))
		b.mu.Unlock()
		if asked == Request || left <= 0 {
			return b.giveUp(place, ErrNoRoom)
		}
		timer.Reset(left)
	}
}

// giveUp returns cause, or nil if the waiter has just been given room after all.
func (b *Budget) giveUp(place *list.Element, cause error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	select {
	case <-place.Value.(*waiter).granted:
		return nil
	default:
		b.dequeue(place)
		return cause
	}
}

func (b *Budget) dequeue(place *list.Element) {
	w := b.waiting.Remove(place).(*waiter)
	b.unfinished[w.kind] -= w.has
}

type contextKey struct{}

// With returns a context that carries the budget to the backends which run under it.
func With(ctx context.Context, b *Budget) context.Context {
	return context.WithValue(ctx, contextKey{}, b)
}

// From returns the budget that [With] put into ctx, or nil.
func From(ctx context.Context) *Budget {
	b, _ := ctx.Value(contextKey{}).(*Budget)
	return b
}
