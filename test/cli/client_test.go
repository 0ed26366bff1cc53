package cli_test

import (
	"context"
	stdjson "encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestToolsReadsEveryPage(t *testing.T) {
	t.Parallel()
	demo := env{"MCPFRONT_PAGE_SIZE=3"}.start(t, "demo")
	text := demo.client("tools").want(0, "reserveStock productCode= quantity=\n", "getLowStockAlert [threshold=]\n", "search_posts").stdout
	var tools []struct {
		Name string `json:"name"`
	}
	fronttest.Check(t, json.Unmarshal([]byte(demo.client("tools", "--json").want(0).stdout), &tools))
	if len(tools) <= 3 || 2*len(tools) != strings.Count(text, "\n") {
		t.Fatalf("the JSON has %d tools, and the text is\n%s", len(tools), text)
	}
}

func TestCallTellsAToolErrorFromAFailure(t *testing.T) {
	t.Parallel()
	demo := start(t, "demo")
	demo.client("call", "reserveStock", "productCode=COMIC_BOOKS", "quantity=2").want(0, `"available":598`)
	demo.client("call", "getStockByProduct", `{"productCode":"COMIC_BOOKS"}`, "--json").want(0, `"structuredContent":{"available":598}`)
	piped := env{"MCPFRONT_URL=" + demo.URL()}.command(t, "call", "getStockByProduct", "-")
	piped.Stdin = strings.NewReader("\uFEFF{\"productCode\":\r\n\"POSTERS\"}\r\n")
	finish(t, piped).prints("{\"available\":8}\n")

	if got := demo.client("call", "getStockByProduct", "productCode=42").want(3, `"42"`); got.stdout != "" {
		t.Errorf("a tool error went to stdout: %s", got.stdout)
	}
	demo.client("call", "getStockByProduct", "--json").want(3, `"isError":true`, "productCode")
	demo.client("call", "noSuchTool").want(1, "noSuchTool", "-32602")
	demo.client("call", "getStockByProduct", "{oops").want(2, "invalid JSON")
	demo.client("call", "getStockByProduct", "COMIC_BOOKS").want(2, "NAME=VALUE")
	run(t, "tools", "--url", demo.URL()+"x").want(1, "404")
	run(t, "tools", "--url", "http://"+testenv.Address(t)).want(1, "cannot reach", "refused")
	run(t, "tools", "--url", testenv.Address(t)).want(2, "--url must look like")
}

func TestCallConfirmsOnlyWithYes(t *testing.T) {
	t.Parallel()
	demo := start(t, "demo")
	demo.client("call", "cancelOrder", "orderId=ORD-1002").want(1, "--yes")
	demo.client("call", "cancelOrder", "orderId=ORD-1002", "--yes").want(0, `"status":"cancelled"`)
}

func TestClientSendsItsToken(t *testing.T) {
	t.Parallel()
	demo := start(t, "demo", "--config", testenv.WriteFile(t, "front.yaml", tokenConfig(firstToken)+"  rules: [{tools: [reserveStock], scopes: [stock.write]}]"))
	demo.client("tools").want(1, "401", "--token")
	demo.client("tools", "--token", secondToken).want(1, "did not accept the token").without(secondToken)
	demo.client("call", "reserveStock", "productCode=POSTERS", "quantity=1", "--token", firstToken).want(1, "stock.write")
	env{"MCPFRONT_TOKEN=" + firstToken}.run(t, "tools", "--url", demo.URL()).want(0, "getStockByProduct")
}

func TestCallShowsWhyItsMessageIsTooLarge(t *testing.T) {
	t.Parallel()
	demo := env{"MCPFRONT_MAX_MESSAGE_BYTES=100000"}.start(t, "demo")
	for _, url := range []string{demo.URL(), strings.TrimSuffix(demo.URL(), "/mcp") + "/sse"} {
		call := env{}.command(t, "call", "getStockByProduct", "-", "--url", url)
		call.Stdin = strings.NewReader(`{"productCode":"` + strings.Repeat("x", 100_000) + `"}`)
		finish(t, call).want(1, "413", "over the limit of 100000 bytes (max_message_bytes)")
	}
}

func TestClientShowsTheMessageOfAnHTTPRefusal(t *testing.T) {
	t.Parallel()
	const plain, asJSON = "text/plain", "application/json"
	for name, c := range map[string]struct {
		status                  int
		contentType, body, want string
	}{
		"text":            {403, plain, "ask\r\nthe \x1b[2Jadmin\n", "403 Forbidden: ask the \uFFFD[2Jadmin\n"},
		"long text":       {500, plain, strings.Repeat("long ", 100_000), "long long…\n"},
		"only the status": {403, plain, "forbidden", "403 Forbidden\n"},
		"page":            {502, "text/html", "<html>oops</html>", "502 Bad Gateway\n"},
		"JSON-RPC":        {429, asJSON, `{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"slow down"}}`, "429 Too Many Requests: slow down\n"},
		"long JSON-RPC":   {400, asJSON, `{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"` + strings.Repeat("long ", 1000) + `"}}`, "long… (JSON-RPC error 1)"},
		"problem":         {403, "application/problem+json", `{"title":"No","detail":"the plan has ended"}`, ": the plan has ended\n"},
		"OAuth": {401, asJSON, `{"error":"invalid_token","error_description":"` + firstToken + ` has expired"}`,
			"[the token] has expired; it did not accept the token\n"},
	} {
		t.Run(name, func(t *testing.T) {
			url := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", c.contentType)
				w.WriteHeader(c.status)
				_, _ = w.Write([]byte(c.body))
			}))
			if got := run(t, "call", "a", "--url", url, "--token", firstToken).want(1, c.want).without(firstToken); len(got.stderr) > 700 {
				t.Errorf("it printed %d bytes, want one short line", len(got.stderr))
			}
		})
	}
}

