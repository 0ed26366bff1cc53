package frontend_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

const (
	appsExtension = `"extensions":{"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}}`
	mapApp        = "ui://maps/view.html"
)

// mapsBackend has an app. Each tool, and the app, answers with the backend's name.
func mapsBackend(name string) *backends.Backend {
	b := backends.New(name)
	for tool, meta := range map[string]string{
		"show": `{"ui":{"resourceUri":"` + mapApp + `"}}`,
		"pan":  `{"ui":{"visibility":["app"]}}`,
		"plan": `{"ui":{"visibility":["model"]}}`,
	} {
		backends.AddTool(b, backends.Tool{Name: tool, Meta: []byte(meta)}, func(ctx context.Context, _ none) (string, error) {
			return fmt.Sprint(name, " ", backends.Require(ctx, "extensions", "io.modelcontextprotocol/ui", "mimeTypes") == nil), nil
		})
	}
	b.AddResource(backends.Resource{URI: mapApp, Meta: []byte(`{"ui":{"csp":{"connectDomains":["https://tiles.test"]}}}`)}, readAs(name))
	return b
}

func statusOf(r *fronttest.Replica) string {
	return strings.ReplaceAll(fronttest.NewClient(r.T, "http://"+r.Admin+"/status.json").Do(http.MethodGet, "").Line(), `\"`, `"`)
}

func toolsView(tools ...string) frontend.View {
	return frontend.View{Selector: frontend.Selector{Tools: tools}}
}

func readURI(c fronttest.Client, uri string) fronttest.Message {
	return c.Send("resources/read", fmt.Sprintf(`"uri":%q`, uri)).Answer()
}

// greet opens a legacy session, and returns the answer to initialize and a client of that session.
func greet(c fronttest.Client, capabilities string) (fronttest.Message, fronttest.Client) {
	response := c.Legacy("initialize", `"protocolVersion":"2025-11-25","clientInfo":{"name":"test","version":"1"},"capabilities":`+capabilities)
	return response.Answer(), c.With("Mcp-Session-Id", response.Header.Get("Mcp-Session-Id"))
}

func TestAppsCapabilityDecidesTheListAndReachesTheBackend(t *testing.T) {
	t.Parallel()
	r := fronttest.Start(t, frontend.Config{}, mapsBackend("maps"))
	padding := `"padding":"` + strings.Repeat("x", 5000) + `"`
	for capabilities, hasApps := range map[string]bool{
		"{}":                      false,
		"{" + appsExtension + "}": true,
		// A legacy session keeps only part of so much.
		`{"experimental":{` + padding + "}," + appsExtension + "}":                                         true,
		"{" + strings.Replace(appsExtension, `"mimeTypes"`, padding+`,"mimeTypes"`, 1) + "}":               true,
		`{"extensions":{"io.modelcontextprotocol/ui":null,"io.modelcontextprotocol/tasks":{}},"roots":{}}`: false,
		`{"extensions":[]}`: false,
	} {
		modern := r.Client
		modern.Capabilities = capabilities
		hello, legacy := greet(r.Client, capabilities)
		for _, described := range []fronttest.Message{hello, modern.Send("server/discover", "").Answer()} {
			described.Succeeded(`"extensions":{"io.modelcontextprotocol/ui":{}`)
		}
		want := []string{"plan", "show"}
		if hasApps {
			want = []string{"pan", "plan", "show"}
		}
		for _, send := range []func(method, members string) *fronttest.Response{modern.Send, legacy.Legacy} {
			if got := send("tools/list", "").Answer().Has(mapApp).ToolNames(); !slices.Equal(got, want) {
				t.Errorf("with %.100s the tools are %q, want %q", capabilities, got, want)
			}
			send("tools/call", `"name":"show"`).Answer().Succeeded(fmt.Sprint("maps ", hasApps))
		}
	}
}

func TestMalformedExtensionsTakeNoOtherCapabilityAway(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	r.Capabilities = `{"extensions":[],"elicitation":{}}`
	r.Call("confirm", "{}").Has("input_required")
}

