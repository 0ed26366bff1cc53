package dispatch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/task"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// This file serves a task to a client without the tasks extension, which waits in a tool call.

const (
	// waitPoll is how often a call reads its task although no change was announced.
	waitPoll = time.Second
	// shortestWait is what a round gets if the earlier rounds of a legacy call have used task_wait up.
	shortestWait = time.Second
	// lastRead is how long a read of the task may go on after the wait has ended.
	lastRead = 4 * time.Second
)

// becameTask answers a call whose instance has made it a task.
func (d *Dispatcher) becameTask(ctx context.Context, c *call.Call, t *Target, out *call.Outlet) call.Outcome {
	if !hasTasks(c) {
		return d.awaitTask(ctx, c, t, t.Entry, out)
	}
	created := describeTask(t)
	created.IsNew = true
	return call.Outcome{Result: wire.Result{Body: created}, Entry: t.Entry, GoesOn: true}
}

// serveTaskTool serves a call of mcpfront_get_task or mcpfront_cancel_task.
func (d *Dispatcher) serveTaskTool(ctx context.Context, c *call.Call, t *Target, tool *catalog.Entry, out *call.Outlet) call.Outcome {
	var arguments struct {
		ID string `json:"taskId"`
	}
	if json.Unmarshal(c.Params.Arguments, &arguments) != nil || arguments.ID == "" {
		return c.Failed(tool, wire.InvalidArguments(errors.New("taskId must be the id of a task, as a string")))
	}
	if tool.Key == catalog.GetTask {
		return d.rejoinTask(ctx, c, t, tool, arguments.ID, out)
	}
	failure := d.enterTask(ctx, c, t, arguments.ID, out)
	if failure == nil {
		failure = d.changeTask(ctx, t, out, (*task.Record).Cancel)
	}
	if failure != nil {
		return c.Failed(tool, forModel(failure))
	}
	text := "The task is cancelled. What it has done so far is not undone."
	if t.task.Phase != task.Cancelled {
		text = "The task had ended already. " + catalog.GetTask + " has its result."
	}
	return call.Outcome{Entry: tool, Result: wire.Result{Body: &wire.ToolOutput{Content: []*pb.Content{wire.Text(text)}}}}
}

// forModel makes a refusal a tool error, unless the client itself acts on it.
func forModel(failure *wire.Error) *wire.Error {
	if failure == wire.ErrCancelled || failure.Challenge != "" || failure.Status == http.StatusTooManyRequests || failure.Problem != "" {
		return failure
	}
	return wire.Problem(failure.Reason, "%s", failure.Message)
}

// rejoinTask waits for a task that an earlier request has begun, and first gives it this request's answers. called is the tool of this request.
func (d *Dispatcher) rejoinTask(ctx context.Context, c *call.Call, t *Target, called *catalog.Entry, id string, out *call.Outlet) call.Outcome {
	d.startWaiting(c, out)
	t.policies.Close()
	t.policies = nil
	failure := d.enterTask(ctx, c, t, id, out)
	if failure == nil && !wire.IsAbsent(c.Params.InputResponses) {
		failure = d.answerTask(ctx, c, t, out)
	}
	if failure == errTasksDown {
		return goesOn(c, id, called, failure.Message)
	} else if failure != nil {
		return c.Failed(called, forModel(failure))
	}
	return d.awaitTask(ctx, c, t, called, out)
}

// startWaiting sets when a request stops waiting for a task. A legacy client's time limit runs through all the rounds of its call.
func (d *Dispatcher) startWaiting(c *call.Call, out *call.Outlet) {
	if out.WaitEnds.IsZero() {
		out.WaitEnds = c.Started.Add(d.options.TaskWait)
	}
}

