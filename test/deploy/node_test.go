package deploy_test

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/mcpfront/mcpfront/internal/contract"
	mcpfrontv1 "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const (
	registryToken = "a-registry-token-for-the-node-backend"
	nodeConfig    = "lease: 3s\nregistry_tokens: [{token: " + registryToken + "}]"
)

// nodeOptions are those of the TypeScript library's serve.
type nodeOptions = map[string]any

func startNode(t *testing.T, registries, token string) *testenv.Process {
	t.Helper()
	return testenv.StartCommand(t, testenv.NodeBackend(t, nodeOptions{"register": strings.Split(registries, ","), "token": token}))
}

// startWithNode runs a frontend, and waits until it has the test backend.
func startWithNode(t *testing.T, config string, options nodeOptions) (*testenv.Frontend, *testenv.Process, fronttest.Client) {
	t.Helper()
	frontend := testenv.NewFrontend(t)
	testenv.StartFrontends(config, frontend)
	options["register"] = []string{frontend.Registry}
	node := testenv.StartCommand(t, testenv.NodeBackend(t, options))
	frontend.WaitInstances(1)
	return frontend, node, fronttest.NewClient(t, frontend.URL())
}

func TestNodeBackend(t *testing.T) {
	t.Parallel()
	frontend := testenv.NewFrontend(t)
	testenv.StartFrontends(nodeConfig, frontend)
	// Nothing listens at the first address.
	node := startNode(t, testenv.Address(t)+","+frontend.Registry, registryToken)
	node.WaitLog("refused: []")
	wantProofChecked(t, regexp.MustCompile(`registered (\S+);`).FindStringSubmatch(node.Logs())[1])

	c := newClient(t, frontend.MCP, "")
	listener := testenv.StartCommand(t, c.command("listen", "--json", "counter://value"))
	listener.WaitLog("Listening to")
	if got := testenv.Output(t, c.command("call", "--json", "increment", "by=2")); !strings.Contains(got, `"structuredContent":{"count":2}`) {
		t.Errorf("the first call gives %s", got)
	}
	listener.WaitLog("notifications/resources/updated")

	// A restarted frontend learns of the backend from its next renewal.
	frontend.Kill()
	testenv.StartFrontends(nodeConfig, frontend)
	c.waitFor(`"count":5`, "call", "increment", "by=3")

	if status := node.Stop(); status != 0 {
		t.Errorf("the backend ends with status %d", status)
	}
	testenv.Eventually(t, func() error {
		if strings.Contains(testenv.Output(t, c.command("tools")), "increment") {
			return errors.New("the backend has left, and its tool is still listed")
		}
		return nil
	})

	if refused := startNode(t, frontend.Registry, "wrong"); refused.Wait() != 1 || !strings.Contains(refused.Logs(), "UNAUTHENTICATED") {
		t.Errorf("with a wrong token, the backend must say so and end: %s", refused.Logs())
	}
}

func wantProofChecked(t *testing.T, address string) {
	t.Helper()
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	fronttest.Check(t, err)
	defer conn.Close()
	ctx := metadata.AppendToOutgoingContext(t.Context(), contract.InstanceIDKey, "another", contract.InstanceSecretKey, "wrong")
	stream, err := mcpfrontv1.NewBackendServiceClient(conn).CallTool(ctx, &mcpfrontv1.CallToolRequest{Name: "increment", Arguments: []byte(`{"by":100}`)})
	fronttest.Check(t, err)
	if _, err := stream.Recv(); status.Code(err) != codes.Unauthenticated {
		t.Errorf("a call with the wrong proof: %v", err)
	}
	if _, err := mcpfrontv1.NewBackendServiceClient(conn).Describe(t.Context(), &mcpfrontv1.DescribeRequest{}); status.Code(err) != codes.Unauthenticated {
		t.Errorf("Describe with no proof: %v", err)
	}
}

