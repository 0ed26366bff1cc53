package clients

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/mcpadapter"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestTypeScriptClientKeepsWhatACarelessServerSends(t *testing.T) {
	t.Parallel()
	times := map[string]string{
		"2025-01-12T15:00:58.10+01:00": "2025-01-12T15:00:58.10+01:00",
		"2025-01-12T15:00:58.123456":   "2025-01-12T15:00:58.123456Z",
		"2025-01-12 15:00:58z":         "2025-01-12T15:00:58Z",
		"2025-01-12T5:00:58,5-0530":    "2025-01-12T05:00:58.5-05:30",
		"2025-01-12T15:00Z":            "2025-01-12T15:00:00Z",
		"2025-01-12":                   "2025-01-12T00:00:00Z",
		"2025-01-12T15:00:58+24:00":    "undefined",
		"2025-02-30T15:00:58Z":         "undefined",
		"yesterday":                    "undefined",
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "careless"}, nil)
	read := func(_ context.Context, r *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: r.Params.URI, Text: r.Params.URI}}}, nil
	}
	result := &mcp.CallToolResult{Meta: mcp.Meta{"progressToken": nil, "io.modelcontextprotocol/related-task": "none"}}
	for sent := range times {
		dated, id := &mcp.Annotations{LastModified: sent, Priority: 7}, len(result.Content)
		server.AddResource(&mcp.Resource{URI: fmt.Sprint("dated://", id), Name: "resource " + sent, Annotations: dated}, read)
		template := fmt.Sprintf("dated://%d/{part}", id)
		server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: template, Name: "template " + sent, Annotations: dated}, read)
		result.Content = append(result.Content, &mcp.TextContent{Text: "content " + sent, Annotations: dated})
	}
	server.AddTool(&mcp.Tool{Name: "dated", InputSchema: map[string]string{"type": "object"}},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return result, nil })
	upstream := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(upstream.Close)

	options := adapter.Options{Logger: fronttest.NewLog(t).Logger()}
	adapted, err := mcpadapter.New("careless", mcpadapter.Config{URL: upstream.URL}, options)
	fronttest.Check(t, err)
	fronttest.Run(t, adapted.Run)
	fronttest.Receive(t, adapted.Loaded())
	replica := fronttest.Start(t, frontend.Config{}, adapted.Backend())
	script := testenv.StartCommand(t, testenv.Node(t, "strict1.js", replica.URL))
	for sent, want := range times {
		for _, kind := range []string{"resource", "template", "content"} {
			script.WaitLog(fmt.Sprintf("%s %s is %s.", kind, sent, want))
		}
	}
}