// awaitTask passes on the progress of t's task until it is over or asks for input, or the request has waited long enough.
func (d *Dispatcher) awaitTask(ctx context.Context, c *call.Call, t *Target, called *catalog.Entry, out *call.Outlet) call.Outcome {
	id, changes := t.task.ID, d.options.Tasks.Hub.NewListener()
	defer changes.Close()
	limit := max(time.Until(out.WaitEnds), min(shortestWait, d.options.TaskWait))
	waiting, stop := context.WithTimeout(ctx, limit)
	defer stop()
	reading, stopReading := context.WithTimeout(ctx, limit+lastRead)
	defer stopReading()
	_ = changes.Listen(waiting, task.Topic(id)) // Without it the task is polled.
	for before, last := out.Hold.Mark(), false; !last; last = waiting.Err() != nil {
		changes.Take()
		if d.readAwaited(reading, c, t, out) {
			return d.endWait(ctx, c, t, called, out)
		}
		out.Hold.ReturnSince(before)
		select {
		case <-changes.Wake():
		case <-time.After(waitPoll):
		case <-d.options.Draining:
			stop()
		case <-waiting.Done():
		}
	}
	if ctx.Err() == nil {
		return goesOn(c, id, called, statusMessage(t))
	}
	if called.Key != catalog.GetTask {
		// The client has given the call up, and never learns the task's id.
		_, _ = d.options.Tasks.Change(context.WithoutCancel(ctx), id, (*task.Record).Cancel) // If this fails, the task runs to its end.
	}
	return call.Outcome{Err: wire.ErrCancelled, Entry: called}
}

// readAwaited reads t's task, sends its progress, and reports whether the wait is over. While Redis fails, the wait goes on.
func (d *Dispatcher) readAwaited(ctx context.Context, c *call.Call, t *Target, out *call.Outlet) (over bool) {
	r, err := d.options.Tasks.Load(ctx, t.task.ID)
	if err != nil {
		return false
	}
	if t.task = r; r.Progress != (task.Progress{}) {
		event := &pb.Progress{Progress: r.Progress.Done, Total: r.Progress.Total}
		if !t.isQuiet() {
			event.Message = r.Progress.Message
		}
		out.SendProgress(c.Params.Meta.ProgressToken, event)
	}
	return d.catchUp(ctx, c, t, out) == nil && (t.task.Phase.Over() || t.task.Phase == task.Asking)
}

// endWait answers with the outcome of t's task, or with its questions. Their answers come with the next round of this call.
func (d *Dispatcher) endWait(ctx context.Context, c *call.Call, t *Target, called *catalog.Entry, out *call.Outlet) call.Outcome {
	if t.task.Phase.Over() {
		outcome := d.taskOutcome(ctx, c, t, out)
		if output, ok := outcome.Result.Body.(*wire.ToolOutput); ok && outcome.Problem == guardFailure {
			output.Note = fmt.Sprintf("The result is kept. To try again, call the tool %s with {\"taskId\":%q}.", catalog.GetTask, t.task.ID)
		}
		return outcome
	}
	asked := &wire.InputRequired{Requests: t.task.Questions()}
	if missing, _ := wire.ParseCapabilities(c.Capabilities()).Missing(asked.Requests); missing != (wire.Capabilities{}) {
		return call.Outcome{Err: wire.MissingCapability(wire.Marshal(missing)), Entry: called}
	}
	if asked.State = d.sealState(c, called, ofTask, []byte(t.task.ID)); called.Key != catalog.GetTask {
		_ = d.changeTask(ctx, t, out, func(r *task.Record) { r.AwaitAnswers(d.options.StateTTL) }) // If this fails, it waits until task_ttl.
	}
	return call.Outcome{Result: wire.Result{Body: asked}, Entry: called}
}

// goesOn tells the model how to get the result later.
func goesOn(c *call.Call, id string, called *catalog.Entry, status string) call.Outcome {
	if status != "" {
		status = fmt.Sprintf(" Its status: %s", status)
	}
	text := fmt.Sprintf("The job has not finished yet, and goes on as a task. Do not start it again. To get its result, call the tool %s with {\"taskId\":%q}. "+
		"To stop it, call %s with the same.%s", catalog.GetTask, id, catalog.CancelTask, status)
	// Strict clients throw a success away if it lacks the structured content that its tool declares.
	output := &wire.ToolOutput{Content: []*pb.Content{wire.Text(text)}, IsError: c.HoldsToSchema(called)}
	return call.Outcome{Entry: called, GoesOn: true, Result: wire.Result{Body: output, Meta: wire.Marshal(struct {
		ID string `json:"mcpfront/taskId"`
	}{id})}}
}
