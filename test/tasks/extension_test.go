package tasks_test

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
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestTaskIsReadOnAnyReplicaAndOutlastsTheCallTimeout(t *testing.T) {
	inBothStores(t, frontend.Config{Limits: frontend.Limits{CallTimeout: lease}}, func(_ *testing.T, s *shop) {
		task := s.StartTask("job", `{"note":"May","hold":true}`).Through(s.other.Client)
		task.Get().Succeeded(`"status":"working"`, `"ttlMs":86400000`)
		task.Await(`"statusMessage":"halfway through May"`, `"mcpfront/progress":{"progress":1,"total":2}`)
		// This call ends when the task has run for longer than call_timeout, and than a lease.
		s.Call("plain", `{"hold":true}`).ToolError("call_timeout")
		s.wantStopped(false)
		s.finishOne()
		task.Await(completed, `"structuredContent":{"note":"May","checkpoint":"","caller":"alice"`).Lacks("halfway")
		task.Send("tasks/cancel", "").Answer().Succeeded()
		task.Get().Has(completed)
	})
}

func TestFailuresEndATaskAsTheyWouldACall(t *testing.T) {
	inBothStores(t, frontend.Config{Limits: frontend.Limits{MaxMessageBytes: 6 << 20}}, func(_ *testing.T, s *shop) {
		s.StartTask("job", `{"fail":"tool"}`).Await(completed, `"isError":true`, "no such order")
		s.StartTask("job", `{"fail":"internal"}`).Await(failed, `"code":-32603`, "reference").Lacks("password")
		s.StartTask("hasty", `{"hold":true}`).Await(completed, `"isError":true`, "time limit")
		s.StartTask("job", `{"bytes":7000000}`).Await(completed, `"isError":true`, "it", "max_message_bytes")
		s.StartTask("job", fmt.Sprintf(`{"checkpoint":%q}`, strings.Repeat("x", 300_000))).Await(failed)
		// Both are over the usual limit of a gRPC message.
		large := s.StartTask("text", fmt.Sprintf(`{"note":"%send"}`, strings.Repeat("x", 5_000_000)))
		large.Await(completed, "xxend")
		s.WithTasks().Call("job", `{"hold":"perhaps"}`).ToolError("hold")
	})
}

func TestCancelledTaskStopsItsHandler(t *testing.T) {
	inBothStores(t, frontend.Config{}, func(_ *testing.T, s *shop) {
		task := s.hold("job")
		task.Through(s.other.Client).Send("tasks/cancel", "").Answer().Succeeded().Lacks("taskId")
		task.Get().Has(cancelled)
		s.wantStopped(true)
	})
}

func TestQuestionsOfATaskHaveKeysOfTheirOwnAndAreAnsweredOnce(t *testing.T) {
	inBothStores(t, frontend.Config{}, func(t *testing.T, s *shop) {
		task := s.StartTask("job", `{"asks":2,"checkpoint":"asked"}`)
		first := task.Await("Question 1")
		task.Send("tasks/update", `"inputResponses":{"confirm":{"action":"decline"}}`).Answer().Succeeded()
		task.Send("tasks/update", `"inputResponses":[1]`).Answer().Failed(-32602)
		task.Get().Has("Question 1")
		task.Send("tasks/update", fronttest.Yes(first)).Answer().Succeeded()
		second := task.Await("Question 2")
		task.Send("tasks/update", fronttest.Yes(first)).Answer().Succeeded()
		task.Get().Has("Question 2")

		var updates sync.WaitGroup
		for i := range 8 {
			updates.Go(func() {
				_, err := []fronttest.Client{s.Client, s.other.Client}[i%2].WithTasks().Request("tasks/update", fmt.Sprintf(`"taskId":%q,%s`, task.ID, fronttest.Yes(second)))
				if err != nil {
					t.Error(err)
				}
			})
		}
		updates.Wait()
		task.Await(completed, `"checkpoint":"asked"`)
		s.wantWorked(1)

		mute := s.WithTasks()
		mute.Capabilities = `{"extensions":{"io.modelcontextprotocol/tasks":{}}}`
		fronttest.Task{Client: mute, ID: mute.Call("job", `{"asks":1}`).Result.TaskID}.Await(failed, `"code":-32021`, "elicitation")
	})
}

func TestHandlerChoosesWhenItsCallBecomesATask(t *testing.T) {
	inBothStores(t, frontend.Config{}, func(_ *testing.T, s *shop) {
		c := s.WithTasks()
		c.Call("later", `{"note":"quick"}`).Succeeded("quick").Lacks("taskId")
		c.Call("plain", `{"checkpoint":"ignored"}`).Succeeded().Lacks("taskId")
		const call = `"name":"later","arguments":{"askFirst":true,"asks":1}`
		asked := c.Send("tools/call", call).Answer().Has("Begin?").Lacks("taskId")
		if s.redis != nil && len(s.redis.Client.Keys(s.t.Context(), "*{tasks}*").Val()) > 0 {
			s.t.Error("a call that has not become a task is in Redis")
		}
		created := c.Send("tools/call", fmt.Sprintf(`%s,"requestState":%q,%s`, call, asked.Result.RequestState, fronttest.Yes(asked))).Answer()
		task := fronttest.Task{Client: c, ID: created.Has(`"resultType":"task"`).Result.TaskID}
		task.Await("Question 1")
		task.Confirm()
		task.Await(completed).Lacks("isError")
	})
}