func TestAppIsReadInAViewOfItsToolWithItsSettings(t *testing.T) {
	t.Parallel()
	maps := mapsBackend("maps")
	backends.AddTool(maps, backends.Tool{Name: "chart", Meta: []byte(`{"ui/resourceUri":"ui://charts/bars"}`)},
		func(context.Context, none) (string, error) { return "", nil })
	maps.AddPrefix(backends.Prefix{URI: "ui://charts/"}, func(context.Context, backends.Read) ([]backends.Contents, error) {
		return []backends.Contents{{Text: "bars", Meta: []byte(`{"ui":{"prefersBorder":true}}`)}}, nil
	})
	r := fronttest.Start(t, frontend.Config{Views: map[string]frontend.View{"shown": toolsView("show", "chart"), "plain": toolsView("plan")}}, maps)

	shown := r.WithPath("/mcp/shown")
	_, legacy := greet(shown, "{}")
	for _, send := range []func(method, members string) *fronttest.Response{shown.Send, legacy.Legacy} {
		send("resources/read", `"uri":"`+mapApp+`"`).Answer().Succeeded(`"_meta":{"ui":{"csp":{"connectDomains":["https://tiles.test"]}}}`)
		send("resources/read", `"uri":"ui://charts/bars"`).Answer().Succeeded(`"_meta":{"ui":{"prefersBorder":true}}`)
		send("resources/read", `"uri":"ui://charts/lines"`).Answer().Has("unknown resource")
	}
	readURI(r.WithPath("/mcp/plain"), mapApp).Failed(-32602)

	changes, _ := shown.Listen(`"resourceSubscriptions":["` + mapApp + `"]`)
	maps.NotifyResource(t.Context(), mapApp)
	changes.Hear("notifications/resources/updated", mapApp)

	status := statusOf(r)
	fronttest.Contains(t, status, `in the view "shown", its backend's apps cannot call it, as the view leaves it out`)
	fronttest.Lacks(t, status, `in the view "plain"`)
}

func TestAppCallsItsToolsUnderAPrefix(t *testing.T) {
	t.Parallel()
	r := fronttest.Start(t, frontend.Config{
		Backends: map[string]frontend.BackendSettings{"maps": {Prefix: "m_"}, "plain": {Prefix: "p_"}},
		Views:    map[string]frontend.View{"bare": toolsView("show", "pan")},
	}, mapsBackend("maps"), offering("plain", "list"))
	r.Capabilities = "{" + appsExtension + "}"
	r.WaitTools("m_pan", "m_plan", "m_show", "p_list")

	_, legacy := greet(r.Client, r.Capabilities)
	for _, tool := range []string{"show", "pan"} {
		r.Call(tool, "{}").Succeeded("maps")
		legacy.Legacy("tools/call", `"name":"`+tool+`"`).Answer().Succeeded("maps")
		// The view's patterns were not written for this backend, whose names all have the prefix.
		r.WithPath("/mcp/bare").Call(tool, "{}").Failed(-32602)
	}
	// No app may call the first, and the backend of the second has no app.
	r.Call("plan", "{}").Failed(-32602)
	r.Call("list", "{}").Failed(-32602)
}

func TestTwoCopiesOfAnAppWorkInAViewEach(t *testing.T) {
	t.Parallel()
	of := func(backend string) frontend.View {
		return frontend.View{Selector: frontend.Selector{Backends: []string{backend}}}
	}
	live := mapsBackend("live")
	r := fronttest.Start(t, frontend.Config{
		Backends: map[string]frontend.BackendSettings{"live": {Prefix: "live_"}, "test": {Prefix: "test_"}},
		Views:    map[string]frontend.View{"live": of("live"), "test": of("test")},
	}, live)
	r.Call("pan", "{}").Succeeded("live")
	r.Join(mapsBackend("test"))
	r.WaitTools("live_plan", "live_show", "test_plan", "test_show")

	// The call could be from either copy's app, so neither gets it.
	r.Call("pan", "{}").Failed(-32602)
	readURI(r.Client, mapApp).Succeeded(`"text":"live"`)
	for _, name := range []string{"live", "test"} {
		view := r.WithPath("/mcp/" + name)
		view.Call("pan", "{}").Succeeded(name)
		readURI(view, mapApp).Succeeded(`"text":"` + name + `"`)
	}
	// The changes of that URI are those of its owner, which is outside this view.
	_, acknowledged := r.WithPath("/mcp/test").Listen(`"resourceSubscriptions":["` + mapApp + `"]`)
	acknowledged.Lacks(mapApp)

	status := statusOf(r)
	fronttest.Contains(t, status,
		`apps cannot call it by the name "pan", which is also a name of the tool "test_pan" of backend "test"`,
		`apps cannot call it by the name "pan", which is also a name of the tool "live_pan" of backend "live"`,
		`its app "`+mapApp+`" is read from backend "live"`)
	fronttest.Lacks(t, status, "in the view")
}
