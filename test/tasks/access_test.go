package tasks_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func startRedis(t *testing.T) *testenv.Redis { return testenv.StartRedis(t) }

func TestOnlyItsOwnerCanUseATaskAndOnlyWhileItCouldMakeTheCall(t *testing.T) {
	inBothStores(t, frontend.Config{Views: map[string]frontend.View{"quick": {Selector: tools("plain")}}}, func(t *testing.T, s *shop) {
		task := s.StartTask("job", `{"note":"May","asks":1}`)
		asking := task.Await("Question 1")
		madeUp := fronttest.Task{Client: task.Client, ID: "made-up"}
		for _, method := range []string{"tasks/get", "tasks/update", "tasks/cancel"} {
			want := madeUp.Send(method, "").Answer().Failed(-32602, "no such task").Text
			for _, stranger := range []fronttest.Client{s.WithToken("bob"), s.WithPath("/mcp/quick")} {
				if got := task.Through(stranger).Send(method, fronttest.Yes(asking)).Answer().Text; got != want {
					t.Errorf("%s tells a stranger %s, and for a made-up id %s", method, got, want)
				}
			}
		}
		listener, _ := s.other.WithTasks().Listen(fmt.Sprintf(`"taskIds":[%q],"toolsListChanged":true`, task.ID))
		listener.Next().Has("Question 1")

		s.reload(func(c *frontend.Config) {
			c.Auth.Rules = []frontend.Rule{{Selector: tools("job"), Scopes: []string{"jobs"}}}
		})
		task.Send("tasks/get", "").Is(http.StatusForbidden)
		s.Send("tools/call", fmt.Sprintf(`"name":"mcpfront_get_task","arguments":{"taskId":%q}`, task.ID)).Is(http.StatusForbidden)
		listener.Next().Has("tools/list_changed")
		task = task.Through(s.WithToken("alice+jobs"))
		task.Confirm()
		task.Await(completed)

		s.reload(func(c *frontend.Config) {
			c.Auth.Rules, c.Policies = nil, []frontend.Policy{{Name: "months", Selector: tools("job"), Require: "arguments.note == 'June'"}}
		})
		task.Get().Failed(http.StatusForbidden, "months")
		// The listener has heard nothing of the task while it lacked the scope.
		listener.Next().Has("tools/list_changed")
	})
}

func TestGuardSeesATasksResultAndItsProgressHasNoText(t *testing.T) {
	mask := func(_ context.Context, question frontend.Inspection) (frontend.Verdict, error) {
		if !strings.Contains(string(question.Arguments), "4111") {
			return frontend.Verdict{Message: "the guard has not got the arguments"}, nil
		}
		return frontend.Verdict{Allow: true, Result: json.RawMessage(strings.ReplaceAll(string(question.Result), "4111", "****"))}, nil
	}
	config := briefly
	config.Policies = []frontend.Policy{{Selector: tools("text"), Guard: &frontend.Guard{Func: mask, Checks: []string{"result"}}}}
	inBothStores(t, config, func(t *testing.T, s *shop) {
		task := s.StartTask("text", `{"note":"4111","hold":true}`)
		task.Await(`"statusMessage":"1 of 2"`).Lacks("halfway")
		listener, _ := s.WithTasks().Listen(fmt.Sprintf(`"taskIds":[%q]`, task.ID))
		listener.Next().Lacks("halfway")
		c := s.other.Client
		c.Meta = `"progressToken":1`
		waiting := c.Send("tools/call", fmt.Sprintf(`"name":"mcpfront_get_task","arguments":{"taskId":%q}`, task.ID))
		waiting.Next().Has(`"progress":1`).Lacks("halfway")
		id := idIn(t, waiting.Answer().Lacks("halfway"))
		s.finishOne()
		task.Await(completed, "done with ****")
		hearEnd(listener).Has("done with ****")
		resultOf(s.Client, id).Succeeded("done with ****")
		s.Call("text", `{"note":"4111"}`).Lacks("with 4111")
	})
}

