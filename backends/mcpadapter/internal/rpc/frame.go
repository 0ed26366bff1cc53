package rpc

import (
	"context"
	"fmt"
	"time"

	"github.com/mcpfront/mcpfront/internal/budget"
)

const (
	// sharedPatience is how long a message waits for room on a stream that other calls' messages use too.
	sharedPatience = time.Second
	maxOutline     = 4 << 10
)

// TooLargeError is the error for an answer over the limit, whose size it gives.
type TooLargeError int

func (e TooLargeError) Error() string {
	return fmt.Sprintf("the server's answer is larger than %d bytes (max_message_bytes)", int(e))
}

// frame gathers one message of a stream from its pieces. Of a message that is too
// large, or gets no room, it keeps only the outline, which says whose answer was lost.
type frame struct {
	conn *Conn
	// via is the request whose own stream this is. It is nil for a stream that all requests share.
	via *Pending

	data []byte
	// hold and room are nil while the message is small.
	hold *budget.Hold
	room *budget.Growing
	// lost says why data was dropped.
	lost    error
	outline outline
}

func (f *frame) add(piece []byte) {
	if f.lost == nil {
		if f.lost = f.makeRoom(len(f.data) + len(piece)); f.lost == nil {
			f.data = append(f.data, piece...)
			return
		}
		if f.via != nil {
			f.via.abandon(f.lost)
		}
		f.outline.add(f.data)
		f.dropData()
	}
	f.outline.add(piece)
}

func (f *frame) makeRoom(size int) error {
	limit := f.conn.options.MaxMessageBytes
	switch {
	case size > limit:
		return TooLargeError(limit)
	case budget.IsSmall(budget.Adapted, size):
		return nil
	case f.room != nil:
	case f.via != nil:
		f.hold = new(f.via.hold.Budget().Hold())
	default:
		f.hold = new(f.conn.budget.Load().Hold())
	}
	if f.room == nil {
		f.room = f.hold.Growing(budget.Adapted, limit)
	}
	if f.via != nil {
		return f.room.Reach(f.via.stream, size)
	}
	ctx, cancel := context.WithTimeout(f.conn.life, sharedPatience)
	defer cancel()
	if f.room.Reach(ctx, size) != nil {
		return budget.ErrNoRoom
	}
	return nil
}

// moveRoom hands the message's room to the request that it answers.
func (f *frame) moveRoom(to *Pending) {
	if f.room != nil && to.hold.Budget() == f.hold.Budget() {
		f.room.Settle(len(f.data))
		f.hold.MoveTo(&to.hold)
	}
}

func (f *frame) dropData() {
	if f.hold != nil {
		f.hold.Release()
	}
	f.data, f.hold, f.room = nil, nil, nil
}

// reset makes the frame ready for the next message.
func (f *frame) reset() {
	f.dropData()
	f.lost, f.outline = nil, outline{}
}

// outline is a JSON text without the contents of its nested objects and arrays, such as
// {"result":{},"jsonrpc":"2.0","id":7}. The TypeScript SDK writes the id last.
type outline struct {
	text              []byte
	depth             int
	inString, escaped bool
}

func (o *outline) add(piece []byte) {
	for _, c := range piece {
		outer := o.depth <= 1
		switch {
		case o.escaped:
			o.escaped = false
		case o.inString:
			o.escaped, o.inString = c == '\\', c != '"'
		case c == '"':
			o.inString = true
		case c == '{' || c == '[':
			o.depth++
		case c == '}' || c == ']':
			o.depth--
			outer = o.depth <= 1
		}
		if outer && len(o.text) < maxOutline {
			o.text = append(o.text, c)
		}
	}
}
