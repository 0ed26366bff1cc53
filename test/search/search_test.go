package search_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestEachEndpointChoosesWhetherItSearches(t *testing.T) {
	t.Parallel()
	s := newShop()
	s.add(backends.Tool{Name: "showChart", Meta: json.RawMessage(`{"ui":{"resourceUri":"ui://chart"}}`)})
	s.add(backends.Tool{Name: "pollChart", Meta: json.RawMessage(`{"ui":{"visibility":["app"]}}`)})
	config := frontend.Config{Search: &frontend.Search{Pinned: []string{"get*"}}, Views: map[string]frontend.View{
		"plain":   {Selector: frontend.Selector{Tools: []string{"placeOrder"}}},
		"all":     {Search: &frontend.Search{}},
		"reading": {Selector: frontend.Selector{Hints: []string{"read_only"}}, Search: &frontend.Search{Pinned: []string{"place*", "typo"}}},
	}}
	front := fronttest.Start(t, config, s.Backend)
	at := func(view string) *fronttest.Session { return front.WithPath("/mcp" + view).Connect(nil) }
	want(t, at("").ToolNames(), "call_read_only_tool call_tool getStock search_tools showChart")
	want(t, at("/all").ToolNames(), ownTools+" showChart")
	want(t, at("/reading").ToolNames(), ownTools)
	want(t, at("/plain").ToolNames(), "placeOrder")
	fronttest.Contains(t, at("/plain").Call("search_tools", `{}`), "failed: ", "unknown tool")
	fronttest.Contains(t, strings.Join(front.Status().Warnings, "\n"), `views.reading.search.pinned: no tool matches "typo"`)

	want(t, search(t, at("/reading"), "crates").names(), "getStock")
	at("/reading").Fails("call_tool", wrap("placeOrder", `{"count":1}`), "unknown tool")
	at("/all").Succeeds("placeOrder", `{"count":2}`, `{"count":2}`)

	// An app's own tool is listed for its host, and out of a model's reach.
	host := front.Client
	host.Capabilities = `{"extensions":{"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}}}`
	fronttest.Contains(t, strings.Join(host.Tools(), " "), "pollChart")
	host.Call("pollChart", `{"count":1}`).Succeeded()
	host.Call("search_tools", `{"query":"pollChart"}`).Succeeded("showChart").Lacks("pollChart")
	host.Call("call_tool", wrap("pollChart", `{"count":1}`)).ToolError("unknown tool")

	config.Search = nil
	fronttest.Check(t, front.Reload(config))
	want(t, at("").ToolNames(), "getStock placeOrder showChart")
}

func TestACallerLearnsNothingOfToolsThatItMayNotCall(t *testing.T) {
	t.Parallel()
	vault, s := backends.New("vault"), newShop()
	constant(vault, backends.Tool{Name: "openSafe", Description: "Opens the safe with the crates of gold.", Scopes: []string{"gold"}}, backends.Result{})
	s.add(backends.Tool{Name: "launder", Scopes: []string{"gold"}})
	s.add(backends.Tool{Name: "inspect", Description: "A guard for crates."})
	front := fronttest.Start(t, frontend.Config{
		Search:   &frontend.Search{Pinned: []string{"launder"}},
		Auth:     frontend.Auth{Tokens: []frontend.Token{{Name: "clerk", Token: "clerk"}, {Name: "boss", Token: "boss", Scopes: []string{"gold"}}}},
		Policies: []frontend.Policy{{Selector: frontend.Selector{Tools: []string{"launder"}}, Guard: &frontend.Guard{Backend: "shop", Tool: "inspect"}}},
	}, vault, s.Backend)
	clerk, boss := front.WithToken("clerk"), front.WithToken("boss")
	boss.Send("tools/list", "").Answer().Has("tools: shop, vault.", "launder")
	boss.Call("search_tools", `{"query":"crates"}`).Succeeded("openSafe").Lacks("inspect")
	boss.Call("search_tools", `{}`).Succeeded("shop: 3", "vault: 1, such as openSafe")

	clerk.Send("tools/list", "").Answer().Has("tools: shop.", `"cacheScope":"private"`).Lacks("vault", "launder")
	clerk.Call("search_tools", `{"query":"crates","limit":20}`).Succeeded("getStock").Lacks("openSafe", "launder", "inspect")
	// What is hidden gets the very answer that something absent gets.
	absent := clerk.Call("search_tools", `{"query":"zebra"}`).Succeeded("No tool matches", "shop: 2, such as getStock, placeOrder", `"tools":[]`)
	for _, query := range []string{"openSafe", "vault", "gold", "launder", "inspect"} {
		want(t, clerk.Call("search_tools", `{"query":"`+query+`"}`).Text, strings.ReplaceAll(absent.Text, "zebra", query))
	}
	refusal := clerk.Send("tools/call", `"name":"call_tool","arguments":`+wrap("openSafe", `{}`)).Is(403)
	fronttest.Contains(t, refusal.Header.Get("WWW-Authenticate"), "insufficient_scope", "gold")
	stream := clerk.WithPath("/sse").Do(http.MethodGet, "")
	clerk.WithPath(stream.Next().Text).Legacy("tools/call", `"name":"call_tool","arguments":`+wrap("openSafe", `{}`)).Is(403)
	boss.Call("call_tool", wrap("inspect", `{}`)).ToolError("unknown tool")
}

