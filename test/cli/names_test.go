package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestPrefixCountsInTheCutOfALongName(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 64)
	document := testenv.WriteFile(t, "pets.yaml", strings.Replace(startPets(t), "getPet", long, 1))
	config := func(prefix string) string {
		return fmt.Sprintf("views: {old: {tools: [gh_%s]}}\nbackends: [{name: pets, openapi: {spec: %q}, prefix: %s}]", long, document, prefix)
	}
	path, cut := testenv.WriteFile(t, "front.yaml", config("gh_")), "gh_"+long[:54]+"_7ce100"
	run(t, "check", "--config", path).want(0, "tool  "+cut+" ", "view old at /mcp/old: 1 tool").without("warning")

	front := start(t, "serve", "--config", path)
	front.eventually(cut, "tools")
	for _, name := range []string{cut, "gh_" + long} {
		front.post(name, `{"id":7}`, "").Answer().Succeeded(`{"id":7}`)
	}
	hangUp(t, front.Process, path, config("github_"), "config reloaded")
	front.eventually("github_"+long[:50]+"_7ce100", "tools")

	// The prefix in the file of "adapt" is not the frontend's, so it cuts nothing.
	other := start(t, "serve")
	testenv.StartCommand(t, env{}.command(t, "adapt", "--config", path, "--register", other.Registry))
	other.eventually(long, "tools")
}

func TestCheckSaysWhyAnAppCannotCallItsTool(t *testing.T) {
	t.Parallel()
	node := testenv.Node(t, "node_modules/@modelcontextprotocol/server-basic-vanillajs/dist/index.js", "--stdio")
	config := testenv.WriteFile(t, "front.yaml", fmt.Sprintf(`
backends:
  - {name: clock, prefix: clock_, mcp: {command: [%q, %q, %q], dir: %q}}
  - {name: pets, openapi: {spec: %q}, rename: {getPet: get-time}}
`, node.Args[0], node.Args[1], node.Args[2], node.Dir, testenv.WriteFile(t, "pets.yaml", startPets(t))))
	run(t, "check", "--config", config).want(0,
		`warning: clock_get-time: its backend's apps cannot call it by the name "get-time", which is also a name of the tool "get-time" of backend "pets"`)
}
