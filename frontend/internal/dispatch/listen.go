package dispatch

import (
	"context"
	"net/http"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/listen"
	"github.com/mcpfront/mcpfront/frontend/internal/observe"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// maxListenID bounds the id of a listen request, which stays in memory with its listener.
const maxListenID = 1024

// Listen serves subscriptions/listen until the client or the frontend ends it, and
// returns the error to answer with, if any. Only its opening is recorded, as the rest may take days.
//
// A listener waits here with few and small frames below it. With about 1.6 KiB of
// ours the runtime no longer halves its stack, which costs 8 KiB for each listener.
func (d *Dispatcher) Listen(ctx context.Context, c *call.Call, out *call.Outlet) (failure *wire.Error) {
	var record observe.Record
	defer call.Recover(ctx, d.options.Logger, func(cause *wire.Error) { failure = record.End(c, call.Outcome{Err: cause}).Err })
	ctx, record = d.options.Observer.Begin(ctx, c)
	ctx, done := d.options.Cancels.TrackListener(ctx, c)
	defer done()
	watch, refusal := d.openWatch(ctx, c, out.Stream)
	if record.End(c, call.Outcome{Err: refusal}); refusal != nil {
		return refusal
	}
	defer watch.Close()
	// From now on the limits on listeners bound its memory, and max_bytes_in_flight does not.
	c.Params = wire.Params{}
	out.Hold.Release()
	for {
		select {
		case <-watch.Wake():
			if watch.Deliver() != nil {
				return wire.ErrCancelled
			}
		case <-watch.Done():
			return endWatch(c, watch, out.Stream)
		}
	}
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

func endWatch(c *call.Call, watch *listen.Watch, stream wire.Stream) *wire.Error {
	cause := watch.Ended()
	// On stdio no stream closes to say it.
	if cause == nil || watch.Deliver() != nil || !c.OverHTTP() && stream.Send(wire.Cancellation(c.ID, cause.Error())) != nil {
		return wire.ErrCancelled
	}
	return nil
}
