package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/mcpfront/mcpfront/internal/budget"
)

// eventTap stands between a stream of events and the SDK. It holds back each event's data until
// the event is whole, and then hands on what observe returns for it.
type eventTap struct {
	io.ReadCloser
	observe    func([]byte) []byte
	limit      int
	overflow   context.CancelCauseFunc
	line, data []byte
	// ready is what the SDK has yet to read, and err what it gets after that.
	ready []byte
	err   error

	ctx      context.Context
	exchange *exchange
	room     *budget.Growing
}

func (t *eventTap) Read(buffer []byte) (int, error) {
	for len(t.ready) == 0 {
		if t.err != nil {
			return 0, t.err
		}
		t.ready = nil // An idle stream does not keep the buffer of its last event.
		t.err = t.fill(buffer)
	}
	n := copy(buffer, t.ready)
	t.ready = t.ready[n:]
	return n, nil
}

// fill reads from the server once, with buffer as its scratch space.
func (t *eventTap) fill(buffer []byte) error {
	n, err := t.ReadCloser.Read(buffer)
	for part := range bytes.Lines(buffer[:n]) {
		t.line = append(t.line, part...)
		if err := t.makeRoom(len(t.line) + len(t.data)); err != nil {
			t.overflow(err)
			return err
		}
		if part[len(part)-1] == '\n' {
			t.endLine()
		}
	}
	if errors.Is(err, io.EOF) { // Like the SDK, take a last event that lacks its blank line.
		t.endLine()
		t.endLine()
	}
	return err
}

// makeRoom lets an event grow to size. No event says how large it will be.
func (t *eventTap) makeRoom(size int) error {
	if size > t.limit {
		return tooLarge(t.limit)
	}
	return t.room.Reach(t.ctx, size)
}

func (t *eventTap) endLine() {
	line := t.line
	t.line = nil
	if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
		t.data = append(t.data, data...)
		return
	}
	if len(bytes.TrimSpace(line)) == 0 && len(t.data) > 0 {
		for data := range bytes.Lines(t.observe(t.data)) {
			t.pass("data:", data)
		}
		t.settle()
		t.data = nil
	}
	t.pass("", line)
}

// pass gives the SDK one line.
func (t *eventTap) pass(prefix string, line []byte) {
	t.ready = fmt.Appendf(t.ready, "%s%s\n", prefix, bytes.TrimRight(line, "\r\n"))
}

// settle gives back the room of an event. Only the answer stays in memory.
func (t *eventTap) settle() {
	if e := t.exchange; e != nil && e.response.Load() != nil {
		t.room.Settle(len(t.data))
	} else {
		t.room.Settle(0)
	}
}
