package budget

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
)

// Read reads a message to its end, and holds room for it. length is what its
// sender declared, or -1. Of a message over limit it returns limit+1 bytes.
func (h *Hold) Read(ctx context.Context, kind Kind, body io.Reader, length int64, limit int) ([]byte, error) {
	return h.ReadInto(ctx, nil, kind, body, length, limit)
}

// ReadInto is [Hold.Read] with a buffer, which it uses if the declared length fits.
func (h *Hold) ReadInto(ctx context.Context, buffer []byte, kind Kind, body io.Reader, length int64, limit int) ([]byte, error) {
	if length < 0 || length > int64(limit) {
		return h.readUnsized(ctx, kind, io.LimitReader(body, int64(limit)+1), limit+1)
	}
	size := int(length)
	// A small message gets room only once it is whole, so senders that stall cannot fill the small ones' share.
	early := !IsSmall(kind, size)
	if early {
		if err := h.Take(ctx, kind, size); err != nil {
			return nil, err
		}
	}
	if len(buffer) <= size {
		buffer = make([]byte, size+1)
	}
	// The spare byte shows a body that is longer than declared, as one is that middleware has unpacked.
	message, err := fill(body, buffer[:size+1])
	switch {
	case err != nil:
		return nil, err
	case len(message) > size:
		if early {
			h.Return(kind, size)
		}
		return h.Read(ctx, kind, io.MultiReader(bytes.NewReader(message), body), -1, limit)
	case early:
		return message, nil
	}
	return message, h.Take(ctx, kind, size)
}

// fill reads until the buffer is full or the body ends. Unlike io.ReadFull, it tells an end from a broken connection.
func fill(body io.Reader, buffer []byte) (_ []byte, err error) {
	filled := 0
	for filled < len(buffer) && err == nil {
		var n int
		n, err = body.Read(buffer[filled:])
		filled += n
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffer[:filled], err
}

func (h *Hold) readUnsized(ctx context.Context, kind Kind, body io.Reader, largest int) ([]byte, error) {
	room, size := h.Growing(kind, largest), 0
	message, err := io.ReadAll(readerFunc(func(buffer []byte) (int, error) {
		n, err := body.Read(buffer)
		size += n
		return n, cmp.Or(room.Reach(ctx, size), err)
	}))
	switch {
	case err != nil:
		room.Settle(0)
		return nil, err
	case IsSmall(kind, size):
		return message, h.Take(ctx, kind, size)
	}
	room.Settle(size)
	return message, nil
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(buffer []byte) (int, error) { return f(buffer) }

// These keep messages that are half read from taking the room in which one of them could be finished.
const (
	// stepMargin is how many times its own size a step of a [Growing] needs to be free.
	stepMargin = 8
	// growersPerShare is how many messages fit into their kind's share, once steps have taken each as far as they can.
	growersPerShare = 24
)

// Growing is the room of a message whose size is not known until it has been read.
type Growing struct {
	hold              *Hold
	kind              Kind
	largest, reserved int
}

// Growing returns the room, as yet none, of a message of at most largest bytes.
func (h *Hold) Growing(kind Kind, largest int) *Growing {
	return &Growing{hold: h, kind: kind, largest: largest}
}

// Reach takes room for the message once it is large, now that size bytes of it have come.
// While there is plenty and the message is modest, the room doubles. Otherwise Reach waits for
// room for the largest message, so that none has to wait twice. Its error is that of [Hold.Take].
func (g *Growing) Reach(ctx context.Context, size int) error {
	b := g.hold.budget
	if b == nil || size <= g.reserved || IsSmall(g.kind, size) {
		return nil
	}
	modest := b.share(g.kind) / growersPerShare
	step := min(2*size, modest, g.largest) - g.reserved
	if size > modest || !g.hold.try(g.kind, step, stepMargin*step) {
		step = g.largest - g.reserved
		if err := g.hold.wait(ctx, g.kind, &waiter{kind: g.kind, size: step, has: g.reserved}); err != nil {
			return err
		}
	}
	g.reserved += step
	return nil
}

// Settle gives back all room beyond kept bytes. The next message starts with none.
func (g *Growing) Settle(kept int) {
	if g.reserved > kept {
		g.hold.shrink(g.kind, g.reserved-kept)
	}
	g.reserved = 0
}
