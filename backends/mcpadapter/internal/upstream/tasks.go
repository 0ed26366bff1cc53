package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/backends/mcpadapter/internal/rpc"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// A server may run a tool's call as a task of its own: by the tasks extension since 2026-07-28, and by the
// tasks of 2025-11-25 before that. The call then becomes a task here too, whose run polls the server's.

const (
	tasksExtension = "io.modelcontextprotocol/tasks"
	// taskState and the id of a server's task are the state of a round that answers its questions.
	taskState = "task:"
	// The server's poll interval is followed within these bounds.
	shortestPoll, usualPoll, longestPoll = 100 * time.Millisecond, time.Second, 30 * time.Second
	// pollTimeout bounds one request about a task, and outagePatience the time for which they may all fail.
	pollTimeout, outagePatience = 30 * time.Second, time.Minute
)

// serverTask is a server's task, in either generation.
type serverTask struct {
	Status  string `json:"status"`
	Message string `json:"statusMessage"`
	// Poll and LegacyPoll are milliseconds.
	Poll       float64 `json:"pollIntervalMs"`
	LegacyPoll float64 `json:"pollInterval"`
	// Only the extension has these three.
	Requests meta           `json:"inputRequests"`
	Result   jsontext.Value `json:"result"`
	Error    *rpc.Error     `json:"error"`
}

// follower follows one task of the server, for one run.
type follower struct {
	server *Server
	// round is the client's, without the state and answers that were meant for the tool.
	round  *pb.Call
	id     string
	legacy bool
	// answered holds the answers that this run has given. The server may show their questions for a while longer.
	answered meta
	// status is the last message that was passed on, and statuses counts them.
	status   string
	statuses float64
}

// CallTool is [Server.Relay] for a tool's call. If the server makes that a task, it returns the task's result.
func (s *Server) CallTool(ctx context.Context, round *pb.Call, request Request) ([]byte, error) {
	f := &follower{server: s, id: string(raw.Checkpoint(ctx)), round: &pb.Call{
		Caller: round.GetCaller(), ClientCapabilities: round.GetClientCapabilities(), Headers: round.GetHeaders(),
	}}
	state, _ := contract.SplitState(round.GetState())
	if id, answers := strings.CutPrefix(string(state), taskState); answers {
		f.id = id
		_ = json.Unmarshal(round.GetInputResponses(), &f.answered, rpc.Verbatim) // Without them, the server asks again.
	}
	if f.id != "" {
		return f.follow(ctx)
	}
	if f.id = s.questions.taskOf(round); f.id != "" {
		f.legacy = true
		// This round answers a question of an older server's task, whose request for the result is held.
		result, err := s.Relay(ctx, round, request)
		f.leave(ctx, err)
		return result, err
	}
	result, err := s.Relay(ctx, round, request)
	if err != nil || !request.TakesTask {
		return result, err
	}
	var created struct {
		Type   string `json:"resultType"`
		ID     string `json:"taskId"`
		Legacy struct {
			ID string `json:"taskId"`
		} `json:"task"`
	}
	_ = json.Unmarshal(result, &created, rpc.Verbatim) // What has other members of these names is no task.
	switch {
	case created.Type == "task" && created.ID == "":
		return nil, fmt.Errorf("%w: its task has no id", rpc.ErrLost)
	case created.Type == "task":
		f.id = created.ID
	case created.Legacy.ID != "":
		f.id, f.legacy = created.Legacy.ID, true
	default:
		return result, nil
	}
	if f.canMove() {
		err = raw.SaveCheckpoint(ctx, []byte(f.id))
	} else {
		err = raw.StartTask(ctx)
	}
	if err != nil && ctx.Err() == nil {
		f.cancel(ctx)
		return nil, public("the server began a task, which cannot be followed and was asked to stop, so its outcome is unknown: %s",
			strings.TrimPrefix(err.Error(), "the task was not started: "))
	}
	return f.follow(ctx)
}

// canMove reports whether another instance can follow the task by its id. One of a session or a child process is this instance's alone.
func (f *follower) canMove() bool { return !f.legacy && f.server.config.Web != nil }

// leave is for a run that ends with err. It cancels the server's task if no other run will follow that.
func (f *follower) leave(ctx context.Context, err error) {
	outcome, _ := errors.AsType[*raw.Outcome](err)
	moves := f.canMove() && errors.Is(ctx.Err(), context.Canceled) && !errors.Is(context.Cause(ctx), raw.ErrTaskCancelled)
	if outcome != nil && outcome.Event.GetInputRequired() != nil {
		raw.IfCancelledLater(ctx, func() { f.cancel(ctx) })
	} else if err != nil && !moves {
		f.cancel(ctx)
	}
}

