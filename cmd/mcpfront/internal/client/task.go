package client

import (
	"cmp"
	"context"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	tasksExtension = "io.modelcontextprotocol/tasks"
	// outagePatience is how long the polls of a task may all fail, as while its server restarts.
	outagePatience = time.Minute
	cancelTimeout  = 5 * time.Second
)

// taskParams are those of tasks/get, tasks/update and tasks/cancel.
type taskParams struct {
	mcp.ParamsBase
	ID      string                       `json:"taskId"`
	Answers map[string]*mcp.ElicitResult `json:"inputResponses,omitempty"`
}

// task is a task as a server describes it. Of a tool's result, it has only what says that the call goes on.
type task struct {
	ResultType string `json:"resultType"`
	ID         string `json:"taskId"`
	Status     string `json:"status"`
	Message    string `json:"statusMessage"`
	PollMs     int    `json:"pollIntervalMs"`
	Requests   map[string]struct {
		Method string         `json:"method"`
		Params jsontext.Value `json:"params"`
	} `json:"inputRequests"`
	Result jsontext.Value `json:"result"`
	Error  struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
	Meta struct {
		// ID is how mcpfront names a task to a client of an older revision.
		ID       string   `json:"mcpfront/taskId"`
		Progress progress `json:"mcpfront/progress"`
	} `json:"_meta"`
}

// withTasks teaches a client the methods of the tasks extension.
func withTasks(sdk *mcp.Client) *mcp.Client {
	for _, method := range []string{"tasks/get", "tasks/update", "tasks/cancel"} {
		_ = mcp.AddSendingCustomMethod[*taskParams, *mcp.ResultBase](sdk, method) // It fails only for a standard method.
	}
	return sdk
}

// follower gets the result of a call that has become a task.
type follower struct {
	*session
	bar    progressBar
	answer answerFunc
}

// finish returns the result of the call that the session has just made. If that began a
// task, it waits for the task. An interrupt cancels the task, as it would have the call.
func (f follower) finish(ctx context.Context, params *mcp.CallToolParams) (jsontext.Value, error) {
	var first task
	_ = json.Unmarshal(f.result(), &first, lenient) // A result with other members of these names is no task.
	switch {
	case first.ResultType == "task":
		defer onInterrupt(ctx, func(ctx context.Context) error { return f.send(ctx, "tasks/cancel", &taskParams{ID: first.ID}) })
		return f.poll(ctx, first)
	case first.Meta.ID == "" || params.Name == "mcpfront_get_task":
		return f.result(), nil
	}
	get := &mcp.CallToolParams{Meta: params.Meta, Name: "mcpfront_get_task", Arguments: map[string]string{"taskId": first.Meta.ID}}
	defer onInterrupt(ctx, func(ctx context.Context) error {
		_, err := f.CallTool(ctx, &mcp.CallToolParams{Name: "mcpfront_cancel_task", Arguments: get.Arguments})
		return err
	})
	for next := first; next.Meta.ID != ""; {
		if _, err := f.CallTool(ctx, new(*get)); err != nil {
			return nil, f.http.explain(ctx, err)
		}
		next = task{}
		_ = json.Unmarshal(f.result(), &next, lenient) // As above.
	}
	return f.result(), nil
}

func onInterrupt(ctx context.Context, cancelTask func(context.Context) error) {
	if ctx.Err() != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
		defer cancel()
		_ = cancelTask(ctx) // If this fails, the task runs to its end.
	}
}

type taskIDKey struct{}

// send makes a request about a task. The transport finds the id in ctx, for the header that must repeat it.
func (f follower) send(ctx context.Context, method string, params *taskParams) error {
	_, err := mcp.CallCustomMethod[*taskParams, *mcp.ResultBase](context.WithValue(ctx, taskIDKey{}, params.ID), f.ClientSession, method, params)
	return err
}

func (f follower) poll(ctx context.Context, latest task) (jsontext.Value, error) {
	id, answered := latest.ID, map[string]bool{}
	for heard := time.Now(); ; {
		select {
		case <-time.After(time.Duration(min(max(cmp.Or(latest.PollMs, 1000), 100), 30_000)) * time.Millisecond):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		if err := f.send(ctx, "tasks/get", &taskParams{ID: id}); err != nil {
			if f.http.mayPass() && time.Since(heard) < outagePatience {
				continue
			}
			return nil, fmt.Errorf("the task %s: %w", OneLine(id), f.http.explain(ctx, err))
		}
		latest, heard = task{}, time.Now()
		if err := json.Unmarshal(f.result(), &latest, lenient); err != nil {
			return nil, fmt.Errorf("read the task: %w", err)
		}
		switch latest.Status {
		case "completed":
			return latest.Result, nil
		case "failed":
			return nil, fmt.Errorf("%s (JSON-RPC error %d)", printable(latest.Error.Message), latest.Error.Code)
		case "cancelled":
			return nil, errors.New("the task was cancelled")
		}
		latest.Meta.Progress.Message = latest.Message
		f.bar.show(latest.Meta.Progress)
		if err := f.answerAll(ctx, id, latest, answered); err != nil {
			return nil, err
		}
	}
}

// answerAll puts the questions that have not been answered yet, and sends each answer.
func (f follower) answerAll(ctx context.Context, id string, asking task, answered map[string]bool) error {
	for key, request := range asking.Requests {
		if answered[key] {
			continue
		}
		var question mcp.ElicitParams
		if f.answer == nil || request.Method != "elicitation/create" || stdjson.Unmarshal(request.Params, &question) != nil {
			return fmt.Errorf("the task asks for %s, which this command cannot answer", OneLine(request.Method))
		}
		answer, err := f.answer(ctx, &mcp.ElicitRequest{Params: &question})
		if err != nil {
			_ = f.send(ctx, "tasks/cancel", &taskParams{ID: id}) // Nobody else would answer it.
			return err
		}
		if err := f.send(ctx, "tasks/update", &taskParams{ID: id, Answers: map[string]*mcp.ElicitResult{key: answer}}); err != nil {
			return f.http.explain(ctx, err)
		}
		answered[key] = true
	}
	return nil
}

// mayPass reports whether the latest request did not reach the server, or was told to try again.
func (t *transport) mayPass() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	refused, answered := errors.AsType[*httpError](t.failure)
	return t.failure != nil && (!answered || refused.status >= http.StatusInternalServerError || refused.status == http.StatusTooManyRequests)
}
