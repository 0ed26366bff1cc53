package fleet_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// startDocumentedClients runs each client's example from docs/listeners.md. They print the tools that they know.
func startDocumentedClients(t *testing.T, url string) (clients []*testenv.Process) {
	t.Helper()
	blocks := testenv.Blocks(t, "docs/listeners.md", "js")
	if len(blocks) != 4 {
		t.Fatalf("docs/listeners.md has %d examples, want the shared function and three clients", len(blocks))
	}
	given := fmt.Sprintf("const url = %q, show = (tools) => console.log(tools.map((tool) => tool.name ?? tool.id).join());\n", url)
	for _, example := range blocks[1:] {
		// Mastra's interval is the one thing that is changed.
		script := given + blocks[0] + strings.Replace(example, "30_000", "500", 1)
		command := testenv.NodeIn(t, "test/frameworks", "--input-type=module")
		command.Stdin, command.Env = strings.NewReader(script), append(command.Env, "MASTRA_TELEMETRY_DISABLED=1")
		clients = append(clients, testenv.StartCommand(t, command))
	}
	return clients
}

func TestDocumentedLinesListenAgainAfterARestart(t *testing.T) {
	t.Parallel()
	frontend := testenv.NewFrontend(t)
	f := &fleet{t: t, config: fmt.Sprintf("audit: false\nlease: %v\n", lease), frontends: []*testenv.Frontend{frontend}}
	testenv.StartFrontends(f.config, frontend)
	f.startInstance()
	f.waitListed("count")
	clients := startDocumentedClients(t, frontend.URL())
	wantShown := func(tool string) {
		t.Helper()
		_, err := f.direct(0).call("count", order{Offer: tool})
		fronttest.Check(t, err)
		for _, c := range clients {
			c.WaitLog(tool)
		}
	}
	wantShown("first")

	for _, ending := range []struct {
		name string
		stop func()
	}{{"stopped", func() { frontend.Stop() }}, {"killed", func() { frontend.Kill() }}} {
		ending.stop()
		testenv.StartFrontends(f.config, frontend)
		f.waitInstances(1)
		// A client may see the first tool by reading again. For the second it is listening already.
		wantShown(ending.name + "1")
		waitListeners(frontend, len(clients))
		wantShown(ending.name + "2")
	}
}
