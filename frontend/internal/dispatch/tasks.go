package dispatch

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/frontend/internal/policy"
	"github.com/mcpfront/mcpfront/frontend/internal/task"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// This file serves a client that has the tasks extension.

// A client is asked to poll after a tenth of the task's age, within these bounds.
const (
	shortestPoll = 250 * time.Millisecond
	longestPoll  = 5 * time.Second
)

// guardFailure is the problem of a result whose guard has given no verdict.
const guardFailure = "policy_" + string(policy.Failed)

// serveTask serves tasks/get, tasks/update and tasks/cancel.
func (d *Dispatcher) serveTask(ctx context.Context, c *call.Call, t *Target, out *call.Outlet) (outcome call.Outcome) {
	switch {
	case c.Version != wire.Version:
		return call.Outcome{Err: wire.MethodNotFound(c.Method)}
	case !hasTasks(c):
		return call.Outcome{Err: wire.NeedsTasks()}
	case c.BadParams != nil:
		return call.Outcome{Err: c.BadParams}
	case c.Params.TaskID == "":
		return call.Outcome{Err: wire.Malformed(`params needs "taskId"`)}
	}
	switch outcome.Err = d.enterTask(ctx, c, t, c.Params.TaskID, out); {
	case outcome.Err != nil:
	case c.Method == wire.GetTask:
		outcome.Result, outcome.Err = d.showTask(ctx, c, t, out)
	case c.Method == wire.UpdateTask:
		outcome.Err = d.answerTask(ctx, c, t, out)
	default:
		outcome.Err = d.changeTask(ctx, t, out, (*task.Record).Cancel)
	}
	outcome.Entry = t.Entry
	return outcome
}

// answerTask gives a task the answers of a request. If they are the last that it needs, its next run is offered.
func (d *Dispatcher) answerTask(ctx context.Context, c *call.Call, t *Target, out *call.Outlet) *wire.Error {
	var answers map[string]jsontext.Value
	if failure := checkAnswers(c.Params.InputResponses); failure != nil {
		return failure
	}
	_ = json.Unmarshal(c.Params.InputResponses, &answers, jsontext.AllowDuplicateNames(true)) // They may be absent.
	fits := true
	failure := d.changeTask(ctx, t, out, func(r *task.Record) { fits = r.Answer(answers, d.options.MaxMessageBytes) }, task.Request, task.Questions)
	switch {
	case failure != nil:
		return failure
	case !fits:
		return wire.InvalidParams("the task's arguments and answers are together over the limit of %d bytes (max_message_bytes)", d.options.MaxMessageBytes)
	case t.task.Phase == task.Waiting:
		t.hindrance = d.resume(ctx, c.Sender, t, t.task)
	}
	return nil
}

// showTask returns all that tasks/get says of t's task.
func (d *Dispatcher) showTask(ctx context.Context, c *call.Call, t *Target, out *call.Outlet) (wire.Result, *wire.Error) {
	if failure := d.catchUp(ctx, c, t, out); failure != nil {
		return wire.Result{}, failure
	}
	shown := describeTask(t)
	result := wire.Result{Body: shown}
	switch r := t.task; r.Phase {
	case task.Asking:
		shown.Status, shown.Requests = "input_required", r.Questions()
	case task.Cancelled:
		shown.Status = "cancelled"
	case task.Completed, task.Failed:
		outcome := d.taskOutcome(ctx, c, t, out)
		if r.Failure != nil {
			outcome.Err = r.Failure.Error()
		}
		switch {
		case outcome.Err == wire.ErrCancelled:
			return wire.Result{}, outcome.Err
		case outcome.Problem == guardFailure:
			// A client would take any status for final, though the next reading may succeed.
			return wire.Result{}, wire.Unavailable(guardFailure, "the task has finished, but the guard that must check its result has failed; try again")
		case outcome.Err == nil:
			shown.Status, shown.Result = "completed", &outcome.Result
		default:
			shown.Status, shown.Err, shown.Message = "failed", outcome.Err, outcome.Err.Message
		}
	default:
		if r.Progress.Done != 0 || r.Progress.Total != 0 {
			// MCP's tasks have only a message. The figures are for a progress bar.
			result.Meta = wire.Marshal(struct {
				Progress task.Progress `json:"mcpfront/progress"`
			}{task.Progress{Done: r.Progress.Done, Total: r.Progress.Total}})
		}
	}
	return result, nil
}

