package conns_test

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func startNode(t *testing.T, registry string) *testenv.Process {
	t.Helper()
	return testenv.StartCommand(t, testenv.NodeBackend(t, map[string]any{"register": []string{registry}}))
}

// grpc-js words its refusal a little differently from Go's gRPC.
func TestRequestOverAnInstancesLimitIsNotSaidToHaveRun(t *testing.T) {
	t.Parallel()
	r := fronttest.Start(t, frontend.Config{Limits: frontend.Limits{MaxMessageBytes: 32 << 20}})
	startNode(t, r.Registry).WaitLog("refused: []")
	r.Send("prompts/get", `"name":"greet","arguments":{"name":"`+strings.Repeat("x", 17<<20)+`"}`).Next().Has("the request is over its limit")
}

// A stopped process looks just like one whose only thread is busy.
func TestStalledInstanceKeepsItsCall(t *testing.T) {
	t.Parallel()
	r := fronttest.Start(t, frontend.Config{Limits: frontend.Limits{Lease: time.Minute}})
	node := startNode(t, r.Registry)
	node.WaitLog("refused: []")
	waitHealth(t, r, "healthy")
	r.Call("increment", `{"by":1}`).Succeeded()

	node.Signal(syscall.SIGSTOP)
	held := callLater(r, "increment", `{"by":2}`)
	waitHealth(t, r, "unreachable")
	node.Signal(syscall.SIGCONT)
	fronttest.Check(t, fronttest.Receive(t, held))
	waitHealth(t, r, "healthy")
	r.Call("increment", `{"by":1}`).Succeeded(`"count":4`)
}