func TestNodeBackendsTaskOutlivesItsFrontendAndItsInstance(t *testing.T) {
	t.Parallel()
	// The frontend has no Redis, so its restart loses the task's record.
	config, frontend := nodeConfig+"\nsecrets: [\""+testenv.Secret+"\"]", testenv.NewFrontend(t)
	testenv.StartFrontends(config, frontend)
	first := startNode(t, frontend.Registry, registryToken)
	frontend.WaitInstances(1)
	c := fronttest.NewClient(t, frontend.URL())
	c.Call("countTo", `{"to":1}`).Succeeded(`"structuredContent":{"from":0,"to":1}`)
	task := c.StartTask("countTo", `{"to":20,"pauseAt":3}`)
	task.Await("3 of 20")
	frontend.Kill()
	testenv.StartFrontends(config, frontend)
	task.Await("3 of 20")
	if status := first.Stop(); status != 0 {
		t.Errorf("the backend ends with status %d", status)
	}
	task.Await("waits for an instance")
	fronttest.Lacks(t, first.Logs(), "cancelled: true", "outlasted")
	startNode(t, frontend.Registry, registryToken)
	task.Await(`"status":"completed"`, `{"from":3,"to":20}`)
}

func TestNodeBackendMovesToTheNextFrontend(t *testing.T) {
	t.Parallel()
	// With so long a lease, only the lost connection can prompt the second registration.
	first, second := testenv.NewFrontend(t), testenv.NewFrontend(t)
	testenv.StartFrontends("lease: 5m", first, second)
	startNode(t, first.Registry+","+second.Registry, "")
	first.WaitInstances(1)
	first.Kill()
	second.WaitInstances(1)
	c := fronttest.NewClient(t, second.URL())
	listener, _ := c.Listen(`"resourceSubscriptions":["counter://value"]`)
	c.Call("increment", `{}`).Succeeded()
	listener.Hear("notifications/resources/updated", "counter://value")
}

func TestNodeLibrarysOwnTests(t *testing.T) {
	t.Parallel()
	testenv.PackLibrary(t)
	output := testenv.Output(t, testenv.NodeIn(t, "typescript", "--test", "--test-reporter=tap", "test/*.test.ts"))
	fronttest.Lacks(t, output, "# pass 0\n")
}