func TestListenPrintsChanges(t *testing.T) {
	t.Parallel()
	front := start(t, "serve")
	lists := front.listen()
	testenv.StartCommand(t, env{}.command(t, "demo", "--register", front.Registry))
	lists.WaitLog("changed tools\n")
	front.eventually("reserveStock", "tools")
	front.eventually("search_posts", "tools")

	text, asJSON := front.listen("blog://latest", "stock://POSTERS"), front.listen("stock://POSTERS", "--json")
	front.client("call", "reserveStock", "productCode=POSTERS", "quantity=1").want(0)
	text.WaitLog("updated stock://POSTERS\n")
	asJSON.WaitLog(`{"method":"notifications/resources/updated","params":{`)
	if status := text.Stop(); status != 0 {
		t.Errorf("exit status %d after a signal, want 0", status)
	}
	front.Kill()
	if status := asJSON.Wait(); status != 1 {
		t.Errorf("exit status %d after the server died, want 1", status)
	}
}

// The official SDK's handler speaks an older revision unless it is stateless.
func TestClientKeepsDigitsWithAnyServer(t *testing.T) {
	t.Parallel()
	const schema = `{"type":"object","properties":{"n":{"type":"integer","maximum":9223372036854775807},"s":{"type":"string"}}}`
	foreign := mcp.NewServer(&mcp.Implementation{Name: "foreign"}, &mcp.ServerOptions{
		SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
	})
	foreign.AddResource(&mcp.Resource{URI: "echo://last", Name: "last"}, nil)
	foreign.AddTool(&mcp.Tool{Name: "echo", InputSchema: stdjson.RawMessage(schema)}, func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{StructuredContent: call.Params.Arguments}, foreign.ResourceUpdated(ctx, &mcp.ResourceUpdatedNotificationParams{URI: "echo://last"})
	})
	pick := func(*http.Request) *mcp.Server { return foreign }
	routes := http.NewServeMux()
	routes.Handle("/stateless", mcp.NewStreamableHTTPHandler(pick, &mcp.StreamableHTTPOptions{Stateless: true}))
	routes.Handle("/sessions", mcp.NewStreamableHTTPHandler(pick, nil))
	routes.Handle("/sse", mcp.NewSSEHandler(pick, nil))
	base := serveHTTP(t, routes)
	for _, path := range []string{"/stateless", "/sessions", "/sse"} {
		remote := endpoint{t, base + path}
		listener := remote.listen("echo://last")
		remote.client("tools", "--json").want(0, schema)
		remote.client("call", "echo", "n=9007199254740993", "s=12").prints(`{"n":9007199254740993,"s":"12"}` + "\n")
		listener.WaitLog("updated echo://last")
		if status := listener.Stop(); status != 0 {
			t.Errorf("%s: the listener's exit status is %d, want 0", path, status)
		}
	}
}

func TestToolsSearchesAsAModelWould(t *testing.T) {
	t.Parallel()
	config := testenv.WriteFile(t, "front.yaml", "search: {}\nviews: {plain: {backends: ['*']}}\n")
	demo := start(t, "demo", "--config", config)
	demo.client("tools").want(0, "search_tools query= [limit=]\n").without("reserveStock")
	if found := demo.client("tools", "--search", "reserve some stock").want(0).stdout; !strings.HasPrefix(found, "reserveStock productCode= quantity=\n") {
		t.Errorf("the search prints\n%s", found)
	}
	demo.client("tools", "--search", "reserveStock", "--json").want(0, `{"tools":[{"name":"reserveStock"`)
	demo.client("tools", "--search", "").want(0, "inventory: ")
	demo.client("tools", "--search", "zebra").want(0, `No tool matches "zebra"`)
	run(t, "tools", "--search", "stock", "--url", demo.URL()+"/plain").want(1, "does not search")
	// The code is text only if the tool's schema has been found.
	demo.client("call", "getStockByProduct", "productCode=42").want(3, `"42"`).without("invalid arguments")
	run(t, "check", "--config", config).want(0, "the whole catalog, with search: its list has 3 tools")

	replaceFile(t, config, "search: {pinned: [reserveStock]}\n")
	demo.eventually("reserveStock", "tools")
}
