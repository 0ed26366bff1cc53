package clients

import (
	"testing"

	"github.com/mcpfront/mcpfront/test/testenv"
)

// The scripts in test/node assert for themselves.
func TestTypeScriptClientsDriveTheDemo(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ script, transport, version string }{
		{"sdk1.js", "http", newest}, {"sdk1.js", "sse", newest}, {"sdk1.js", "stdio", newest},
		{"client2.js", "http", "2026-07-28"}, {"client2.js", "stdio", "2026-07-28"}, {"client2.js", "http", newest},
	} {
		t.Run(c.script+" "+c.transport+" "+c.version, func(t *testing.T) {
			t.Parallel()
			target := testenv.Build(t, "cmd/mcpfront")
			if c.transport != "stdio" {
				target = "http://" + startDemo(t).MCP
			}
			script := testenv.StartCommand(t, testenv.Node(t, c.script, c.transport, target, c.version))
			if status := script.Wait(); status != 0 {
				t.Fatalf("the script ended with status %d", status)
			}
			script.WaitLog("heard stock://COMIC_BOOKS")
		})
	}
}
