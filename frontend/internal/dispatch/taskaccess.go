package dispatch

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/policy"
	"github.com/mcpfront/mcpfront/frontend/internal/task"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/budget"
)

// This file reads a task for a request, and decides whether that request may have it.

// recordPoll is how often a request looks for a record that Redis has lost, or cannot give just now.
const recordPoll = 100 * time.Millisecond

var (
	errNoTask   = &wire.Error{Code: wire.CodeInvalidParams, Reason: wire.ReasonNotFound, Message: "there is no such task"}
	errTaskLost = &wire.Error{Code: wire.CodeInvalidParams, Reason: "task_lost", Message: "the task is no longer on record: a restart has lost it, " +
		"or it has made room for the caller's later tasks (max_tasks_per_caller); its outcome is unknown"}
	errTasksDown = wire.Unavailable("redis_down", "the task cannot be read or changed while Redis is down or full; it goes on, so try again")
)

// enterTask counts a request against max_calls_per_caller, and opens its task.
func (d *Dispatcher) enterTask(ctx context.Context, c *call.Call, t *Target, id string, out *call.Outlet) *wire.Error {
	if refusal := d.options.Callers.Enter(&out.Place, c.Identity()); refusal != nil {
		return refusal
	}
	return d.openTask(ctx, c, t, id, d.recordPatience(), out)
}

// openTask sets t to the task with this id and its tool, if the sender owns the task and could still make its call.
func (d *Dispatcher) openTask(ctx context.Context, c *call.Call, t *Target, id string, patience time.Duration, out *call.Outlet) *wire.Error {
	if err := d.options.Tasks.Check(id, c.Caller.Key); errors.Is(err, task.ErrExpired) {
		return &wire.Error{Code: wire.CodeInvalidParams, Reason: "task_expired", Message: "the task has expired, and its result is gone (task_ttl)"}
	} else if err != nil {
		return errNoTask
	}
	return d.readTask(ctx, c, t, id, patience, out)
}

// readTask is openTask for an id that the sender is known to own.
func (d *Dispatcher) readTask(ctx context.Context, c *call.Call, t *Target, id string, patience time.Duration, out *call.Outlet) *wire.Error {
	r, failure := d.withRecord(ctx, patience, func() (*task.Record, error) { return d.options.Tasks.Load(ctx, id) })
	if failure != nil {
		return failure
	}
	if *t, failure = d.taskTarget(c.Sender, r); failure != nil {
		return failure
	}
	t.task = r
	if t.policies = openCase(c, t); t.policies == nil {
		return nil
	}
	if failure := d.loadParts(ctx, t, out, task.Request); failure != nil {
		return failure
	}
	t.policies.Schema = t.Entry.Described()
	if t.policies.Require(t.task.Request().GetArguments()) != nil {
		refused := t.policies.Decisions[len(t.policies.Decisions)-1]
		return &wire.Error{Code: http.StatusForbidden, Reason: "policy_" + string(policy.Refused), Message: "the policy " + wire.Quote(refused.Policy) + " no longer allows this task's call"}
	}
	return nil
}

// taskTarget finds a task's tool, and refuses a sender who may no longer call it through its endpoint.
func (d *Dispatcher) taskTarget(from call.Sender, r *task.Record) (Target, *wire.Error) {
	now := d.options.Live.Current()
	t := Target{snapshot: now, view: now.Catalog.View(from.Endpoint.View), Entry: now.Catalog.Declared(r.Backend, r.Tool, r.Name)}
	switch {
	case t.Entry != nil && t.view.Find(catalog.Tool, t.Entry.Key) == t.Entry:
		t.scopes = t.Entry.Scopes
	case t.Entry != nil || from.Endpoint.View != r.View:
		return Target{}, errNoTask
	case r.Policed:
		return Target{}, wire.Unavailable("backend_unavailable", "backend %q is away, and the policies of its tool must judge this request; try again", r.Backend)
	default:
		// A result must not go with its backend.
		t.Entry, t.scopes = &catalog.Entry{Offer: &catalog.Offer{Kind: catalog.Tool, Key: r.Name, Declared: r.Tool}, Backend: r.Backend}, r.Scopes
	}
	if !from.Caller.May(t.scopes) {
		return t, now.Door.Forbidden(from.Caller, from.Authority, from.Endpoint, t.scopes)
	}
	return t, nil
}

// recordPatience is how long a request waits for a record. An instance that has failed to report tries again after a second or so.
func (d *Dispatcher) recordPatience() time.Duration { return max(d.options.Tasks.Lease, 4*time.Second) }

// withRecord tries an operation on a record until patience is over. Clients give a task up at the
// first error, and the instance of a running one needs a moment to record it again after a loss.
func (d *Dispatcher) withRecord(ctx context.Context, patience time.Duration, try func() (*task.Record, error)) (*task.Record, *wire.Error) {
	for end := time.Now().Add(patience); ; {
		r, err := try()
		if err == nil {
			return r, nil
		} else if errors.Is(err, task.ErrFull) {
			return nil, wire.Unavailable(wire.ReasonNoRoom, "%v", err)
		}
		if time.Now().Before(end) {
			select {
			case <-time.After(recordPoll):
				continue
			case <-ctx.Done():
			case <-d.options.Draining:
				return nil, errTasksDown
			}
		}
		switch {
		case ctx.Err() != nil:
			return nil, wire.ErrCancelled
		case errors.Is(err, task.ErrMissing) && patience > 0:
			return nil, errTaskLost
		}
		d.options.Logger.DebugContext(ctx, "cannot read a task", "error", err)
		return nil, errTasksDown
	}
}

// changeTask edits t's task, once there is room for the parts that the edit needs.
func (d *Dispatcher) changeTask(ctx context.Context, t *Target, out *call.Outlet, edit func(*task.Record), parts ...task.Part) *wire.Error {
	size := 0
	for _, name := range parts {
		size += t.task.Sizes[name]
	}
	if out.Hold.Take(ctx, budget.Result, size) != nil {
		return wire.NoRoom()
	}
	r, failure := d.withRecord(ctx, d.recordPatience(), func() (*task.Record, error) { return d.options.Tasks.Change(ctx, t.task.ID, edit, parts...) })
	if failure == nil {
		t.task = r
	}
	return failure
}

// loadParts reads t's task again.
func (d *Dispatcher) loadParts(ctx context.Context, t *Target, out *call.Outlet, parts ...task.Part) *wire.Error {
	return d.changeTask(ctx, t, out, func(*task.Record) {}, parts...)
}

// catchUp offers a run to a task that waits for one, and loads what a client is to see of t's task.
func (d *Dispatcher) catchUp(ctx context.Context, c *call.Call, t *Target, out *call.Outlet) *wire.Error {
	if t.task.Phase == task.Waiting {
		t.snapshot = d.options.Live.Current()
		t.hindrance = d.resume(ctx, c.Sender, t, t.task)
	} else if r := t.task; r.Sizes[task.Questions]+r.Sizes[task.Outcome] == 0 {
		return nil
	}
	return d.loadParts(ctx, t, out, task.Questions, task.Outcome)
}
