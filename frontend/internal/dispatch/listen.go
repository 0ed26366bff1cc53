package dispatch

import (
	"context"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/listen"
	"github.com/mcpfront/mcpfront/frontend/internal/observe"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// maxListenID bounds the id of a listen request, which stays in memory with its listener.
const maxListenID = 1024

// Listener is a subscriptions/listen that has been acknowledged. It keeps little of its request, since it may last for days.
type Listener struct {
	*listen.Watch
	// ID is that of the request.
	ID jsontext.Value

	stream   wire.Stream
	overHTTP bool
	untrack  func()
}

// Listen opens a listener, which ends with ctx and must be closed. Only its opening is recorded.
func (d *Dispatcher) Listen(ctx context.Context, c *call.Call, out *call.Outlet) (l *Listener, failure *wire.Error) {
	var record observe.Record
	defer call.Recover(ctx, d.options.Logger, func(cause *wire.Error) { failure = record.End(c, call.Outcome{Err: cause}).Err })
	_, record = d.options.Observer.Begin(ctx, c)
	ctx, untrack := d.options.Cancels.TrackListener(ctx, c)
	defer func() {
		if l == nil {
			untrack()
		}
	}()
	watch, refusal := d.openWatch(ctx, c, out.Stream)
	if record.End(c, call.Outcome{Err: refusal}); refusal != nil {
		return nil, refusal
	}
	// From now on the limits on listeners bound its memory, and max_bytes_in_flight does not.
	c.Params = wire.Params{}
	out.Hold.Release()
	return &Listener{Watch: watch, ID: c.ID, stream: out.Stream, overHTTP: c.OverHTTP(), untrack: untrack}, nil
}

// Wait returns when there may be something for [Listener.Step] to do.
func (l *Listener) Wait() {
	select {
	case <-l.Wake():
	case <-l.Done():
	}
}

// Step delivers the changes that are waiting. Once the listener is over, it reports
// that, and whether the client still waits for the request's result.
func (l *Listener) Step() (over, answer bool) {
	select {
	case <-l.Done():
	default:
		return l.Deliver() != nil, false
	}
	cause := l.Ended()
	// On stdio no stream closes to say it.
	return true, cause != nil && l.Deliver() == nil && (l.overHTTP || l.stream.Send(wire.Cancellation(l.ID, cause.Error())) == nil)
}

// Close frees the listener's place.
func (l *Listener) Close() {
	l.Watch.Close()
	l.untrack()
}

// openWatch acknowledges the listener.
func (d *Dispatcher) openWatch(ctx context.Context, c *call.Call, stream wire.Stream) (*listen.Watch, *wire.Error) {
	if c.BadParams != nil {
		return nil, c.BadParams
	}
	if len(c.ID) > maxListenID {
		return nil, wire.InvalidRequest(http.StatusBadRequest, "malformed", "the id of a listen request may have at most %d bytes", maxListenID)
	}
	asked, refusal := wire.ParseFilter(c.Params.Notifications, d.options.Listens.MaxURIs)
	if refusal != nil {
		return nil, refusal
	}
	if len(asked.TaskIDs) > 0 && !hasTasks(c) {
		return nil, wire.NeedsTasks()
	}
	accepted := d.options.Listens.Accept(c.Sender, asked)
	watch, refusal := d.options.Listens.Open(ctx, c.Sender, stream)
	if refusal != nil {
		return nil, refusal
	}
	if accepted.TaskIDs = d.acceptTasks(ctx, c, asked.TaskIDs); len(accepted.TaskIDs) > 0 {
		watch.FollowTasks(accepted.TaskIDs, func(id string) bool { return d.notifyOfTask(ctx, c, id, stream) })
	}
	if refusal := watch.Acknowledge(c.ID, accepted); refusal != nil {
		watch.Close()
		return nil, refusal
	}
	return watch, nil
}
