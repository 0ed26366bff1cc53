package dispatch

import (
	"cmp"
	"context"
	"errors"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/contract"
)

// explain words a call that no instance answered. The client never sees the cause's own text.
func (d *Dispatcher) explain(ctx context.Context, entry *catalog.Entry, deadline time.Time, last attempt) *wire.Error {
	backend, code, fate := entry.Backend, status.Code(last.err), "the call did not run"
	if last.sent {
		fate = "the outcome of the call is unknown"
	}
	switch {
	case ctx.Err() != nil:
		return wire.ErrCancelled
	case errors.Is(last.err, instances.ErrTooLarge):
		return wire.Problem("too_large", "the call ran, but its result from backend %q is over the limit of %d bytes (max_message_bytes)",
			backend, d.options.MaxMessageBytes)
	case errors.Is(last.err, budget.ErrNoRoom) && (entry.Repeatable || entry.Kind != catalog.Tool):
		return wire.NoRoom()
	case errors.Is(last.err, budget.ErrNoRoom):
		// A 503 would have the client run the tool a second time.
		return wire.Problem(wire.ReasonNoRoom, "the call ran, but its result was dropped: %v", budget.ErrNoRoom)
	// The instance has the same deadline, and its clock may be the first to strike.
	case time.Until(deadline) < time.Millisecond || code == codes.DeadlineExceeded:
		return wire.Problem("backend_timeout", "backend %q did not answer within %s (call_timeout); %s",
			backend, cmp.Or(entry.Limit, d.options.CallTimeout), fate)
	case isLost(code):
		d.options.Logger.DebugContext(ctx, "backend unavailable", "backend", backend, "error", last.err)
		return wire.Problem("backend_unavailable", "backend %q is unavailable; %s", backend, fate)
	case code == codes.ResourceExhausted:
		d.options.Logger.WarnContext(ctx, "backend call exhausted a resource", "backend", backend, "error", last.err)
		return wire.Problem("too_large", "backend %q is overloaded, or the request is over its limit (max_message_bytes); %s", backend, fate)
	default:
		return d.broken(ctx, entry, last.err)
	}
}

// broken logs how a backend broke the contract, and gives the client a reference to that.
func (d *Dispatcher) broken(ctx context.Context, entry *catalog.Entry, cause error) *wire.Error {
	reference := contract.NewReference()
	d.options.Logger.ErrorContext(ctx, "backend call failed", "backend", entry.Backend, "name", entry.Key, "reference", reference, "error", cause)
	return referTo(entry, reference)
}

func referTo(entry *catalog.Entry, reference string) *wire.Error {
	err := wire.Internal("internal error in backend %q; its log or the frontend's has the cause, under the reference %.64s", entry.Backend, reference)
	err.Detail = "reference " + reference
	return err
}
