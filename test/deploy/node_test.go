package deploy_test

import (
	"errors"
	"regexp"
	"strings"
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

func startNode(t *testing.T, registries, token string) *testenv.Process {
	t.Helper()
	cmd := testenv.NodeIn(t, "examples/node", "counter.ts", "--register", registries)
	cmd.Env = append(cmd.Env, "MCPFRONT_REGISTER_TOKEN="+token)
	return testenv.StartCommand(t, cmd)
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
	task := c.StartTask("countTo", `{"to":20}`)
	task.Await(" of 20")
	frontend.Kill()
	testenv.StartFrontends(config, frontend)
	task.Await(" of 20")
	if status := first.Stop(); status != 0 {
		t.Errorf("the backend ends with status %d", status)
	}
	task.Await("waits for an instance")
	startNode(t, frontend.Registry, registryToken)
	task.Await(`"status":"completed"`, `"to":20}`).Lacks(`"from":0`)
}