// describeTask returns t's task as one that is working.
func describeTask(t *Target) *wire.Task {
	r := t.task
	return &wire.Task{
		ID: r.ID, Status: "working", Message: statusMessage(t), Created: r.Created, Updated: r.Updated,
		TTL: r.Expires.Sub(r.Created), Poll: min(max(time.Since(r.Created)/10, shortestPoll), longestPoll),
	}
}

// statusMessage says how far a task that is not over has come.
func statusMessage(t *Target) string {
	switch progress := t.task.Progress; {
	case t.task.Phase.Over():
		return ""
	case t.task.Phase == task.Waiting && t.hindrance != nil:
		return "the task waits to go on: " + t.hindrance.Message
	case t.task.Phase == task.Waiting:
		return fmt.Sprintf("the task waits for an instance of backend %q", t.task.Backend)
	case progress.Message != "" && !t.isQuiet():
		return progress.Message
	case progress.Total > 0:
		return fmt.Sprintf("%v of %v", progress.Done, progress.Total)
	case progress.Done != 0:
		return fmt.Sprint(progress.Done)
	}
	return ""
}

// taskOutcome returns what the call of a task that is over would have ended with. The stored
// result is the backend's own, so it takes a plain call's last step, with the guards of today.
func (d *Dispatcher) taskOutcome(ctx context.Context, c *call.Call, t *Target, out *call.Outlet) call.Outcome {
	asCall := &call.Call{Sender: c.Sender, Terms: c.Terms, Started: c.Started, Message: &wire.Message{Method: wire.CallTool, Params: wire.Params{Name: t.Entry.Key}}}
	asCall.Via = t.task.Via
	var failure *wire.Error
	if t.task.Phase == task.Cancelled {
		failure = wire.Problem("task_cancelled", "the task was cancelled; it may have done a part of its work")
	} else if t.task.Failure != nil {
		failure = t.task.Failure.Error()
	}
	outcome := t.task.Outcome()
	return d.finish(ctx, asCall, t, instances.Reply{Tool: outcome.GetResult(), Event: outcome.GetEvent()}, failure, out)
}

// acceptTasks returns those of a listener's task ids that it may use, each once.
func (d *Dispatcher) acceptTasks(ctx context.Context, c *call.Call, ids []string) (accepted []string) {
	seen := map[string]bool{}
	for _, id := range ids {
		if seen[id] {
			continue
		}
		seen[id] = true
		var t Target
		out := call.NewOutlet(nil, d.options.Budget)
		// A task that cannot be read just now is checked before each notification, as all are.
		if refusal := d.openTask(ctx, c, &t, id, 0, out); refusal == nil || refusal.RetryAfter > 0 {
			accepted = append(accepted, id)
		}
		t.policies.Close()
		out.Close()
	}
	return accepted
}

// notifyOfTask sends a listener the present state of a task, if the listener may still have it.
// It reports false if that could not be read just now. A result is recorded, as if the client had asked for it.
func (d *Dispatcher) notifyOfTask(ctx context.Context, listen *call.Call, id string, stream wire.Stream) (done bool) {
	c := &call.Call{Sender: listen.Sender, Terms: listen.Terms, Started: time.Now(), Message: &wire.Message{Method: wire.GetTask, Params: wire.Params{TaskID: id}}}
	out := call.NewOutlet(nil, d.options.Budget)
	defer out.Close()
	var t Target
	defer func() { t.policies.Close() }()
	// A record outlasts its task's id by a moment, so the listener also hears that the task has expired.
	failure := d.readTask(ctx, c, &t, id, 0, out)
	var result wire.Result
	if failure == nil {
		result, failure = d.showTask(ctx, c, &t, out)
	}
	if failure != nil {
		return failure.RetryAfter == 0 || d.options.Tasks.Check(id, c.Caller.Key) != nil
	}
	if t.task.Phase.Over() {
		_, record := d.options.Observer.Begin(ctx, c)
		t.end(&record, c, call.Outcome{Result: result, Entry: t.Entry})
	}
	_ = stream.Send(wire.TaskChange{Subscription: listen.ID, Task: result}) // The listener's context says whether the client has gone.
	return true
}