func TestConfirmedCallBecomesOneTask(t *testing.T) {
	inBothStores(t, frontend.Config{Policies: []frontend.Policy{{Selector: tools("job"), Confirm: true}}}, func(_ *testing.T, s *shop) {
		c := s.Client
		c.Capabilities = `{"elicitation":{}}`
		round := func(asked fronttest.Message) fronttest.Message {
			return c.Send("tools/call", fmt.Sprintf(`"name":"job","arguments":{"asks":1},"requestState":%q,%s`, asked.Result.RequestState, fronttest.Yes(asked))).Answer()
		}
		confirmation := c.Call("job", `{"asks":1}`)
		question := round(confirmation).Has("Question 1")
		round(confirmation).ToolError("used already")
		for range 2 {
			round(question).Succeeded("structuredContent")
		}
		s.wantWorked(1)
	})
}

func TestRedisHoldsNothingReadableAndARunThatNeedsAHeaderWaitsForItsOwner(t *testing.T) {
	t.Parallel()
	s := openShop(t, frontend.Config{Backends: map[string]frontend.BackendSettings{"jobs": {ForwardHeaders: []string{"X-Key"}}}}, startRedis(t))
	leave := s.join()
	keyed := s.With("X-Key", "first-key").StartTask("job", `{"note":"a private note","checkpoint":"a private step","hold":true}`)
	keyed.Await("halfway")
	s.StartTask("job", `{"checkpoint":"step 1","hold":true}`).Await("halfway")
	leave()
	s.wantStopped(false)
	s.wantStopped(false)

	// The task without a header goes on by itself.
	s.join()
	s.finishOne()
	s.wantWorked(3)
	var stored strings.Builder
	for _, key := range s.redis.Client.Keys(t.Context(), "*{tasks}*").Val() {
		fmt.Fprintln(&stored, key, s.redis.Client.HGetAll(t.Context(), key).Val(), s.redis.Client.ZRange(t.Context(), key, 0, -1).Val())
		if s.redis.Client.PTTL(t.Context(), key).Val() == -1 {
			t.Errorf("%s never expires", key)
		}
	}
	fronttest.Contains(t, stored.String(), "revision")
	fronttest.Lacks(t, stored.String(), "private", "alice", "first-key", keyed.ID)

	keyed = keyed.Through(s.other.With("X-Key", "second-key"))
	keyed.Get().Has(`"status":"working"`)
	s.finishOne()
	keyed.Await(completed, `"checkpoint":"a private step"`, `"key":"second-key"`)
}

func TestResultOutlastsItsBackend(t *testing.T) {
	t.Parallel()
	s := openShop(t, frontend.Config{
		Auth:     frontend.Auth{Rules: []frontend.Rule{{Selector: tools("job"), Scopes: []string{"jobs"}}}},
		Policies: []frontend.Policy{{Selector: tools("text"), Require: "true"}},
	}, nil)
	leave := s.join()
	task, policed := s.WithToken("alice+jobs").StartTask("job", `{"note":"May"}`), s.StartTask("text", "{}")
	task.Await(completed)
	leave()
	s.WaitTools()
	task.Get().Has(completed, "May")
	task.Through(s.Client).Send("tasks/get", "").Is(http.StatusForbidden)
	policed.Send("tasks/get", "").Is(http.StatusServiceUnavailable)
	s.join()
	policed.Await(completed)
}

func TestResultIsKeptWhileItsGuardFails(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	guard := &frontend.Guard{Checks: []string{"result"}, Func: func(context.Context, frontend.Inspection) (frontend.Verdict, error) {
		if !mended.Load() {
			return frontend.Verdict{}, errors.New("out of order")
		}
		return frontend.Verdict{Allow: true}, nil
	}}
	s := openShop(t, frontend.Config{Policies: []frontend.Policy{{Selector: tools("text"), Guard: guard}}}, nil)
	s.join()
	withheld := s.Call("text", `{"note":"May"}`).ToolError("withheld", "mcpfront_get_task").Lacks("May")
	task := fronttest.Task{Client: s.WithTasks(), ID: regexp.MustCompile(`taskId\\":\\"([\w-]+)`).FindStringSubmatch(withheld.Text)[1]}
	task.Send("tasks/get", "").Is(http.StatusServiceUnavailable).Answer().Lacks("May")
	mended.Store(true)
	task.Get().Has(completed, "done with May")
}
