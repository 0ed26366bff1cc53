package fronttest

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/mcpfront/mcpfront/test/testenv"
)

// WithTasks declares the tasks extension and forms, in place of other capabilities.
func (c Client) WithTasks() Client {
	c.Capabilities = `{"elicitation":{},"extensions":{"io.modelcontextprotocol/tasks":{}}}`
	return c
}

// Task is a task's id, with the client that asks about it.
type Task struct {
	Client Client
	ID     string
}

// StartTask calls a tool, which must answer with a task.
func (c Client) StartTask(tool, arguments string) Task {
	c.T.Helper()
	created := c.WithTasks().Call(tool, arguments).Succeeded(`"resultType":"task"`)
	return Task{c.WithTasks(), created.Result.TaskID}
}

// Through returns the task as another client sees it.
func (t Task) Through(c Client) Task { return Task{c.WithTasks(), t.ID} }

// Send sends tasks/get, tasks/update or tasks/cancel.
func (t Task) Send(method, members string) *Response {
	t.Client.T.Helper()
	return t.Client.Send(method, join(fmt.Sprintf(`"taskId":%q`, t.ID), members))
}

// Get returns the answer to tasks/get.
func (t Task) Get() Message {
	t.Client.T.Helper()
	return t.Send("tasks/get", "").Answer()
}

// Await polls until the task holds each part. It ends the test at an error, as a client would give the task up, and at any other end of the task.
func (t Task) Await(parts ...string) (m Message) {
	t.Client.T.Helper()
	testenv.Eventually(t.Client.T, func() error {
		m = t.Get()
		for _, part := range parts {
			if strings.Contains(m.Text, part) {
				continue
			} else if m.Result.Status != "working" && m.Result.Status != "input_required" {
				t.Client.T.Fatalf("the task has ended without %q: %s", part, m.Text)
			}
			return fmt.Errorf("the task lacks %q: %s", part, m.Text)
		}
		return nil
	})
	return m
}

// Confirm waits until the task asks something, and says yes to all of it.
func (t Task) Confirm() {
	t.Client.T.Helper()
	t.Send("tasks/update", Yes(t.Await(`"status":"input_required"`))).Answer().Succeeded()
}

// Yes returns the member of params that confirms all of a message's requests for input.
func Yes(asking Message) string {
	type answer struct {
		Action  string          `json:"action"`
		Content map[string]bool `json:"content"`
	}
	answers := map[string]answer{}
	for key := range asking.Result.InputRequests {
		answers[key] = answer{"accept", map[string]bool{"confirm": true}}
	}
	encoded, _ := json.Marshal(answers) // Strings and booleans always encode.
	return `"inputResponses":` + string(encoded)
}