func TestNodeBackendsOffers(t *testing.T) {
	t.Parallel()
	const token = "a-token-for-a-caller-of-the-node-backend"
	config := "auth: {tokens: [{name: ann, token: " + token + "}]}\nbackends: [{name: counter, forward_headers: [X-Tenant]}]"
	frontend, node, c := startWithNode(t, config, nodeOptions{})
	c = c.WithToken(token)
	fronttest.Lacks(t, string(frontend.AdminPage("/status.json")), "providers refuse")
	c.Send("tools/list", "").Answer().Has(`"destructiveHint":true`,
		`"inputSchema":{"type":"object","properties":{"by":{"type":"integer","default":1,"minimum":1}},"additionalProperties":false}`)
	c.Call("increment", `{}`).Succeeded(`"count":1`)
	c.Call("increment", `{"by":"2"}`).Succeeded(`"count":3`)
	c.Call("increment", `{"buy":2}`).ToolError("buy")
	c.Call("increment", `{"by":9007199254740993}`).ToolError("maximum")
	c.With("X-Tenant", "acme").Call("whoami", `{}`).Succeeded(`{"subject":"ann","tenant":"acme"}`)
	c.Call("halfAnEmoji", `{}`).Succeeded("\uFFFD")

	c.Send("prompts/get", `"name":"greet","arguments":{"name":"Ann"}`).Answer().Succeeded(`"role":"user"`, "Greet Ann")
	c.Send("completion/complete", `"ref":{"type":"ref/prompt","name":"greet"},"argument":{"name":"name","value":""}`).Answer().Succeeded(`"values":[]`)
	read := func(uri string) *fronttest.Response { return c.Send("resources/read", fmt.Sprintf(`"uri":%q`, uri)) }
	read("counter://value").Answer().Succeeded(`"text":"3"`, "text/plain")
	read("counter://echo/a%20b").Answer().Succeeded("heard a b")
	read("counter://echo/a@b").Answer().Succeeded("heard a@b")
	read("counter://echo/nothing").Answer().Failed(-32602)
	read("counter://echo/secret-a").Is(http.StatusForbidden)

	c.Call("fail", `{"how":"politely"}`).ToolError("try another way")
	for _, how := range []string{"throw", "reject", "null"} {
		failed := c.Call("fail", `{"how":"`+how+`"}`).Failed(-32603).Lacks("on fire")
		node.WaitLog(`tool "fail" failed, reference ` + regexp.MustCompile(`[0-9a-f]{12}`).FindString(failed.Text) + ": ")
	}
	c.StartTask("failAsTask", `{"how":"throw"}`).Await(`"status":"failed"`).Lacks("on fire")
	c.StartTask("overrun", `{}`).Await("time limit")
	fronttest.Contains(t, node.Logs(), "the database is on fire")
	fronttest.Lacks(t, node.Logs(), "hunter2")
	c.Call("increment", `{}`).Succeeded(`"count":4`)

	hold(c).Close()
	node.WaitLog("hold stopped, cancelled: true")
	task := c.StartTask("holdAsTask", `{}`)
	task.Await("holding")
	task.Send("tasks/cancel", "").Answer().Succeeded()
	node.WaitLog("holdAsTask stopped, cancelled: true")
}

// hold begins a call that lasts until the backend gets SIGUSR2, and waits for its progress.
func hold(c fronttest.Client) *fronttest.Response {
	c.T.Helper()
	c.Meta = `"progressToken":1`
	call := c.Send("tools/call", `"name":"hold"`)
	call.Next().Has("notifications/progress", `"total":2`, `"message":"holding"`)
	return call
}

func TestNodeBackendWorksOnlyAfterAYesToThatQuestion(t *testing.T) {
	t.Parallel()
	_, node, c := startWithNode(t, "", nodeOptions{})
	c = c.WithTasks()
	answer := func(asking fronttest.Message, responses string) fronttest.Message {
		return c.Send("tools/call", fmt.Sprintf(`"name":"reset","arguments":{},"requestState":%q,%s`, asking.Result.RequestState, responses)).Answer()
	}
	c.Call("increment", `{}`).Succeeded(`"count":1`)
	first := c.Call("reset", `{}`).Has("input_required", "from 1?")
	node.WaitLog("reset has cleaned up")
	c.Send("tools/call", `"name":"reset","arguments":{},`+fronttest.Yes(first)).Answer().Has("input_required", "from 1?")
	answer(first, `"inputResponses":{"confirm":{"action":"decline"}}`).ToolError("the user declined")
	answer(first, strings.Replace(fronttest.Yes(first), "true", `"true"`, 1)).ToolError("the user declined")
	c.Call("increment", `{}`).Succeeded(`"count":2`)
	second := answer(first, fronttest.Yes(first)).Has("input_required", "from 2?")
	answer(second, fronttest.Yes(second)).Succeeded(`"count":0`)

	task := c.StartTask("resetAsTask", `{}`)
	task.Confirm()
	task.Await(`"status":"completed"`, `"count":0`)
	fronttest.Lacks(t, node.Logs(), "the reset failed")
}