func TestAnArgumentThatAPolicySetsIsNotFound(t *testing.T) {
	t.Parallel()
	config := frontend.Config{Search: &frontend.Search{}}
	front := fronttest.Start(t, config, newShop().Backend)
	session := front.Connect(nil)
	want(t, search(t, session, "pin").names(), "getStock placeOrder")
	config.Policies = []frontend.Policy{{Selector: frontend.Selector{Tools: []string{"getStock"}}, Set: map[string]string{"pin": "'1'"}}}
	fronttest.Check(t, front.Reload(config))
	want(t, search(t, session, "pin").names(), "placeOrder")
}

func TestAnswersAreBounded(t *testing.T) {
	t.Parallel()
	big := backends.New("big")
	schema := func(size int) string {
		return `{"type":"object","required":["a"],"properties":{"a":{"type":"object","properties":{"b":{"type":"string","description":"` + strings.Repeat("x ", size/2) + `"}}}}}`
	}
	for i := range 30 {
		constant(big, backends.Tool{Name: fmt.Sprint("small", i), Description: "A pebble."}, backends.Result{})
		constant(big, backends.Tool{Name: fmt.Sprint("large", i), Description: "A rock." + strings.Repeat(" é", 500), InputSchema: schema(20_000)}, backends.Result{})
	}
	constant(big, backends.Tool{Name: "huge", Description: strings.Repeat("\x01", 100_000), InputSchema: schema(200_000)}, backends.Result{})
	all := []*backends.Backend{big}
	for i := range 200 {
		all = append(all, backends.New(fmt.Sprintf("team%03d-%s", i, strings.Repeat("n", 40))))
		constant(all[i+1], backends.Tool{Name: fmt.Sprint("tool", i)}, backends.Result{})
	}
	front := fronttest.Start(t, frontend.Config{Search: &frontend.Search{}}, all...)
	session := front.Connect(nil)
	if list := front.Send("tools/list", "").Answer().Has("more, which an empty query lists"); len(list.Text) > 4<<10 {
		t.Errorf("the list has %d bytes", len(list.Text))
	}
	for arguments, count := range map[string]int{``: 5, `,"limit":null`: 5, `,"limit":"2"`: 2, `,"limit":3.0`: 3, `,"limit":1e30`: 20} {
		want(t, strings.Count(session.Call("search_tools", `{"query":"pebble"`+arguments+`}`), "inputSchema"), count)
	}
	session.Fails("search_tools", `{"query":"pebble","limit":-1}`, "limit")

	rocks := search(t, session, "rock")
	want(t, fmt.Sprint(len(rocks.Tools), len(rocks.More)), "3 2")
	named := search(t, session, rocks.More[0].Name)
	want(t, fmt.Sprint(len(named.Tools), len(named.More), named.Tools[0].Name), "1 4"+rocks.More[0].Name)
	huge := search(t, session, "huge")
	fronttest.Contains(t, fmt.Sprint(huge.Help, huge.Tools[0].InputSchema), "only a part", "required:[a]", "b:map[type:string]")
	for _, found := range []findings{rocks, huge, search(t, session, ""), search(t, session, strings.Repeat("zebra ", 100_000))} {
		if found.size > 66<<10 {
			t.Errorf("an answer has %d bytes: %s", found.size, found.names())
		}
	}
	if refusal := session.Call("call_tool", wrap("huge", `{}`)); len(refusal) > 66<<10 || !strings.Contains(refusal, `"required":["a"]`) {
		t.Errorf("the refusal has %d bytes: %.300s", len(refusal), refusal)
	}
}

