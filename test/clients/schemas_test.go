package clients

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestTypeScriptClientKeepsAListWithBooleanSchemasAndForeignPatterns(t *testing.T) {
	t.Parallel()
	b := backends.New("schemas")
	backends.AddTool(b, backends.Tool{
		Name:        "lookup",
		InputSchema: `{"type":"object","properties":{"data":true,"never":false,"id":{"pattern":"\\-"}}}`,
		OutputSchema: `{"type":"object","properties":{"data":true,"id":{"type":"string","pattern":"^a\\-b$"},
			"code":{"pattern":"^[a\\-b]+$"},"other":{"not":{"pattern":"\\_"}}}}`,
	}, func(context.Context, json.RawMessage) (json.RawMessage, error) {
		return json.RawMessage(`{"data":1,"id":"a-b","other":"x"}`), nil
	})
	r := fronttest.Start(t, frontend.Config{}, b)

	script := testenv.StartCommand(t, testenv.Node(t, "schemas1.js", "http://"+r.MCP+"/mcp"))
	if status := script.Wait(); status != 0 {
		t.Fatalf("the script ended with status %d", status)
	}
	script.WaitLog(`[{"data":{},"never":{"not":{}},"id":{"pattern":"\\-"}},` +
		`{"data":{},"id":{"type":"string"},"code":{"pattern":"^[a\\-b]+$"},"other":{}},{"data":1,"id":"a-b","other":"x"}]`)

	response, err := http.Get("http://" + r.Admin + "/status.json")
	fronttest.Check(t, err)
	defer response.Body.Close()
	if status, _ := io.ReadAll(response.Body); !strings.Contains(string(status), "-b$` is dropped from the output schema") {
		t.Errorf("the status has no warning: %s", status)
	}
}
