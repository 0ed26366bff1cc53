package newcomer_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestNewGoModuleBuildsAndTestsTheDocumentedBackend(t *testing.T) {
	t.Parallel()
	const page = "docs/testing.md"
	folder, frontend := t.TempDir(), testenv.NewFrontend(t)
	for _, block := range testenv.Blocks(t, page, "go") {
		name, _, _ := strings.Cut(strings.TrimPrefix(block, "// "), "\n")
		fronttest.Check(t, os.WriteFile(filepath.Join(folder, name), []byte(strings.ReplaceAll(block, "127.0.0.1:9001", frontend.Registry)), 0o600))
	}
	commands := testenv.Command(t, "sh", "-e", "-c", testenv.Blocks(t, page, "sh")[0]+"go list -deps -test\n")
	commands.Dir, commands.Env = folder, append(commands.Env, "MCPFRONT="+testenv.Path(t), "GOWORK=off")
	output := testenv.Output(t, commands)
	fronttest.Contains(t, output, "PASS", "mcpfront/backends/backendstest\n")
	fronttest.Lacks(t, output, "redis", "mcpfront/frontend", "adapter", "k8s.io", "cel.dev")

	testenv.StartFrontends(testenv.Blocks(t, page, "yaml")[0], frontend)
	testenv.Start(t, filepath.Join(folder, "reports"))
	client := fronttest.NewClient(t, frontend.URL()).WithToken("a-token-of-at-least-32-characters")
	client.WaitTools("delete_report")
	client.Send("resources/list", "").Answer().Has(`"uri":"report://q1"`)
	client.Send("resources/read", `"uri":"report://q1"`).Answer().Has("Sales are up.")
}