func TestEveryRevisionSearchesOnAnyReplica(t *testing.T) {
	t.Parallel()
	s := newShop()
	constant(s.Backend, backends.Tool{Name: "listSizes", OutputSchema: `{"type":"array"}`}, backends.Result{Structured: []int{1}})
	config := frontend.Config{
		Search: &frontend.Search{}, Redis: testenv.StartRedis(t).URL(), Secrets: []string{strings.Repeat("s", 32)},
		Backends: map[string]frontend.BackendSettings{"shop": {Prefix: "acme_"}},
	}
	one, other := fronttest.Start(t, config), fronttest.Start(t, config)
	one.Join(s.Backend)
	for _, replica := range []*fronttest.Replica{one, other} {
		fronttest.Await(t, func() string { return replica.Send("tools/list", "").Answer().Text }, "tools: shop.")
	}
	for _, version := range []string{"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"} {
		connect := func(replica *fronttest.Replica) *fronttest.Session {
			if version == "2024-11-05" {
				return fronttest.ConnectOver(t, &mcp.SSEClientTransport{Endpoint: "http://" + replica.MCP + "/sse"}, version, nil)
			}
			return fronttest.ConnectOver(t, replica.Streamable(), version, nil)
		}
		finder, caller := connect(one), connect(other)
		want(t, finder.ToolNames(), ownTools)
		found := search(t, finder, "buy some crates").Tools[0]
		want(t, found.Name, "acme_placeOrder")
		caller.Succeeds("call_tool", wrap(found.Name, `{"count":3}`), `{"count":3}`)
		// A legacy client gets a list under "result", and so its definition must say.
		sizes := fmt.Sprint(search(t, finder, "acme sizes").Tools[0].OutputSchema, caller.Succeeds("call_tool", `{"name":"acme_listSizes"}`).StructuredContent)
		want(t, strings.Count(sizes, "result:") == 2, version != "2026-07-28")
	}
}

func TestTheSearchFollowsTheCatalogAndListenersHearOfBackends(t *testing.T) {
	t.Parallel()
	s := newShop()
	config := frontend.Config{Search: &frontend.Search{}}
	front := fronttest.Start(t, config, s.Backend)
	session := front.Connect(nil)
	want(t, search(t, session, "refund").names(), "")
	stream, _ := front.Listen(`"toolsListChanged":true`)

	// Of two versions of a backend that run side by side, each tool is found once.
	next := newShop()
	next.add(backends.Tool{Name: "refundOrder"})
	stop := front.Join(next.Backend)
	fronttest.Await(t, func() string { return search(t, session, "refund").names() }, "refundOrder")
	want(t, search(t, session, "order").names(), "placeOrder refundOrder")
	stop()
	testenv.Eventually(t, func() error {
		if names := search(t, session, "order").names(); names != "placeOrder" {
			return fmt.Errorf("found %s", names)
		}
		return nil
	})

	depot := backends.New("depot")
	constant(depot, backends.Tool{Name: "ship"}, backends.Result{})
	front.Join(depot)
	// The changes before this one have left the list as it was, so nobody was told of them.
	stream.Hear("notifications/tools/list_changed", "")
	front.Send("tools/list", "").Answer().Has("tools: depot, shop.")
	config.Search = nil
	fronttest.Check(t, front.Reload(config))
	stream.Hear("notifications/tools/list_changed", "")
	front.WaitTools("getStock", "placeOrder", "ship")
}