func TestNodeBackendsDrainFinishesWhatCannotMove(t *testing.T) {
	t.Parallel()
	frontend, first, c := startWithNode(t, "", nodeOptions{})
	call, stays, moves := hold(c), c.StartTask("holdAsTask", `{}`), c.StartTask("countTo", `{"to":20,"pauseAt":3}`)
	stays.Await("holding")
	moves.Await("3 of 20")
	listener, _ := c.Listen(`"resourceSubscriptions":["counter://value"]`)
	startNode(t, frontend.Registry, "")
	frontend.WaitInstances(2)

	first.Signal(syscall.SIGTERM)
	// A task is handed over only once the instance takes no more calls.
	first.WaitLog("countTo stopped, cancelled: false")
	first.Signal(syscall.SIGUSR2)
	call.Answer().Succeeded(`"count":`)
	stays.Await(`"status":"completed"`, `"count":`)
	listener.Hear("notifications/resources/updated", "counter://value")
	if status := first.Wait(); status != 0 {
		t.Errorf("the backend ends with status %d", status)
	}
	moves.Await(`"status":"completed"`, `{"from":3,"to":20}`)
	fronttest.Lacks(t, first.Logs(), "are lost")
}

func TestNodeBackendsDrainHasALimit(t *testing.T) {
	t.Parallel()
	_, node, c := startWithNode(t, "max_tasks_per_caller: 1", nodeOptions{"drainMs": 300})
	call, task := hold(c), c.StartTask("holdAsTask", `{}`)
	task.Await("holding")
	// A task that the frontend refuses never begins, so the drain counts only one.
	c.WithTasks().Call("holdAsTask", `{}`).ToolError("max_tasks_per_caller")
	if status := node.Stop(); status != 0 {
		t.Errorf("the backend ends with status %d", status)
	}
	fronttest.Contains(t, node.Logs(), "1 calls and 1 tasks outlasted the drain")
	call.Answer().Has("unknown")
	task.Await("unknown")
}

func TestNodeBackendLogsThatATasksResultIsLost(t *testing.T) {
	t.Parallel()
	frontend, node, c := startWithNode(t, "", nodeOptions{"drainMs": 300})
	c.StartTask("holdAsTask", `{}`).Await("holding")
	frontend.Kill()
	node.Signal(syscall.SIGUSR2)
	node.WaitLog("holdAsTask stopped")
	if status := node.Stop(); status != 0 {
		t.Errorf("the backend ends with status %d", status)
	}
	fronttest.Contains(t, node.Logs(), "the outcomes of some tasks are lost")
}

func TestNodeBackendWithMutualTLSInBothDirections(t *testing.T) {
	t.Parallel()
	front, back, stranger := testenv.NewCertificate(t), testenv.NewCertificate(t), testenv.NewCertificate(t)
	config := fmt.Sprintf("registry_tls: {cert: %q, key: %q, client_ca: %q}\nbackend_tls: {cert: %[1]q, key: %[2]q, ca: %[3]q}", front.CertFile, front.KeyFile, back.CertFile)
	block := func(trust string, peer testenv.Certificate) nodeOptions {
		return nodeOptions{"cert": testenv.ReadFile(t, back.CertFile), "key": testenv.ReadFile(t, back.KeyFile), trust: testenv.ReadFile(t, peer.CertFile)}
	}
	frontend, _, c := startWithNode(t, config, nodeOptions{"registryTls": block("ca", front), "tls": block("clientCa", front)})
	c.Call("increment", `{}`).Succeeded(`"count":1`)

	misnamed := block("ca", front)
	misnamed["serverName"] = "other.example.com"
	for problem, options := range map[string]nodeOptions{
		"self-signed certificate": {"registryTls": block("ca", stranger), "tls": block("clientCa", front)},
		"other.example.com":       {"registryTls": misnamed, "tls": block("clientCa", front)},
		"cannot get the manifest": {"registryTls": block("ca", front), "tls": block("clientCa", stranger)},
	} {
		options["register"] = []string{frontend.Registry}
		node := testenv.StartCommand(t, testenv.NodeBackend(t, options))
		node.WaitLog(problem)
		fronttest.Lacks(t, node.Logs(), "refused: []", "PRIVATE KEY")
		node.Kill()
	}
}