// follow polls until the task ends or asks for input.
func (f *follower) follow(ctx context.Context) (result []byte, err error) {
	defer func() { f.leave(ctx, err) }()
	hold := raw.Hold(ctx)
	beforePolls := hold.Mark()
	for heard, unsent := time.Now(), len(f.answered) > 0; ; {
		var task serverTask
		if unsent {
			answers, _ := json.Marshal(f.answered, rpc.Verbatim) // They were decoded from JSON.
			_, err = f.ask(ctx, "tasks/update", answers)
			unsent = err != nil
		}
		if !unsent {
			task, err = f.poll(ctx)
		}
		if err == nil {
			heard = time.Now()
			result, err = f.conclude(ctx, task)
		}
		switch {
		case result != nil:
			return result, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil && !mayPass(err):
			return nil, err
		case err != nil && time.Since(heard) > outagePatience:
			return nil, fmt.Errorf("%w: its task could not be read for %s: %s", rpc.ErrLost, outagePatience, err.Error())
		}
		hold.ReturnSince(beforePolls)
		pause := cmp.Or(time.Duration(min(task.Poll+task.LegacyPoll, 1e6)*float64(time.Millisecond)), usualPoll)
		select {
		case <-time.After(min(max(pause, shortestPoll), longestPoll)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// mayPass reports whether a request has failed for a cause that says nothing about the task.
func mayPass(err error) bool {
	return errors.Is(err, rpc.ErrNotSent) || errors.Is(err, rpc.ErrLost) || errors.Is(err, context.DeadlineExceeded) ||
		rpc.Status(err) >= http.StatusInternalServerError || rpc.Status(err) == http.StatusTooManyRequests
}

func (f *follower) ask(ctx context.Context, method string, answers jsontext.Value) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	return f.server.Relay(ctx, f.round, Request{Method: method, taskID: f.id, answers: answers, TakesTask: !f.legacy})
}

// poll reads the task, and passes a new status message on as progress.
func (f *follower) poll(ctx context.Context) (task serverTask, _ error) {
	encoded, err := f.ask(ctx, "tasks/get", nil)
	if refusal, refused := errors.AsType[*rpc.Error](err); refused && !mayPass(err) {
		return task, public("the server no longer gives its task, whose outcome is unknown: %s", refusal.Message)
	} else if err != nil {
		return task, err
	} else if err := json.Unmarshal(encoded, &task, rpc.Verbatim); err != nil {
		return task, fmt.Errorf("%w: its task is malformed: %w", rpc.ErrLost, err)
	}
	if task.Message != f.status && task.Message != "" {
		f.status, f.statuses = task.Message, f.statuses+1
		raw.Send(ctx, &pb.Event{Kind: &pb.Event_Progress{Progress: &pb.Progress{Progress: f.statuses, Message: raw.ValidText(task.Message)}}})
	}
	return task, nil
}

// conclude returns neither a result nor an error for a task that is still working.
func (f *follower) conclude(ctx context.Context, task serverTask) ([]byte, error) {
	maps.DeleteFunc(task.Requests, func(key string, _ jsontext.Value) bool { return f.answered[key] != nil })
	switch status := task.Status; {
	case status == "working":
	case status == "cancelled":
		return nil, public("%s", strings.TrimSuffix("the server has cancelled its task: "+task.Message, ": "))
	case f.legacy:
		// The server puts its questions while this request is open, so it is held as any call that asks.
		return f.server.Relay(ctx, f.round, Request{Method: "tasks/result", taskID: f.id})
	case status == "completed" && task.Result != nil:
		return task.Result, nil
	case status == "failed":
		return nil, cmp.Or(task.Error, &rpc.Error{Code: rpc.CodeInternalError, Message: cmp.Or(task.Message, "the server's task has failed")})
	case status != "input_required":
		return nil, public("the server's task has the status %.40q and no result; its outcome is unknown", status)
	case len(task.Requests) > 0:
		requests, _ := json.Marshal(task.Requests, rpc.Verbatim) // They were decoded from JSON.
		state := []byte(taskState + f.id)
		if !f.canMove() {
			state = contract.HoldState(state, raw.InstanceID(ctx))
		}
		return nil, inputRequired(requests, state)
	}
	return nil, nil
}

func (f *follower) cancel(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shortRequest)
	defer cancel()
	_, _ = f.ask(ctx, "tasks/cancel", nil) // If this fails, the task runs to its end.
}

// relatedTask returns the id of the server's task that a question belongs to, or is empty.
func relatedTask(question jsontext.Value) string {
	var params struct {
		Meta struct {
			Task struct {
				ID string `json:"taskId"`
			} `json:"io.modelcontextprotocol/related-task"`
		} `json:"_meta"`
	}
	_ = json.Unmarshal(question, &params, rpc.Verbatim) // Most questions belong to none.
	return params.Meta.Task.ID
}
