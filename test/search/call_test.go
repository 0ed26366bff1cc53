package search_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

func TestACallThroughCallToolIsTheToolsOwn(t *testing.T) {
	t.Parallel()
	s, audit := newShop(), fronttest.NewLog(t)
	orders := frontend.Selector{Tools: []string{"placeOrder"}}
	front := fronttest.Start(t, frontend.Config{
		Search: &frontend.Search{}, Audit: audit.Logger(), AuditArguments: true,
		Policies:   []frontend.Policy{{Name: "few", Selector: orders, Require: "arguments.count < 10", Confirm: true}},
		RateLimits: []frontend.RateLimit{{Selector: frontend.Selector{Tools: []string{"getStock"}}, Calls: 2, Every: time.Hour}},
	}, s.Backend)
	front.Call("getStock", `{"count":1}`).Succeeded()
	front.Call("call_tool", wrap("getStock", `{"count":9007199254740993,"pin":"hunter2"}`)).Succeeded(`"structuredContent":{"count":9007199254740993}`)
	front.Send("tools/call", `"name":"call_read_only_tool","arguments":`+wrap("getStock", `{"count":1}`)).Is(429)
	audit.Wait(`"name":"getStock","via":"call_tool","backend":"shop","outcome":"ok"`)

	front.Call("call_tool", wrap("placeOrder", `{"count":10}`)).ToolError(`the policy \"few\" does not allow it`).Lacks("inputSchema")
	asking := front.Client
	asking.Capabilities = `{"elicitation":{}}`
	question := asking.Call("call_tool", wrap("placeOrder", `{"count":2}`)).Has("input_required", "placeOrder")
	answer := func(arguments string) fronttest.Message {
		return asking.Send("tools/call", fmt.Sprintf(`"name":"call_tool","arguments":%s,"requestState":%q,%s`,
			wrap("placeOrder", arguments), question.Result.RequestState, fronttest.Yes(question))).Answer()
	}
	answer(`{"count":3}`).Failed(-32602, "requestState")
	answer(`{"count":2}`).Succeeded(`{"count":2}`)
	answer(`{"count":2}`).ToolError("used already")
	want(t, s.runs.Load(), 3)

	front.Call("call_tool", `{"name":"placeOrder","pin":"hunter2"}`).ToolError("pin", `\"arguments\": {`)
	audit.Wait(`"name":"call_tool","outcome":"tool_error"`)
	fronttest.Lacks(t, audit.String(), "hunter2")
}

func TestMistakesAreToolErrorsThatHelp(t *testing.T) {
	t.Parallel()
	s := newShop()
	backends.AddTool(s.Backend, backends.Tool{Name: "locate", InputSchema: `{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`},
		func(_ context.Context, in json.RawMessage) (string, error) { return string(in), nil })
	backends.AddTool(s.Backend, backends.Tool{Name: "sulk"}, func(context.Context, struct{}) (string, error) { return "", backends.ToolError("no") })
	front := fronttest.Start(t, frontend.Config{Search: &frontend.Search{}}, s.Backend)
	session := front.Connect(nil)
	session.Fails("call_tool", wrap("placeOrder", `{"count":0}`), "count: ", `The inputSchema of placeOrder: {"type":"object"`, "How many crates")
	want(t, session.Call("call_tool", `{"name":"sulk"}`), "isError: no")
	session.Fails("call_tool", wrap("placeorder", `{}`), `unknown tool "placeorder"`, "search_tools")
	session.Fails("call_tool", wrap("search_tools", `{}`), "by itself")
	session.Fails("call_tool", wrap("call_tool", wrap("placeOrder", `{"count":1}`)), "by itself")
	session.Fails("call_tool", `{}`, "name")
	session.Fails("call_tool", wrap("placeOrder", `[1]`), "arguments")
	session.Fails("call_read_only_tool", wrap("placeOrder", `{"count":1}`), "did not run", "call_tool")
	session.Fails("call_read_only_tool", wrap("mcpfront_cancel_task", `{"taskId":"x"}`), "not marked as read-only")
	want(t, s.runs.Load(), 0)
	want(t, session.Tool("call_read_only_tool").Annotations.ReadOnlyHint, true)
	want(t, session.Tool("call_tool").Annotations.ReadOnlyHint, false)

	session.Succeeds("call_read_only_tool", wrap("getStock", `"{\"count\":\"4\"}"`), `{"count":4}`)
	session.Succeeds("call_tool", wrap("locate", `null`), `{}`)
	session.Succeeds("call_tool", wrap("locate", `{"region":"eu"}`), "eu")
}