func TestListenerIsToldOfItsOwnTasksAlone(t *testing.T) {
	inBothStores(t, frontend.Config{}, func(_ *testing.T, s *shop) {
		mine, others := s.hold("job"), s.WithToken("bob").StartTask("job", "{}")
		filter := fmt.Sprintf(`"taskIds":[%q,%q,"made up",%[1]q]`, mine.ID, others.ID)
		s.Send("subscriptions/listen", `"notifications":{`+filter+`}`).Is(http.StatusBadRequest).Answer().Failed(-32021)
		listener, acknowledged := s.other.WithTasks().Listen(filter)
		acknowledged.Has(fmt.Sprintf(`"taskIds":[%q]`, mine.ID))
		listener.Next().Has(`"method":"notifications/tasks"`, mine.ID, "halfway", `"io.modelcontextprotocol/subscriptionId":1`)
		s.finishOne()
		hearEnd(listener).Has(completed, `"structuredContent"`)

		late, _ := s.WithTasks().Listen(filter)
		late.Next().Has(mine.ID, completed)
	})
}

// hearEnd skips the notifications of a task that is working.
func hearEnd(listener *fronttest.Response) fronttest.Message {
	for {
		if m := listener.Next(); !strings.Contains(m.Text, `"status":"working"`) {
			return m
		}
	}
}

func TestCallersTasksAreBounded(t *testing.T) {
	inBothStores(t, frontend.Config{Limits: frontend.Limits{MaxTasksPerCaller: 1}}, func(_ *testing.T, s *shop) {
		first := s.hold("job")
		s.other.WithTasks().Call("job", "{}").ToolError("max_tasks_per_caller", "was not started")
		s.Call("job", "{}").ToolError("max_tasks_per_caller")
		s.wantWorked(1)
		s.WithToken("bob").StartTask("job", "{}").Await(completed)
		s.finishOne()
		first.Await(completed)
		for range 9 {
			s.StartTask("job", "{}").Await(completed)
		}
		first.Get().Has(completed)
		s.StartTask("job", "{}").Await(completed)
		first.Get().Failed(-32602, "max_tasks_per_caller")
	})
}

func TestTasksInMemoryStayWithinTheLimitOnBytes(t *testing.T) {
	t.Parallel()
	s := openShop(t, frontend.Config{Limits: frontend.Limits{MaxBytesInFlight: 1 << 20}}, nil)
	s.join()
	large := fmt.Sprintf(`{"hold":true,"checkpoint":"","note":"%s"}`, strings.Repeat("x", 400_000))
	finished := s.StartTask("job", `{"bytes":400000}`)
	finished.Await(completed)
	s.StartTask("job", large)
	s.StartTask("job", large)
	s.WithTasks().Call("job", large).ToolError("max_bytes_in_flight")
	finished.Get().Failed(-32602, "no longer on record")
}

func TestTaskEndsWithItsTTL(t *testing.T) {
	inBothStores(t, frontend.Config{Limits: frontend.Limits{TaskTTL: 4 * time.Second, MaxTasksPerCaller: 1}}, func(t *testing.T, s *shop) {
		task := s.StartTask("job", `{"asks":1}`)
		listener, _ := s.WithTasks().Listen(fmt.Sprintf(`"taskIds":[%q]`, task.ID))
		fronttest.Await(t, func() string { return listener.Next().Text }, failed, "task_ttl")
		task.Get().Failed(-32602, "task_ttl")
		s.Call("job", `{"hold":true}`).ToolError("task_ttl")
		_ = fronttest.Receive(t, s.stopped) // Its deadline or a verdict may come first.
	})
}

func TestResultThatCannotBeSentFailsItsOwnTaskAlone(t *testing.T) {
	t.Parallel()
	s := openShop(t, frontend.Config{}, nil)
	s.join()
	bystander := s.hold("job")
	s.StartTask("broken", "{}").Await(failed, "reference")
	s.finishOne()
	bystander.Await(completed)
}

