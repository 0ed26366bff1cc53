package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestCallFollowsATaskInEitherEraAndAnInterruptCancelsIt(t *testing.T) {
	t.Parallel()
	demo := start(t, "demo", "--config", testenv.WriteFile(t, "front.yaml", "task_wait: 300ms\n"))
	for i, to := range []endpoint{demo.endpoint, {t, strings.TrimSuffix(demo.URL(), "/mcp") + "/sse"}} {
		to.client("call", "exportOrders", "seconds=2").prints(`{"exported":2,"resumedAt":0}` + "\n")

		before := polls(demo)
		call := testenv.StartCommand(t, env{}.command(t, "call", "exportOrders", "seconds=1000", "--url", to.url))
		testenv.Eventually(t, func() error {
			if polls(demo) == before {
				return fmt.Errorf("the command has not asked for its task at %s", to.url)
			}
			return nil
		})
		call.Signal(os.Interrupt)
		call.Wait()
		fronttest.Await(t, func() string {
			return fmt.Sprint(strings.Count(demo.Logs(), `"method":"task","name":"exportOrders","backend":"orders","outcome":"cancelled"`))
		}, fmt.Sprint(i+1))
	}
}

// polls returns the lines of the metrics that count the requests for a task.
func polls(s *server) (lines string) {
	for line := range strings.Lines(string(s.AdminPage("/metrics"))) {
		if strings.HasPrefix(line, "mcp_server_operation_duration_seconds_count") && (strings.Contains(line, "tasks/get") || strings.Contains(line, "mcpfront_get_task")) {
			lines += line
		}
	}
	return lines
}

func TestCallAnswersATasksQuestionAndShowsHowItFailed(t *testing.T) {
	t.Parallel()
	front := testenv.NewFrontend(t)
	testenv.StartFrontends("", front)
	testenv.Start(t, testenv.Build(t, "test/conformance/fixture"), "--register", front.Registry)
	front.WaitInstances(1)
	to := endpoint{t, front.URL()}
	to.client("call", "confirm_delete", "filename=a.txt", "--yes").prints("Deleted a.txt.\n")
	to.client("call", "confirm_delete").want(1, "elicitation")
	to.client("call", "failing_job").want(3, "the job has failed")
	to.client("call", "protocol_error_job").want(1, "reference", "-32603")
}

func TestOperatorMakesAnAdaptersToolATask(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/export" {
			select {
			case <-release:
			case <-r.Context().Done():
			}
		}
		_, _ = fmt.Fprint(w, "answer of ", r.URL.Path)
	}))
	t.Cleanup(api.Close)
	const document = `{openapi: 3.0.3, info: {title: Billing, version: "1"}, paths: {
  /export: {post: {operationId: exportAll, responses: {"200": {description: Done.}}}},
  /total: {get: {operationId: getTotal, responses: {"200": {description: The total.}}}}}}`
	config := testenv.WriteFile(t, "front.yaml", fmt.Sprintf("task_wait: 1s\ncall_timeout: 1s\nbackends: [{name: billing, openapi: {spec: %q, base_url: %q}, tasks: [\"export*\", import]}]\n",
		testenv.WriteFile(t, "billing.yaml", document), api.URL))
	run(t, "check", "--config", config).want(0, "import", "named in tasks")
	c := fronttest.NewClient(t, start(t, "serve", "--config", config).URL())
	c.WithTasks().Call("getTotal", "{}").Succeeded("answer of /total").Lacks("taskId")
	task := c.StartTask("exportAll", "{}")
	// This wait takes the task past call_timeout.
	c.Call("mcpfront_get_task", fmt.Sprintf(`{"taskId":%q}`, task.ID)).Succeeded("goes on")
	close(release)
	task.Await(`"status":"completed"`, "answer of /export")
}
