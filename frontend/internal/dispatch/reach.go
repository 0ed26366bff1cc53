package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/frontend/internal/observe"
	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	// maxInstances bounds the instances that one call is offered to.
	maxInstances = 8
	// maxRuns bounds those on which a repeatable tool may have run.
	maxRuns = 3
)

// outcome is how one attempt on one instance ended: with a result, a refusal or an error.
type outcome struct {
	result  wire.Result
	refusal *wire.Error
	err     error
	// sent says that the instance may have run the call before err.
	sent bool
}

type attempt func(context.Context, pb.BackendServiceClient, *pb.Call) outcome

// reach takes a request for r.Entry to an instance, within the limits.
func (d *Dispatcher) reach(ctx context.Context, r *request.Request, try attempt) (wire.Result, *wire.Error) {
	call, refusal := d.newCall(r)
	if refusal == nil {
		refusal = d.Limiter.Allow(ctx, *d.Rates.Load(), r)
	}
	if refusal != nil {
		return wire.Result{}, refusal
	}
	backend := r.Entry.Backend
	if !backend.Begin(d.MaxCalls) {
		return fail(r, "backend_busy", "backend %q has %d calls in flight, which is the limit (max_calls_per_backend); the call did not run", backend.Name, d.MaxCalls)
	}
	defer backend.End()

	limit := cmp.Or(r.Entry.Limit, d.CallTimeout)
	deadline := time.Now().Add(limit)
	limited, cancel := context.WithDeadline(observe.Outgoing(ctx), deadline)
	defer cancel()
	last := d.attempts(limited, r, call, try)
	switch {
	case last.err == nil:
		return last.result, last.refusal
	case ctx.Err() != nil:
		return wire.Result{}, wire.ErrCancelled
	// The instance has the same deadline, and its clock may be the first to strike.
	case time.Until(deadline) < time.Millisecond || status.Code(last.err) == codes.DeadlineExceeded:
		return fail(r, "backend_timeout", "backend %q did not answer within %s (call_timeout); %s", backend.Name, limit, last.fate())
	}
	return d.explain(ctx, r, last)
}

var errNoInstance = status.Error(codes.Unavailable, "no instance is healthy")

// attempts tries another instance only if the call did not run, or may run twice.
func (d *Dispatcher) attempts(ctx context.Context, r *request.Request, call *pb.Call, try attempt) outcome {
	var tried []*instances.Instance
	last, runs := outcome{err: errNoInstance}, 0
	for len(tried) < maxInstances && runs < maxRuns && ctx.Err() == nil {
		instance := instances.Pick(r.Entry.Pools, tried)
		if instance == nil {
			instance = d.pickSuccessor(r.Entry, tried)
		}
		if instance == nil {
			break
		}
		last = try(ctx, instance.Client, call)
		instance.Release()
		code := status.Code(last.err)
		if last.sent && code != codes.Unauthenticated {
			runs++
		}
		lost := code == codes.Unavailable || code == codes.Unauthenticated || code == codes.Canceled
		if !lost || runs > 0 && !r.Entry.Repeatable {
			break
		}
		tried = append(tried, instance)
	}
	last.sent = runs > 0
	return last
}

// pickSuccessor looks among the instances that took an unchanged entry over while the call was under way.
func (d *Dispatcher) pickSuccessor(entry *catalog.Entry, tried []*instances.Instance) *instances.Instance {
	if now := d.Registry.Catalog().View("").Find(entry.Kind, entry.Key); now != nil && now.Offer == entry.Offer {
		return instances.Pick(now.Pools, tried)
	}
	return nil
}

func (o outcome) fate() string {
	if o.sent {
		return "the outcome of the call is unknown"
	}
	return "the call did not run"
}

// explain words a failed call for the client, who never sees the cause's own text.
func (d *Dispatcher) explain(ctx context.Context, r *request.Request, last outcome) (wire.Result, *wire.Error) {
	backend := r.Entry.Backend.Name
	switch status.Code(last.err) {
	case codes.Unavailable, codes.Unauthenticated, codes.Canceled:
		d.Logger.DebugContext(ctx, "backend unavailable", "backend", backend, "error", last.err)
		return fail(r, "backend_unavailable", "backend %q is unavailable; %s", backend, last.fate())
	case codes.ResourceExhausted:
		d.Logger.WarnContext(ctx, "backend call exhausted a resource", "backend", backend, "error", last.err)
		return fail(r, "too_large", "backend %q is overloaded, or a message was over the limit of %d bytes (max_message_bytes); %s", backend, d.MaxMessageBytes, last.fate())
	default:
		reference := contract.NewReference()
		d.Logger.ErrorContext(ctx, "backend call failed", "backend", backend, "name", r.Entry.Key, "reference", reference, "error", last.err)
		return wire.Result{}, broken(r, reference)
	}
}

func broken(r *request.Request, reference string) *wire.Error {
	err := wire.Internal("internal error in backend %q; its log or the frontend's has the cause, under the reference %.64s", r.Entry.Backend.Name, reference)
	err.Detail = "reference " + reference
	return err
}

// fail reports a backend's trouble: for a tool in a result, which the model reads.
func fail(r *request.Request, problem, format string, args ...any) (wire.Result, *wire.Error) {
	r.Problem = problem
	if r.Method == wire.CallTool {
		return wire.ToolError(fmt.Sprintf(format, args...)), nil
	}
	return wire.Result{}, wire.Internal(format, args...)
}
