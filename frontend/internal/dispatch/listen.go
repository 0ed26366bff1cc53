package dispatch

import (
	"cmp"
	"context"

	"github.com/mcpfront/mcpfront/frontend/internal/listen"
	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// listen serves subscriptions/listen until the client or the frontend ends it.
func (d *Dispatcher) listen(ctx context.Context, r *request.Request) (wire.Result, *wire.Error) {
	ctx, done := d.Cancels.Track(ctx, r, "")
	defer done()
	watch, refusal := d.openWatch(ctx, r)
	if refusal != nil {
		return wire.Result{}, refusal
	}
	defer watch.Close()
	for {
		select {
		case <-watch.Wake():
			if watch.Deliver() != nil {
				return wire.Result{}, wire.ErrCancelled
			}
		case <-watch.Done():
			return endWatch(r, watch)
		}
	}
}

// openWatch acknowledges the listener. Only this much is traced and timed, as the rest may take days.
func (d *Dispatcher) openWatch(ctx context.Context, r *request.Request) (watch *listen.Watch, refusal *wire.Error) {
	traced := d.Observer.Begin(ctx, r)
	defer func() { d.Observer.End(traced, r, wire.Result{}, refusal) }()
	if r.BadParams != nil || r.Params.Notifications == nil {
		return nil, cmp.Or(r.BadParams, wire.Malformed(`params needs the object "notifications"`))
	}
	accepted, refusal := d.Listens.Accept(r, *r.Params.Notifications)
	if refusal != nil {
		return nil, refusal
	}
	if watch, refusal = d.Listens.Open(ctx, r); refusal != nil {
		return nil, refusal
	}
	watch.Subscription = r.ID
	if watch.Want(accepted) != nil || r.Stream.Send(wire.Acknowledged{Subscription: r.ID, Accepted: accepted}) != nil {
		watch.Close()
		return nil, wire.ErrCancelled
	}
	return watch, nil
}

func endWatch(r *request.Request, watch *listen.Watch) (wire.Result, *wire.Error) {
	cause := watch.Ended()
	if cause == nil || watch.Deliver() != nil {
		return wire.Result{}, wire.ErrCancelled
	}
	// On stdio no stream closes to say it.
	if r.HTTP == nil && r.Stream.Send(wire.Cancellation(r.ID, cause.Error())) != nil {
		return wire.Result{}, wire.ErrCancelled
	}
	return wire.ListenResult(r.ID), nil
}
