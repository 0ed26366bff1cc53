package search_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

type row struct {
	Name   string   `json:"name"`
	Ledger []string `json:"ledger"`
}

type table struct {
	Rows []row `json:"rows"`
}

// archive has the tool "rows", with an output schema, and "export", which is the same as a task.
func archive() *backends.Backend {
	b := backends.New("archive")
	rows := func(_ context.Context, in order) (found table, _ error) {
		for range in.Count {
			found.Rows = append(found.Rows, row{"naïve 😀", []string{strings.Repeat("noise", 500)}})
		}
		return found, nil
	}
	backends.AddTool(b, backends.Tool{Name: "rows"}, rows)
	backends.AddTool(b, backends.Tool{Name: "export", Task: backends.MayBeTask}, rows)
	return b
}

var shortening = frontend.Policy{Name: "short", Omit: []string{"ledger"}, MaxResultBytes: 1000}

func TestOmitReachesEveryCopyAndTheSchema(t *testing.T) {
	t.Parallel()
	b, audit := archive(), fronttest.NewLog(t)
	const record = `{"id": 9007199254740993, "ledger": "noise"}`
	constant(b, backends.Tool{Name: "mixed"}, backends.Result{Structured: json.RawMessage(record), Content: []backends.Content{
		backends.Text("Found: " + record), backends.Embedded(backends.Contents{URI: "a://b", Text: record}),
	}})
	constant(b, backends.Tool{Name: "failing"}, backends.Result{Structured: json.RawMessage(record), IsError: true})
	config := frontend.Config{Audit: audit.Logger(), Views: map[string]frontend.View{"found": {Search: &frontend.Search{}}}}
	front := fronttest.Start(t, config, b)
	front.Send("tools/list", "").Answer().Has("ledger")
	stream, _ := front.Listen(`"toolsListChanged":true`)
	config.Policies = []frontend.Policy{shortening}
	fronttest.Check(t, front.Reload(config))
	stream.Hear("notifications/tools/list_changed", "")

	front.Send("tools/list", "").Answer().Has(`"required":["name"]`).Lacks("ledger")
	front.WithPath("/mcp/found").Call("search_tools", `{"query":"rows"}`).Has(`"required":["name"]`).Lacks("ledger")
	front.Call("rows", `{"count":2}`).Succeeded(`"structuredContent":{"rows":[{"name":"naïve 😀"},{"name":"naïve 😀"}]}`).Lacks("noise", "cut short")
	audit.Wait(`"policies":"short: omit changed, short: max_result_bytes allowed"`)
	want(t, strings.Count(front.Call("mixed", `{}`).Succeeded("Found: ").Lacks("noise").Text, "9007199254740993"), 3)
	front.Call("failing", `{}`).ToolError("9007199254740993").Lacks("noise")
	front.StartTask("export", `{"count":1}`).Await("completed").Has("naïve").Lacks("noise")
}

func TestALongResultIsCutAndSaysSo(t *testing.T) {
	t.Parallel()
	b, audit := archive(), fronttest.NewLog(t)
	text := func(size int) backends.Content { return backends.Text(strings.Repeat("é", size/2)) }
	constant(b, backends.Tool{Name: "exact"}, backends.Result{Content: []backends.Content{text(1000)}})
	constant(b, backends.Tool{Name: "long"}, backends.Result{Content: []backends.Content{text(600), text(4400)}})
	constant(b, backends.Tool{Name: "linked"}, backends.Result{Content: []backends.Content{backends.Embedded(backends.Contents{URI: "a://" + strings.Repeat("b", 2000), Text: "x"})}})
	constant(b, backends.Tool{Name: "picture", OutputSchema: `{"type":"object"}`}, backends.Result{
		Structured: json.RawMessage(`{"width":9}`), Content: []backends.Content{backends.Image(make([]byte, 3000), "image/png"), backends.Text("A cat")},
	})
	front := fronttest.Start(t, frontend.Config{
		Audit: audit.Logger(), Search: &frontend.Search{}, Policies: []frontend.Policy{{MaxResultBytes: 2000}, shortening},
	}, b)
	session := front.Connect(nil)
	want(t, session.Call("exact", `{}`), strings.Repeat("é", 500))
	if told := fronttest.Text(session.Succeeds("long", `{}`, "it has 5000 bytes, and the limit is 1000", "narrow the request")); len(told) > 1002 || len(told) < 990 {
		t.Errorf("the text has %d bytes", len(told))
	}
	front.Call("linked", `{}`).Succeeded("cut short").Lacks("a://")
	front.Call("picture", `{}`).Succeeded("A cat", "4005 bytes", `"structuredContent":{"width":9}`).Lacks("image/png")

	// A client would refuse a success without its structured content, unless it knows of no schema.
	front.Call("rows", `{"count":100}`).ToolError(`{\"rows\":[{\"name\"`, "The call succeeded.").Lacks("structuredContent", "noise")
	audit.Wait(`"name":"rows","backend":"archive","outcome":"ok","policies":"short: omit changed, short: max_result_bytes changed"`)
	front.Call("call_tool", wrap("rows", `{"count":100}`)).Succeeded("cut short").Lacks("structuredContent")
	front.StartTask("export", `{"count":100}`).Await("completed").ToolError("cut short")
	front.StartTask("call_tool", wrap("export", `{"count":100}`)).Await("completed").Succeeded("cut short")
	session.Succeeds("call_tool", wrap("export", `{"count":100}`), "cut short")
}

func TestStrictClientsTakeWhatTheyGet(t *testing.T) {
	t.Parallel()
	front := fronttest.Start(t, frontend.Config{Search: &frontend.Search{Pinned: []string{"rows"}}, Policies: []frontend.Policy{shortening}}, archive())
	for _, client := range []string{"1.x", "2.x"} {
		fronttest.Contains(t, testenv.Output(t, testenv.Node(t, "search.js", client, front.URL)), fmt.Sprintf("%s took every result", client))
	}
}

func TestMistakesInTheNewKeysAreRefused(t *testing.T) {
	t.Parallel()
	for problem, policy := range map[string]frontend.Policy{
		"must not be negative": {MaxResultBytes: -1}, "cannot be empty": {Omit: []string{""}}, "name of one field": {Omit: []string{"a,"}}, "does nothing": {Omit: []string{}},
	} {
		_, err := frontend.New(frontend.Config{Policies: []frontend.Policy{policy}})
		fronttest.Contains(t, fmt.Sprint(err), "policies[0]", problem)
	}
}
