package newcomer_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const nodePage = "docs/typescript.md"

// npmProject returns a folder outside the checkout that holds only the packed library.
func npmProject(t *testing.T) string {
	t.Helper()
	project, tarball := t.TempDir(), testenv.PackLibrary(t)
	fronttest.Check(t, os.WriteFile(filepath.Join(project, filepath.Base(tarball)), []byte(testenv.ReadFile(t, tarball)), 0o600))
	return project
}

func npmShell(t *testing.T, project, script string) *exec.Cmd {
	t.Helper()
	shell := testenv.NodeCommand(t, project, "sh", "-ec", script)
	shell.Env = append(shell.Env, "npm_config_prefer_offline=true", "npm_config_ignore_scripts=true", "npm_config_audit=false", "npm_config_fund=false")
	return shell
}

// nodeServe runs a project's backend, and returns a client of the frontend that it has joined.
func nodeServe(t *testing.T, project, script string) fronttest.Client {
	t.Helper()
	frontend := testenv.NewFrontend(t)
	testenv.StartFrontends("", frontend)
	backend := npmShell(t, project, script)
	backend.Env = append(backend.Env, "MCPFRONT_REGISTER="+frontend.Registry)
	testenv.StartCommand(t, backend).WaitLog("refused: []")
	frontend.WaitInstances(1)
	return fronttest.NewClient(t, frontend.URL())
}

func TestNpmProjectFromTheDocsAlone(t *testing.T) {
	t.Parallel()
	project, scripts := npmProject(t), testenv.Blocks(t, nodePage, "sh")
	if len(scripts) != 2 {
		t.Fatalf("%s has %d scripts, want one that installs and one that builds and tests", nodePage, len(scripts))
	}
	testenv.Output(t, npmShell(t, project, scripts[0]))
	for _, block := range slices.Concat(testenv.Blocks(t, nodePage, "jsonc"), testenv.Blocks(t, nodePage, "ts")) {
		name, _, _ := strings.Cut(strings.TrimPrefix(block, "// "), "\n")
		fronttest.Check(t, os.WriteFile(filepath.Join(project, name), []byte(block), 0o600))
	}
	fronttest.Contains(t, testenv.Output(t, npmShell(t, project, scripts[1])), "pass 3", "fail 0")

	c := nodeServe(t, project, "exec node dist/main.js").WithTasks()
	listener, _ := c.Listen(`"resourceSubscriptions":["stock://tea"]`)
	asking := c.Call("order", `{"product":"tea"}`).Has("Order 1 of tea?")
	confirmed := fmt.Sprintf(`"name":"order","arguments":{"product":"tea"},"requestState":%q,%s`, asking.Result.RequestState, fronttest.Yes(asking))
	c.Send("tools/call", confirmed).Answer().Succeeded(`"structuredContent":{"left":9}`)
	listener.Hear("notifications/resources/updated", "stock://tea")
	c.Send("resources/read", `"uri":"stock://tea"`).Answer().Succeeded(`"text":"9"`)
	c.Send("prompts/get", `"name":"restock","arguments":{"product":"tea"}`).Answer().Succeeded("more tea?")
	c.StartTask("export", `{"pages":2}`).Await(`"status":"completed"`, "exported 2 pages")
}

func TestNodeExampleWorksWhenCopiedOut(t *testing.T) {
	t.Parallel()
	project := npmProject(t)
	for _, name := range []string{"package.json", "counter.ts"} {
		fronttest.Check(t, os.WriteFile(filepath.Join(project, name), []byte(testenv.ReadFile(t, testenv.Path(t, "examples/node", name))), 0o600))
	}
	testenv.Output(t, npmShell(t, project, "npm install"))
	c := nodeServe(t, project, "exec npm start")
	c.Call("increment", `{"by":2}`).Succeeded(`"structuredContent":{"count":2}`)
	c.Send("resources/read", `"uri":"counter://value"`).Answer().Succeeded(`"text":"2"`)
}
