package tasks_test

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

// These tests are of clients that lack the tasks extension.

var briefly = frontend.Config{Limits: frontend.Limits{TaskWait: 500 * time.Millisecond}}

// idIn returns the arguments for the task that an answer names.
func idIn(t *testing.T, m fronttest.Message) string {
	t.Helper()
	found := regexp.MustCompile(`"mcpfront/taskId":"([^"]+)"`).FindStringSubmatch(m.Text)
	if found == nil {
		t.Fatalf("no task is named in %s", m.Text)
	}
	m.Has(`{\"taskId\":\"`+found[1], "mcpfront_get_task")
	return fmt.Sprintf(`{"taskId":%q}`, found[1])
}

// resultOf calls mcpfront_get_task until the task has ended.
func resultOf(c fronttest.Client, id string) fronttest.Message {
	for {
		if m := c.Call("mcpfront_get_task", id); !strings.Contains(m.Text, "mcpfront/taskId") {
			return m
		}
	}
}

func TestCallWaitsAndThenSaysHowToGetTheResult(t *testing.T) {
	inBothStores(t, briefly, func(t *testing.T, s *shop) {
		// A strict client would throw away a success that lacks the structured content of "job".
		id := idIn(t, s.Call("job", `{"note":"May","hold":true}`).ToolError("goes on").Lacks("structuredContent"))
		if again := idIn(t, s.other.Call("mcpfront_get_task", id).Succeeded("goes on")); again != id {
			t.Errorf("the task %s has become %s", id, again)
		}
		s.WithToken("bob").Call("mcpfront_get_task", id).ToolError("no such task")
		s.WithToken("bob").Call("mcpfront_cancel_task", id).ToolError("no such task")
		s.Call("mcpfront_get_task", `{"taskId":7}`).ToolError("taskId")
		s.finishOne()
		resultOf(s.other.Client, id).Succeeded(`"structuredContent":{"note":"May"`)
		s.Call("mcpfront_cancel_task", id).Succeeded("had ended")

		id = idIn(t, s.Call("text", `{"hold":true}`).Succeeded("goes on"))
		s.other.Call("mcpfront_cancel_task", id).Succeeded("is cancelled")
		s.wantStopped(true)
		s.Call("mcpfront_get_task", id).ToolError("was cancelled")
	})
}

func TestWaitingCallHasProgressQuestionsAndTheResultInEveryRevision(t *testing.T) {
	inBothStores(t, frontend.Config{}, func(t *testing.T, s *shop) {
		for _, version := range []string{"", "2025-11-25", "2025-06-18"} {
			heard := fronttest.NewLog(t)
			options := heard.Options()
			options.ElicitationHandler = func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"confirm": true}}, nil
			}
			client, result := fronttest.ConnectOver(t, s.Streamable(), version, options), make(chan string)
			go func() {
				result <- client.CallWith(mcp.Meta{"progressToken": "p"}, "text", `{"note":"May","asks":2,"hold":true}`)
			}()
			heard.Wait("progress 1 of 2")
			s.finishOne()
			fronttest.Contains(t, fronttest.Receive(t, result), "done with May")
			client.Fails("job", `{"fail":"tool"}`, "no such order")
		}
		s.wantWorked(6)
	})
}

func TestQuestionThatComesLateIsPutByTheCallThatGetsTheResult(t *testing.T) {
	inBothStores(t, frontend.Config{}, func(_ *testing.T, s *shop) {
		call := fmt.Sprintf(`"name":"mcpfront_get_task","arguments":{"taskId":%q}`, s.StartTask("job", `{"asks":1}`).ID)
		s.Send("tools/call", call).Answer().Failed(-32021, "elicitation")
		c := s.other.Client
		c.Capabilities = `{"elicitation":{}}`
		asked := c.Send("tools/call", call).Answer().Has("Question 1")
		c.Send("tools/call", fmt.Sprintf(`%s,"requestState":%q,%s`, call, asked.Result.RequestState, fronttest.Yes(asked))).Answer().Succeeded("structuredContent")
	})
}

func TestTaskToolsAreListedForThoseWhoNeedThem(t *testing.T) {
	t.Parallel()
	s := openShop(t, frontend.Config{
		Views: map[string]frontend.View{"quick": {Selector: tools("plain")}},
		Auth:  frontend.Auth{Rules: []frontend.Rule{{Selector: frontend.Selector{Except: new(tools("plain"))}, Scopes: []string{"jobs"}}}},
	}, nil)
	s.join()
	c := s.WithToken("alice+jobs")
	c.WaitTools("broken", "hasty", "job", "later", "mcpfront_cancel_task", "mcpfront_get_task", "must", "plain", "text")
	c.Legacy("tools/list", "").Answer().Has("mcpfront_get_task")
	c.WithTasks().WaitTools("broken", "hasty", "job", "later", "must", "plain", "text")
	c.WithPath("/mcp/quick").WaitTools("plain")
	s.WaitTools("plain")

	c.Send("tools/call", `"name":"must"`).Is(http.StatusBadRequest).Answer().Failed(-32021, "io.modelcontextprotocol/tasks")
	c.Legacy("tools/call", `"name":"must"`).Answer().Succeeded("structuredContent")
	c.Legacy("tasks/get", `"taskId":"any"`).Answer().Failed(-32601)
	c.Legacy("initialize", `"protocolVersion":"2025-11-25"`).Answer().Succeeded().Lacks("tasks")
}

func TestTaskWhoseIDNobodyHasIsCancelled(t *testing.T) {
	inBothStores(t, frontend.Config{Limits: frontend.Limits{RequestStateTTL: time.Second, MaxTasksPerCaller: 1}}, func(t *testing.T, s *shop) {
		c := s.Client
		c.Meta, c.Capabilities = `"progressToken":1`, `{"elicitation":{}}`
		call := c.Send("tools/call", `"name":"job","arguments":{"hold":true}`)
		call.Next().Has("halfway")
		call.Close()
		s.wantStopped(true)

		c.Call("job", `{"asks":1}`).Has("Question 1")
		fronttest.Await(t, func() string { return c.Call("job", `{"note":"room again"}`).Text }, "room again")
	})
}

func TestDrainAnswersAWaitingCallWithItsTask(t *testing.T) {
	t.Parallel()
	s := openShop(t, frontend.Config{}, startRedis(t))
	s.join()
	c := s.Client
	c.Meta = `"progressToken":1`
	call := c.Send("tools/call", `"name":"text","arguments":{"note":"May","hold":true}`)
	call.Next().Has("halfway")
	s.Stop()
	id := idIn(t, call.Answer().Succeeded("halfway through May"))
	s.finishOne()
	resultOf(s.other.Client, id).Succeeded("done with May")
}

func TestRoundThatAnswersATaskCountsAsACall(t *testing.T) {
	t.Parallel()
	s := openShop(t, frontend.Config{Limits: frontend.Limits{MaxCallsPerCaller: 1}}, nil)
	s.join()
	c := s.Client
	c.Meta, c.Capabilities = `"progressToken":1`, `{"elicitation":{}}`
	const call = `"name":"job","arguments":{"asks":1,"hold":true}`
	asked := c.Send("tools/call", call).Answer()
	round := fmt.Sprintf(`%s,"requestState":%q,%s`, call, asked.Result.RequestState, fronttest.Yes(asked))
	// The first round keeps its place until its answer has been written.
	fronttest.Await(t, func() string { return c.Send("tools/call", round).Next().Text }, "halfway")
	c.Send("tools/call", round).Answer().Has("max_calls_per_caller")
}
