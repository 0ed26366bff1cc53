package rpc

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/stack"
)

// linger is how long a request's stream may go on after its answer. One that ends leaves its connection for the next request.
const linger = time.Second

// Request is a request to the server.
type Request struct {
	Method string
	// Params may be of any type that has a JSON form.
	Params any
	// From is the request's sender over HTTP. If it is zero, [Options.Sender] is.
	From Sender
	// Repeatable lets the request be sent again if its HTTP connection turns out to be closed.
	Repeatable bool
	// Budget, if set, is where a large answer takes room.
	Budget *budget.Budget
	// Heard, if set, gets the requests and notifications on the request's own stream. It must not block.
	Heard func(Message)
	// Ended, if set, is called once, before any later message of the server is heard. It must not block.
	// answered says that the server is done with the request.
	Ended func(answered bool)
}

// Pending is a request in flight. It must be closed.
type Pending struct {
	conn       *Conn
	id, method string
	from       Sender
	repeatable bool
	heard      func(Message)
	ended      func(answered bool)
	// hold has the room of a large answer.
	hold budget.Hold
	// stream is the context of the request's own HTTP requests.
	stream     context.Context
	stopStream context.CancelFunc

	finished atomic.Bool
	// result and err are set before done is closed.
	done   chan struct{}
	result jsontext.Value
	err    error
}

// Start sends a request in the background.
func (c *Conn) Start(request Request) *Pending {
	p := &Pending{
		conn: c, id: strconv.FormatInt(c.lastID.Add(1), 10), method: request.Method, from: request.From,
		repeatable: request.Repeatable, heard: request.Heard, ended: request.Ended,
		hold: request.Budget.Hold(), done: make(chan struct{}),
	}
	p.stream, p.stopStream = context.WithCancel(c.life)
	if request.Budget != nil {
		c.budget.Store(request.Budget)
	}
	encoded, err := outgoing{ID: jsontext.Value(p.id), Method: request.Method, Params: request.Params}.encode()
	if err != nil {
		p.finish(nil, fmt.Errorf("encode the request: %w", err), true)
		return p
	}
	c.mu.Lock()
	open := c.life.Err() == nil
	if open {
		c.pending[p.id] = p
		c.workers.Go(func() { p.send(encoded) })
	}
	c.mu.Unlock()
	if !open {
		p.fail(fmt.Errorf("%w: %w", ErrNotSent, c.Err()))
	}
	return p
}

// Call sends a request, and waits for its result.
func (c *Conn) Call(ctx context.Context, request Request) (jsontext.Value, error) {
	p := c.Start(request)
	defer p.Close()
	select {
	case <-p.done:
		return p.result, p.err
	case <-ctx.Done():
		return nil, fmt.Errorf("%w: %w", ErrLost, ctx.Err())
	}
}

func (p *Pending) send(encoded []byte) {
	stack.Grow()
	defer p.stopStream()
	// When the connection ends, its own cause is the better one.
	if err := p.conn.transport.send(p.stream, encoded, p, p.from); err != nil && p.conn.life.Err() == nil {
		p.fail(err)
	}
}

// Done is closed when the request has its answer, or has failed.
func (p *Pending) Done() <-chan struct{} { return p.done }

// Result is for after Done. The error is an [*Error] or a [*StatusError] of the server, a [TooLargeError],
// [budget.ErrNoRoom], or wraps [ErrNotSent] or [ErrLost].
func (p *Pending) Result() (jsontext.Value, error) { return p.result, p.err }

// MoveRoom hands the room of the result to another hold.
func (p *Pending) MoveRoom(to *budget.Hold) {
	if to.Budget() == p.hold.Budget() {
		p.hold.MoveTo(to)
	}
}

// Ended reports whether Done is closed. p may be nil.
func (p *Pending) Ended() bool {
	if p == nil {
		return false
	}
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Close cancels the request if it is still in flight, and gives back the room of its result. p may be nil.
func (p *Pending) Close() {
	if p != nil {
		p.abandon(context.Canceled)
		p.hold.Release()
	}
}

func (p *Pending) is(id jsontext.Value) bool { return strings.Trim(string(id), `"`) == p.id }

func (p *Pending) answer(m Message) {
	if m.Error != nil {
		p.finish(nil, m.Error, true)
	} else {
		p.finish(m.Result, nil, true)
	}
}

func (p *Pending) fail(err error) { p.finish(nil, err, DidNotRun(err)) }

// abandon fails a request on which the server may still be working, and tells the server.
func (p *Pending) abandon(cause error) {
	if !p.finish(nil, cause, false) || p.method == "initialize" {
		return
	}
	// Over the HTTP of 2026-07-28, closing the stream has said it.
	if _, hasStream := p.conn.transport.(*streamable); !hasStream || !p.conn.modern() {
		p.conn.sendLater(outgoing{Method: "notifications/cancelled", Params: Cancellation{jsontext.Value(p.id)}}, p.from)
	}
}

// Cancellation is the params of notifications/cancelled.
type Cancellation struct {
	RequestID jsontext.Value `json:"requestId"`
}

// finish reports whether this is the request's outcome, which the first one is.
func (p *Pending) finish(result jsontext.Value, err error, answered bool) bool {
	if p.finished.Swap(true) {
		return false
	}
	p.conn.mu.Lock()
	delete(p.conn.pending, p.id)
	p.conn.mu.Unlock()
	if p.ended != nil {
		p.ended(answered)
	}
	p.result, p.err = result, err
	close(p.done)
	if answered && p.stream.Err() == nil {
		time.AfterFunc(linger, p.stopStream)
	} else {
		p.stopStream()
	}
	return true
}