func TestRunThatNoInstanceTakesIsOfferedAgainAfterAPause(t *testing.T) {
	t.Parallel()
	s := openShop(t, frontend.Config{Limits: frontend.Limits{MaxCallsPerBackend: 1}}, nil)
	s.join()
	task := s.StartTask("job", `{"asks":1}`)
	asking := task.Await("Question 1")
	c := s.Client
	c.Meta = `"progressToken":1`
	busy := c.Send("tools/call", `"name":"plain","arguments":{"hold":true}`)
	busy.Next().Has("halfway")
	task.Send("tasks/update", fronttest.Yes(asking)).Answer().Succeeded()
	// Each of these requests would offer the run, if it were due.
	for range 1100 {
		task.Get().Has(`"status":"working"`)
	}
	s.finishOne()
	task.Await(completed)
}

func TestCancelledTaskKeepsItsRecordUntilItsInstanceHasHeard(t *testing.T) {
	t.Parallel()
	s := openShop(t, frontend.Config{Limits: frontend.Limits{MaxBytesInFlight: 1 << 20}}, nil)
	s.join()
	large := fmt.Sprintf(`"name":"job","arguments":{"hold":true,"note":"%s"}`, strings.Repeat("x", 600_000))
	first, _ := s.WithTasks().Request("tools/call", large)
	task := fronttest.Task{Client: s.WithTasks(), ID: first.Result.TaskID}
	task.Await("halfway")
	task.Send("tasks/cancel", "").Answer().Succeeded()
	// This one has room only once the first has gone.
	testenv.Eventually(t, func() error {
		_, err := s.WithTasks().Request("tools/call", large)
		return err
	})
	s.wantStopped(true)
}

func TestAnsweredQuestionIsNotAskedAgainAfterRedisHasLostTheTask(t *testing.T) {
	t.Parallel()
	s := openShop(t, frontend.Config{}, startRedis(t))
	s.join()
	s.join()
	s.awaitInstances(2)
	var tasks []fronttest.Task
	for range 6 {
		task := s.StartTask("job", `{"asks":1}`)
		task.Confirm()
		task.Await(completed)
		tasks = append(tasks, task)
	}
	s.redis.Do("FLUSHALL")
	var polls sync.WaitGroup
	for _, task := range tasks {
		polls.Go(func() {
			if m, _ := task.Client.Request("tasks/get", fmt.Sprintf(`"taskId":%q`, task.ID)); m.Result.Status == "input_required" {
				t.Errorf("a task that had finished is now %s", m.Text)
			}
		})
	}
	polls.Wait()
}

func TestYesForOneStepDoesNotAnswerTheSameQuestionAfterACheckpoint(t *testing.T) {
	t.Parallel()
	var deleted atomic.Int32
	b := backends.New("cleaner")
	backends.AddTool(b, backends.Tool{Name: "clean", Task: backends.MayBeTask}, func(ctx context.Context, _ struct{}) (string, error) {
		err := backends.Confirm(ctx, "Begin?")
		for batch := len(backends.Checkpoint(ctx)); batch < 5 && err == nil; batch++ {
			if err = backends.Confirm(ctx, "Delete the next batch?"); err == nil {
				deleted.Add(1)
				err = backends.SaveCheckpoint(ctx, []byte(strings.Repeat("|", batch+1)))
			}
		}
		return "all gone", err
	})
	task := fronttest.Start(t, frontend.Config{}, b).StartTask("clean", "{}")
	for i, question := range []string{"Begin?", "next batch", "next batch"} {
		task.Await(question, fmt.Sprintf(`.%d":`, i+1))
		task.Confirm()
	}
	no := strings.Replace(fronttest.Yes(task.Await("next batch", `.4":`)), "accept", "decline", 1)
	task.Send("tasks/update", no).Answer().Succeeded()
	if task.Await(completed, "declined"); deleted.Load() != 2 {
		t.Errorf("two batches were confirmed, and %d deleted", deleted.Load())
	}
}

func TestAnswersForAnInstanceThatHasGoneReachAnother(t *testing.T) {
	t.Parallel()
	s := openShop(t, frontend.Config{}, startRedis(t))
	b := backends.New("holder")
	backends.AddTool(b, backends.Tool{Name: "held", Task: backends.MayBeTask}, func(ctx context.Context, _ struct{}) (string, error) {
		if _, state := backends.Answers(ctx); state != nil {
			return "got the next round", nil
		}
		return "", backends.Ask(nil, []byte("\x00mcpfront-instance=one-that-has-gone"))
	})
	s.Join(b)
	s.WithTasks().WaitTools("held")
	s.StartTask("held", "{}").Await(completed, "got the next round")
}

func TestBackendsFiguresCountItsCallsAndNoPolls(t *testing.T) {
	inBothStores(t, frontend.Config{}, func(t *testing.T, s *shop) {
		s.StartTask("job", `{}`).Await(completed)
		c, body := s.Modern("tools/call", `"name":"plain","arguments":{},"taskId":"stray"`)
		c.With("Mcp-Name", "plain").Post(body).Answer().Succeeded()
		if total := s.Status().Backends[0].Calls.Total; total != 2 {
			t.Errorf("two calls are counted as %d", total)
		}
	})
}