func TestABackendsToolMayHaveTheNameOfAnAddedOne(t *testing.T) {
	t.Parallel()
	upstream := backends.New("upstream")
	constant(upstream, backends.Tool{Name: "search_tools"}, backends.Result{Content: []backends.Content{backends.Text("theirs")}})
	front := fronttest.Start(t, frontend.Config{Views: map[string]frontend.View{"found": {Search: &frontend.Search{Pinned: []string{"*"}}}}}, upstream)
	front.Call("search_tools", `{}`).Succeeded("theirs")
	searching := front.WithPath("/mcp/found").Connect(nil)
	want(t, searching.ToolNames(), ownTools)
	want(t, search(t, searching, "upstream").names(), "search_tools")
	searching.Succeeds("call_tool", wrap("search_tools", `{}`), "theirs")
	fronttest.Contains(t, fmt.Sprint(front.Status().Backends[0].Offers[0].Warnings), "can only be called through call_tool")
}

func TestProgressQuestionsAndTasksPassThroughCallTool(t *testing.T) {
	t.Parallel()
	b, release := backends.New("jobs"), make(chan struct{})
	backends.AddTool(b, backends.Tool{Name: "count"}, func(ctx context.Context, _ struct{}) (string, error) {
		backends.Progress(ctx, 1, 2, "halfway")
		return "counted", nil
	})
	backends.AddTool(b, backends.Tool{Name: "wipe"}, func(ctx context.Context, _ struct{}) (string, error) {
		return "wiped", backends.Confirm(ctx, "Really?")
	})
	backends.AddTool(b, backends.Tool{Name: "export", Task: backends.MayBeTask}, func(ctx context.Context, _ struct{}) (string, error) {
		select {
		case <-release:
		case <-ctx.Done():
		}
		return "exported", nil
	})
	front := fronttest.Start(t, frontend.Config{Search: &frontend.Search{}, Limits: frontend.Limits{TaskWait: 50 * time.Millisecond}}, b)
	watching := front.Client
	watching.Meta = `"progressToken":7`
	stream := watching.Send("tools/call", `"name":"call_tool","arguments":{"name":"count"}`)
	stream.Next().Has(`"progressToken":7`, "halfway")
	stream.Answer().Succeeded("counted")
	for _, version := range []string{"2026-07-28", "2025-11-25"} {
		fronttest.ConnectOver(t, front.Streamable(), version, agreeing).Succeeds("call_tool", `{"name":"wipe"}`, "wiped")
	}

	want(t, fmt.Sprint(front.WithTasks().Tools()), "["+ownTools+"]")
	want(t, fmt.Sprint(front.Tools()), "[call_read_only_tool call_tool mcpfront_cancel_task mcpfront_get_task search_tools]")
	task := front.StartTask("call_tool", `{"name":"export"}`)
	waited := front.Call("call_tool", `{"name":"export"}`).Succeeded("mcpfront_get_task")
	close(release)
	task.Await("exported")
	id := regexp.MustCompile(`"mcpfront/taskId":("[^"]+")`).FindStringSubmatch(waited.Text)[1]
	fronttest.Await(t, func() string {
		return front.Call("call_read_only_tool", wrap("mcpfront_get_task", `{"taskId":`+id+`}`)).Text
	}, "exported")
}

var agreeing = &mcp.ClientOptions{ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"confirm": true}}, nil
}}
