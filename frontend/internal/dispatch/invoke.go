package dispatch

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/frontend/internal/observe"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	// maxInstances bounds the instances that one call is offered to.
	maxInstances = 8
	// maxRuns bounds those on which a repeatable tool may have run.
	maxRuns = 3
)

var errNoInstance = status.Error(codes.Unavailable, "no instance is healthy")

// attempt is how a call ended on one instance: with the reply that is its outcome, or with an error.
type attempt struct {
	reply instances.Reply
	err   error
	// sent says that the instance may have run the call before err.
	sent bool
}

// invoke takes a request to its backend, and returns the reply that is its outcome.
func (d *Dispatcher) invoke(ctx context.Context, c *call.Call, t *Target, request proto.Message, out *call.Outlet) (instances.Reply, *wire.Error) {
	if request == nil {
		return instances.Reply{Completion: &pb.CompleteResponse{}}, nil
	}
	reply, failure := d.offer(ctx, c, t, request, out)
	if reply.TokenRefused {
		return d.afterRefusedToken(ctx, c, t, request, reply, out)
	}
	return reply, failure
}

// offer takes a request to an instance. It tries another one only if the call did not run, or may run twice.
func (d *Dispatcher) offer(ctx context.Context, c *call.Call, t *Target, request proto.Message, out *call.Outlet) (instances.Reply, *wire.Error) {
	to := client{c, out, t.isQuiet()}
	entry, backend := t.Entry, t.snapshot.Routes[t.Entry.Backend].Backend
	if limit := d.options.MaxCallsPerBackend; !backend.Begin(limit) {
		return instances.Reply{}, wire.Problem("backend_busy",
			"backend %q has %d calls in flight, which is the limit (max_calls_per_backend); the call did not run", entry.Backend, limit)
	}
	defer backend.End()

	ctx = observe.Outgoing(ctx)
	deadline := time.Now().Add(cmp.Or(entry.Limit, d.options.CallTimeout))
	if _, holder := contract.SplitState(t.state); holder != "" {
		// If the holder has gone, any instance can tell the client what has become of its call.
		if held := d.tryHolder(ctx, entry.Backend, holder, deadline, request, to); held.err == nil {
			return held.reply, nil
		} else if held.sent {
			return instances.Reply{}, d.explain(ctx, entry, deadline, held)
		}
	}
	var tried []*instances.Instance
	last, runs := attempt{err: errNoInstance}, 0
	for len(tried) < maxInstances && runs < maxRuns && ctx.Err() == nil {
		instance := d.pick(c, t, tried)
		if instance == nil {
			break
		}
		if !instance.Reach(ctx, deadline) {
			if instance.Release(); time.Now().After(deadline) {
				break
			}
			continue
		}
		if last = try(ctx, instance, deadline, request, to); last.err == nil {
			return last.reply, nil
		}
		code := status.Code(last.err)
		if last.sent && code != codes.Unauthenticated {
			runs++
		}
		if !isLost(code) || time.Now().After(deadline) || runs > 0 && !entry.Repeatable && c.Method != wire.Complete && c.Method != wire.ListResources {
			break
		}
		tried = append(tried, instance)
	}
	last.sent = runs > 0
	return instances.Reply{}, d.explain(ctx, entry, deadline, last)
}

// isLost reports whether a status says that the instance is gone, or is not the one that was meant.
func isLost(code codes.Code) bool {
	return code == codes.Unavailable || code == codes.Unauthenticated || code == codes.Canceled
}

// pick follows the instances that came and went while the call was under way, unless its entry has changed too.
func (d *Dispatcher) pick(c *call.Call, t *Target, tried []*instances.Instance) *instances.Instance {
	snapshot, entry := t.snapshot, t.Entry
	if now := d.options.Live.Current(); now != snapshot {
		if found := now.Catalog.View("").Find(entry.Kind, entry.Key); found != nil && found.Equal(entry) && len(found.Digests) > 0 {
			snapshot, entry = now, found
		}
	}
	if entry.CallerAffinity {
		return snapshot.Routes[entry.Backend].PickFor(c.Identity(), entry.Digests, tried)
	}
	return snapshot.Routes[entry.Backend].Pick(entry.Digests, tried)
}

// tryHolder runs a call on the instance that asked for this round, which may be inside another replica.
func (d *Dispatcher) tryHolder(ctx context.Context, backend, id string, deadline time.Time, request proto.Message, to client) attempt {
	if instance := d.options.Live.Current().Routes[backend].Find(id); instance != nil {
		return try(ctx, instance, deadline, request, to)
	} else if d.options.Handoff == nil {
		return attempt{err: errNoInstance}
	}
	round, err := d.options.Handoff.Open(ctx, backend, id, deadline, request)
	if err != nil {
		return attempt{err: err}
	}
	defer round.Close()
	return to.receive(round.Next)
}

// try runs a call on one instance, relays its events, and releases the instance.
func try(ctx context.Context, instance *instances.Instance, deadline time.Time, request proto.Message, to client) attempt {
	defer instance.Release()
	stream, err := instance.Open(ctx, deadline, request)
	if err != nil {
		return attempt{err: err}
	}
	defer stream.Close()
	return to.receive(stream.Next)
}

// client is where a call's events go.
type client struct {
	call *call.Call
	out  *call.Outlet
	// quiet lets only the figures of its progress through.
	quiet bool
}

// receive relays a call's events until its outcome comes.
func (to client) receive(next func() (instances.Reply, error)) attempt {
	for tokenRefused := false; ; {
		reply, err := next()
		if err != nil {
			return attempt{err: err, sent: true}
		}
		if refusal := reply.Event.GetRefusal(); refusal.GetKind() == pb.RefusalKind_REFUSAL_KIND_UNAVAILABLE {
			return attempt{err: status.Error(codes.Unavailable, refusal.GetMessage())}
		}
		if !reply.IsOutcome() {
			tokenRefused = tokenRefused || reply.Event.GetTokenRefused() != nil
			to.relay(reply)
			continue
		}
		if !to.out.Hold.Arrived(reply.Bytes) {
			return attempt{err: budget.ErrNoRoom, sent: true}
		}
		reply.TokenRefused = tokenRefused
		return attempt{reply: reply}
	}
}

// relay passes progress and logs on, if they have room. A client that cannot be reached is no reason to stop: its context says that.
func (to client) relay(reply instances.Reply) {
	c, out := to.call, to.out
	defer out.Hold.ReturnSince(out.Hold.Mark())
	if !out.Hold.Arrived(reply.Bytes) {
		return
	}
	event := reply.Event
	if progress := event.GetProgress(); progress != nil {
		if to.quiet {
			progress.Message = ""
		}
		out.SendProgress(c.Params.Meta.ProgressToken, progress)
	}
	log := event.GetLog()
	wanted := !to.quiet && c.LogLevel != 0 && log.GetLevel() >= c.LogLevel && log.GetLevel() <= pb.LogLevel_LOG_LEVEL_EMERGENCY
	if wanted && wire.MendJSON(log.GetData()) {
		_ = out.Stream.Send(wire.Log{Event: log})
	}
}
