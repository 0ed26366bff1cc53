package mcpadapter_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/mcpadapter"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const completed = `"status":"completed"`

func TestTasksOfAnOlderServerAreFollowedForEachCaller(t *testing.T) {
	t.Parallel()
	address, node := testenv.Address(t), testenv.Node(t, everything, "stdio")
	startEverything(t, "streamableHttp", address)
	tokens := frontend.Auth{Tokens: []frontend.Token{{Name: "alice", Token: "alice-0123456789abcdef"}, {Name: "bob", Token: "bob-0123456789abcdef"}}}
	for name, config := range map[string]mcpadapter.Config{"stdio": {Command: node.Args, Dir: node.Dir}, "http": {URL: "http://" + address + "/mcp"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const tool = "simulate-research-query"
			adapted, err := mcpadapter.New("other", config, adapter.Options{Logger: fronttest.NewLog(t).Logger()})
			fronttest.Check(t, err)
			fronttest.Run(t, adapted.Run)
			front := fronttest.Start(t, frontend.Config{Auth: tokens}, adapted.Backend())
			alice, bob := front.WithToken(tokens.Tokens[0].Token), front.WithToken(tokens.Tokens[1].Token)
			fronttest.Await(t, func() string { return fmt.Sprint(alice.Tools()) }, tool)

			tasks := map[string]fronttest.Task{
				"Python": alice.StartTask(tool, `{"topic":"Python","ambiguous":true}`), "Mercury": bob.StartTask(tool, `{"topic":"Mercury","ambiguous":true}`),
			}
			given := alice.StartTask(tool, `{"topic":"given up"}`)
			given.Send("tasks/cancel", "").Answer().Succeeded()
			// This client lacks the extension, and waits.
			bob.Call(tool, `{"topic":"tides"}`).Succeeded("Research Report: tides")
			for topic, task := range tasks {
				for key := range task.Await("input_required", topic).Result.InputRequests {
					task.Send("tasks/update", fmt.Sprintf(`"inputResponses":{%q:{"action":"accept","content":{"interpretation":"as %s"}}}`, key, topic)).Answer().Succeeded()
				}
			}
			for topic, task := range tasks {
				task.Await(completed, "Research Report: "+topic, "as "+topic).Lacks("related-task")
			}
			alice.WithTasks().Call("echo", `{"message":"plain"}`).Succeeded("Echo: plain")
		})
	}
}

// The server here is another frontend, whose tasks the official suite has checked.
func TestTaskOfANewerServerIsFollowedByAnotherInstanceAndCancelledWithItsOwn(t *testing.T) {
	t.Parallel()
	var runs atomic.Int32
	jobs, release, stopped := backends.New("jobs"), make(chan struct{}), make(chan error, 1)
	backends.AddTool(jobs, backends.Tool{Name: "quick"}, func(context.Context, struct{}) (string, error) { return "at once", nil })
	backends.AddTool(jobs, backends.Tool{Name: "job", Task: backends.MustBeTask}, func(ctx context.Context, _ struct{}) (string, error) {
		if err := backends.Confirm(ctx, "Go on?"); err != nil {
			return "", err
		}
		backends.Progress(ctx, 1, 2, fmt.Sprint("run ", runs.Add(1)))
		select {
		case <-release:
			return "all done", nil
		case <-ctx.Done():
			stopped <- context.Cause(ctx)
			return "", ctx.Err()
		}
	})
	audit := fronttest.NewLog(t)
	server, front := fronttest.Start(t, frontend.Config{Audit: audit.Logger()}, jobs), fronttest.Start(t, frontend.Config{Limits: frontend.Limits{Lease: 2 * time.Second, MaxTasksPerCaller: 1}})
	join := func() func() {
		adapted, err := mcpadapter.New("other", mcpadapter.Config{URL: server.URL}, adapter.Options{Logger: fronttest.NewLog(t).Logger()})
		fronttest.Check(t, err)
		fronttest.Run(t, adapted.Run)
		leave := sync.OnceFunc(front.Join(adapted.Backend()))
		front.WithTasks().WaitTools("job", "quick")
		return leave
	}
	leave := join()
	front.WithTasks().Call("quick", "{}").Succeeded("at once")
	task := front.StartTask("job", "{}")
	task.Confirm()
	task.Await(`"statusMessage":"run 1"`)
	leave()
	task.Await("waits for an instance")
	join()
	release <- struct{}{}
	task.Await(completed, "all done")

	task = front.StartTask("job", "{}")
	task.Confirm()
	task.Await(`"statusMessage":"run 2"`)
	task.Send("tasks/cancel", "").Answer().Succeeded()
	if cause := fronttest.Receive(t, stopped); cause != backends.ErrTaskCancelled { //nolint:errorlint // It is the cause itself.
		t.Errorf("the server's task has ended with %v", cause)
	}

	task = front.StartTask("job", "{}")
	task.Await("Go on?")
	front.WithTasks().Call("job", "{}").ToolError("max_tasks_per_caller", "outcome is unknown").Lacks("not started")
	task.Send("tasks/cancel", "").Answer().Succeeded()
	const cancelled = `"method":"task","name":"job","backend":"jobs","outcome":"cancelled"`
	fronttest.Await(t, func() string { return fmt.Sprint(strings.Count(audit.String(), cancelled)) }, "3")
}

func TestPollsOfAServersTaskGiveTheirRoomBack(t *testing.T) {
	t.Parallel()
	var polls atomic.Int32
	server := newQuirky(t, true, func(w http.ResponseWriter, request seen) bool {
		switch request.Method {
		case "server/discover":
			return request.answer(w, `{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{},"extensions":{"io.modelcontextprotocol/tasks":{}}}}`)
		case "tools/call":
			return request.answer(w, `{"resultType":"task","taskId":"theirs","status":"working"}`)
		case "tasks/get":
			polls.Add(1)
			return request.answer(w, `{"taskId":"theirs","status":"working","pollIntervalMs":1,"padding":"`+strings.Repeat("x", 1000)+`"}`)
		}
		return false
	})
	front := server.adapt(t)
	task := front.Replica.StartTask(strings.Fields(front.ToolNames())[0], "{}")
	fronttest.Await(t, func() string { return fmt.Sprint(polls.Load() > 20) }, "true")
	front.Replica.WaitBytes(0, 5000)
	task.Send("tasks/cancel", "").Answer().Succeeded()
}
