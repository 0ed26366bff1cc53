package budget

import (
	"context"
	"slices"
)

// alwaysKept is the size up to which a result takes less memory than the refusal of it would.
const alwaysKept = 512

// Hold is the room that one request has. It is safe for concurrent use. The
// zero value belongs to no budget, and has room for anything.
type Hold struct {
	budget *Budget
	// The budget's mutex guards these.
	held     [kinds]int
	released bool
}

// Hold returns an empty hold, which must be released. The budget may be nil.
func (b *Budget) Hold() Hold { return Hold{budget: b} }

// Budget returns the hold's budget, or nil.
func (h *Hold) Budget() *Budget { return h.budget }

// add counts size more bytes, or fewer if it is negative. It needs the budget's mutex.
func (h *Hold) add(kind Kind, size int) {
	if !h.released {
		h.held[kind] += size
		h.budget.held[kind] += size
	}
}

// Try takes room for a message if there is some now.
func (h *Hold) Try(kind Kind, size int) bool { return h.try(classify(kind, size), size, size) }

// try takes size bytes of room if a message of needed bytes would fit.
func (h *Hold) try(class Kind, size, needed int) bool {
	b := h.budget
	if b == nil {
		return true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	fits := b.fits(class, needed)
	if fits {
		h.add(class, size)
	}
	return fits
}

// Take waits briefly for room for a message. Its error is [ErrNoRoom] or the context's.
func (h *Hold) Take(ctx context.Context, kind Kind, size int) error {
	if h.Try(kind, size) {
		return nil
	}
	return h.wait(ctx, kind, &waiter{kind: classify(kind, size), size: size})
}

func (h *Hold) wait(ctx context.Context, kind Kind, w *waiter) error {
	b := h.budget
	if kind != Request {
		defer b.answersWaiting.Add(-1)
		if b.answersWaiting.Add(1) > int64(b.maxWaiting) {
			return ErrNoRoom
		}
	}
	w.hold, w.granted = h, make(chan struct{})
	b.mu.Lock()
	place := b.waiting.PushBack(w)
	b.unfinished[w.kind] += w.has
	// Room may have been freed since the first try.
	b.serve()
	b.mu.Unlock()
	return b.await(ctx, place, kind)
}

// Received counts a message that is in memory already, so it cannot be refused.
// If the message passed a [Gate], this takes over the room that it got there.
func (h *Hold) Received(kind Kind, size int) {
	b, class := h.budget, classify(kind, size)
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	h.add(class, size)
	if class == small {
		return
	}
	// A gate does not know whose message it lets in, but room of the same size is as good.
	if i := slices.IndexFunc(b.arriving, func(given *Hold) bool { return given.held[class] == size }); i >= 0 {
		b.arriving[i].release()
		b.arriving = slices.Delete(b.arriving, i, i+1)
	}
}

// Arrived is [Hold.Received] for a backend's message, and reports whether it may be kept.
//
// A small one may have to wait for a client that does not read. So the larger it is, the more
// of the small messages' eighth it must leave free, up to half. Otherwise it needs room as a large one.
func (h *Hold) Arrived(size int) bool {
	b := h.budget
	if b == nil || !IsSmall(Result, size) {
		h.Received(Result, size)
		return true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	switch eighth := b.limit / 8; {
	case size <= alwaysKept || b.held[small]+size+eighth/(2*window)*size <= eighth:
		h.add(small, size)
	case b.fits(Result, size):
		h.add(Result, size)
	default:
		return false
	}
	return true
}

// Mark is the room that a hold had at one moment.
type Mark [kinds]int

// Mark returns the room that the hold has now.
func (h *Hold) Mark() Mark {
	if h.budget == nil {
		return Mark{}
	}
	h.budget.mu.Lock()
	defer h.budget.mu.Unlock()
	return h.held
}

// ReturnSince gives back the room that the hold has taken since a mark.
func (h *Hold) ReturnSince(mark Mark) {
	if b := h.budget; b != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		for kind, size := range h.held {
			h.add(Kind(kind), mark[kind]-size)
		}
		b.serve()
	}
}

// Return gives back the room of one message.
func (h *Hold) Return(kind Kind, size int) { h.shrink(classify(kind, size), size) }

func (h *Hold) shrink(kind Kind, by int) {
	if b := h.budget; b != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		h.add(kind, -by)
		b.serve()
	}
}

// HasLarge reports whether the hold has room for a large message of that kind.
func (h *Hold) HasLarge(kind Kind) bool {
	if h.budget == nil {
		return false
	}
	h.budget.mu.Lock()
	defer h.budget.mu.Unlock()
	return h.held[kind] > 0
}

// MoveTo hands all of the hold's room to another hold of the same budget.
func (h *Hold) MoveTo(other *Hold) {
	if b := h.budget; b != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		for kind, size := range h.held {
			h.add(Kind(kind), -size)
			other.add(Kind(kind), size)
		}
	}
}

// Release gives all room back, and makes the hold count nothing more. It may be repeated.
func (h *Hold) Release() {
	if b := h.budget; b != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		h.release()
		b.serve()
	}
}

func (h *Hold) release() {
	for kind, size := range h.held {
		h.add(Kind(kind), -size)
	}
	h.released = true
}
