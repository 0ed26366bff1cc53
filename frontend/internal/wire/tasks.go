package wire

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// NeedsTasks refuses a client that has not declared the tasks extension.
func NeedsTasks() *Error {
	return MissingCapability(jsontext.Value(`{"extensions":{"io.modelcontextprotocol/tasks":{}}}`))
}

// HasTasks reports whether the client has declared the tasks extension.
func (c Capabilities) HasTasks() bool { return c.Extensions != nil && len(c.Extensions.Tasks) > 0 }

// Task is the body of the answer to tasks/get, or to a call that has become a task.
type Task struct {
	ID, Status, Message string
	Created, Updated    time.Time
	TTL, Poll           time.Duration
	// IsNew marks the answer to a call.
	IsNew bool
	// At most one of these three is set.
	Requests map[string]InputRequest
	Result   *Result
	Err      *Error
}

func (t *Task) members(e *Encoder) {
	const layout = "2006-01-02T15:04:05.000Z"
	e.key("taskId").text(t.ID)
	e.key("status").text(t.Status)
	e.optionalText("statusMessage", t.Message)
	e.key("createdAt").text(t.Created.UTC().Format(layout))
	e.key("lastUpdatedAt").text(t.Updated.UTC().Format(layout))
	e.key("ttlMs").integer(t.TTL.Milliseconds())
	e.key("pollIntervalMs").integer(t.Poll.Milliseconds())
	switch {
	case t.Requests != nil:
		e.key("inputRequests").raw(Marshal(t.Requests))
	case t.Result != nil:
		e.key("result").literal("{")
		t.Result.Body.members(e)
		e.key("resultType").literal(`"complete"`)
		e.optionalRaw("_meta", t.Result.Meta)
		e.literal("}")
	case t.Err != nil:
		t.Err.encode(e)
	}
}

// TaskChange is notifications/tasks.
type TaskChange struct {
	// Subscription is the id of the listen request.
	Subscription jsontext.Value
	// Task is what tasks/get would answer.
	Task Result
}

// Encode implements [Outgoing].
func (c TaskChange) Encode(e *Encoder) {
	openNotification(e, "tasks")
	c.Task.Body.members(e)
	e.key("_meta").literal("{")
	e.key(subscriptionIDKey).raw(c.Subscription)
	e.members(c.Task.Meta)
	e.literal("}}}")
}
