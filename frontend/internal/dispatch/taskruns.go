package dispatch

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/observe"
	"github.com/mcpfront/mcpfront/frontend/internal/task"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// This file offers a task's runs to instances: the first as part of its call, and the later ones by itself.

// hasTasks reports whether a client speaks the tasks extension, which only 2026-07-28 has.
func hasTasks(c *call.Call) bool {
	return c.Version == wire.Version && wire.ParseCapabilities(c.Capabilities()).HasTasks()
}

// offerTask lets an admitted call become a task. It stores nothing, since the call may end as a plain one.
func (d *Dispatcher) offerTask(ctx context.Context, c *call.Call, t *Target, request *pb.CallToolRequest) {
	entry, voucher := t.Entry, t.voucher()
	origin := task.Origin{
		Owner:   task.Owner{Issuer: c.Caller.Issuer, Subject: c.Caller.Subject, Client: c.Caller.Client, Address: c.Address, Scopes: c.Caller.Scopes},
		Backend: entry.Backend, Tool: entry.Declared, Name: entry.Key, Via: c.Via, Repeatable: entry.Repeatable,
		View: c.Endpoint.View, Scopes: t.scopes, Policed: t.policies != nil, Trace: observe.Traceparent(ctx),
		// Any header of the client may be a credential.
		NeedsOwner: slices.ContainsFunc(request.GetCall().GetHeaders(), func(line *pb.Header) bool { return line.GetOrigin() == pb.HeaderOrigin_HEADER_ORIGIN_UNSPECIFIED }),
	}
	if voucher != nil {
		origin.Owner.Claims = c.Caller.Claims
		origin.NeedsOwner = origin.NeedsOwner || voucher.Tokens != nil && voucher.Tokens.PerCaller()
	}
	t.task = d.options.Tasks.Draft(origin)
	request.Task, request.Call.WantsProgress = d.options.Tasks.RunOf(t.task), true
}

// Answers implements [task.Fleet].
func (d *Dispatcher) Answers(backend, id string) bool {
	instance := d.options.Live.Current().Routes[backend].Find(id)
	if instance == nil {
		return false
	}
	defer instance.Release()
	return instance.Answers()
}

// TaskBackends implements [task.Fleet].
func (d *Dispatcher) TaskBackends() []string { return d.options.Live.Catalog().TaskBackends() }

// Resume implements [task.Fleet]. The run is made in the name of the owner as it was when the task began.
func (d *Dispatcher) Resume(ctx context.Context, r *task.Record) {
	defer call.Recover(ctx, d.options.Logger, nil)
	owner := call.Sender{Caller: r.Owner.Caller(), Address: r.Owner.Address, Header: http.Header{}}
	owner.Endpoint.View = r.View
	if t, refusal := d.taskTarget(owner, r); refusal == nil {
		_ = d.resume(ctx, owner, &t, r) // The next sweep tries again, and so does the owner's next request.
	}
}

// resume offers the next run of a task that is waiting. If no instance takes it, the task goes on waiting.
// It returns an error only if the run's credentials cannot be had.
func (d *Dispatcher) resume(ctx context.Context, owner call.Sender, t *Target, waiting *task.Record) *wire.Error {
	if !waiting.IsDue() || !t.hasInstance() {
		return nil
	}
	// The offer must end well within its lease, also if the owner's request does not last.
	entry := *t.Entry
	entry.Limit = d.options.Tasks.Lease / 2
	ctx, cancel := context.WithTimeout(observe.InTrace(context.WithoutCancel(ctx), waiting.Trace), d.options.CallTimeout)
	defer cancel()
	c := &call.Call{Sender: owner, Message: &wire.Message{Method: wire.CallTool}, Started: time.Now()}
	target := &Target{Entry: &entry, snapshot: t.snapshot}
	about, _ := describeCall(c, target) // It refuses only malformed answers, and this call has none.
	if failure := vouchFor(ctx, c, target, about); failure != nil {
		return failure
	}
	var offered bool
	r, err := d.options.Tasks.Change(ctx, waiting.ID, func(r *task.Record) { offered = r.Offer() }, task.Request, task.Checkpoint)
	if err != nil || !offered {
		return nil //nolint:nilerr // The task stays as it is.
	}
	request := r.Request()
	request.Task = d.options.Tasks.RunOf(r)
	if id := t.preferredInstance(waiting, request.GetCall().GetState()); id != "" {
		target.state = contract.HoldState(nil, id)
	}
	request.Call.Caller, request.Call.Headers, request.Call.WantsProgress = about.GetCaller(), about.GetHeaders(), true

	out := call.NewOutlet(nil, d.options.Budget)
	defer out.Close()
	switch reply, failure := d.offer(ctx, c, target, request, out); {
	case reply.Event.GetTaskStarted() != nil:
	case failure != nil:
		d.options.Logger.DebugContext(ctx, "no instance has taken a task's run", "backend", entry.Backend, "name", entry.Key, "error", failure.Message)
		// An instance begins a run only once it has taken it, so the run can be offered again whatever its tool is.
		_, _ = d.options.Tasks.Change(ctx, r.ID, func(now *task.Record) { now.Withdraw(r.Run) }) // If this fails, a sweep does it.
	default:
		failure = wire.Internal("backend %q did not go on with the task; the outcome of the task is unknown", entry.Backend)
		_, _ = d.options.Tasks.Change(ctx, r.ID, func(now *task.Record) { now.Fail(failure) })
	}
	return nil
}

// preferredInstance returns the id of the instance to which a run is offered first, or is empty.
func (t *Target) preferredInstance(waiting *task.Record, state []byte) string {
	switch _, held := contract.SplitState(state); {
	// One that has asked for this round may be inside another replica. Looking for it there takes a whole offer's time, so only the first offer does.
	case held != "" && (waiting.Holder != "" || t.canRunOn(held)):
		return held
	// The instance that asked keeps its questions in case Redis loses them. Getting the answers tells it to forget them.
	case waiting.Rounds > 0 && t.canRunOn(waiting.Holder):
		return waiting.Holder
	}
	return ""
}

// canRunOn reports whether an instance gets calls, and has the target's tool.
func (t *Target) canRunOn(id string) bool {
	route := t.snapshot.Routes[t.Entry.Backend]
	instance := route.Find(id)
	if instance == nil {
		return false
	}
	defer instance.Release()
	return slices.ContainsFunc(t.Entry.Digests, func(digest string) bool { return slices.Contains(route.ByDigest[digest], instance) })
}

// hasInstance reports whether some instance could take a run of the target's tool.
func (t *Target) hasInstance() bool {
	if t.Entry.Task == 0 || len(t.Entry.Digests) == 0 {
		return false
	}
	instance := t.snapshot.Routes[t.Entry.Backend].Pick(t.Entry.Digests, nil)
	if instance != nil {
		instance.Release()
	}
	return instance != nil
}
