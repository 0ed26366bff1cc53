package frontend_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

func TestEmptyListIsAnArrayWithCacheHints(t *testing.T) {
	t.Parallel()
	r := fronttest.Start(t, frontend.Config{})
	for method, key := range map[string]string{
		"tools/list": "tools", "prompts/list": "prompts", "resources/list": "resources", "resources/templates/list": "resourceTemplates",
	} {
		r.Send(method, "").Answer().Succeeded(`"`+key+`":[]`, `"ttlMs":0,"cacheScope":"private"`).Lacks("nextCursor")
	}
}

func TestListIsPagedByHundredsAndTheOperatorIsWarned(t *testing.T) {
	t.Parallel()
	var want, got []string
	for i := range 200 {
		want = append(want, fmt.Sprintf("tool%03d", i))
	}
	r := fronttest.Start(t, frontend.Config{}, offering("late", want[100:]...), offering("early", want[:100]...))
	first := r.Send("tools/list", `"cursor":""`).Answer().Result
	last := r.Send("tools/list", fmt.Sprintf(`"cursor":%q`, first.NextCursor)).Answer().Lacks("nextCursor").Result
	for _, tool := range slices.Concat(first.Tools, last.Tools) {
		got = append(got, tool.Name)
	}
	if len(first.Tools) != 100 || !slices.Equal(got, want) {
		t.Errorf("the first page has %d tools, and both have %q", len(first.Tools), got)
	}
	r.Log.Wait("smaller subsets (views)")

	r.Send("tools/list", `"cursor":"forged"`).Answer().Failed(-32602, "cursor")
	r.Send("prompts/list", fmt.Sprintf(`"cursor":%q`, first.NextCursor)).Answer().Failed(-32602, "cursor")
}

func TestListenerGetsItsAcknowledgementThenOnlyWhatItAskedFor(t *testing.T) {
	r, p := start(t, frontend.Config{})
	r.ID = `"mine"`
	stream, acknowledged := r.Listen(`"promptsListChanged":true,"resourceSubscriptions":["note://1","none://x","note://1"],"future":true`)
	acknowledged.Has(`subscriptionId":"mine"`, `"notifications":{"promptsListChanged":true,"resourceSubscriptions":["note://1"]}`)

	tools, _ := r.Listen(`"toolsListChanged":true`)
	p.RemoveTool("echo")
	tools.Next().Has("notifications/tools/list_changed")
	p.NotifyResource(t.Context(), "note://2")
	p.NotifyResourceList()
	p.NotifyResource(t.Context(), "note://1")
	stream.Next().Has("notifications/resources/updated", `"uri":"note://1"`, `subscriptionId":"mine"`)

	r.Stop()
	stream.Next().Succeeded(`"id":"mine"`, `"resultType":"complete"`, `subscriptionId":"mine"`)
	stream.Next().IsEnd()
}

func TestListenerHearsOfBackendsThatComeAndGo(t *testing.T) {
	t.Parallel()
	r := fronttest.Start(t, frontend.Config{})
	stream, _ := r.Listen(`"toolsListChanged":true,"resourcesListChanged":true`)
	b := offering("guest", "visit")
	leave := r.Join(b)
	stream.Next().Has("tools/list_changed")
	r.Call("visit", "{}").Succeeded()

	b.AddResource(backends.Resource{URI: "guest://book"}, readAs(""))
	stream.Next().Has("resources/list_changed")
	b.NotifyResourceList()
	stream.Next().Has("resources/list_changed")

	leave()
	stream.Next().Has("tools/list_changed")
	r.Call("visit", "{}").Failed(-32602)
}

func TestOnlyItsOwnerCancelsAListener(t *testing.T) {
	r, p := start(t, frontend.Config{TrustedProxies: []string{"127.0.0.1"}})
	owner := r.With("Cookie", "a=1").WithToken("mine").With("X-Forwarded-For", "192.0.2.1")
	stream, _ := owner.Listen(`"resourceSubscriptions":["note://1"]`)
	for _, stranger := range []fronttest.Client{owner.With("Cookie", "a=2"), owner.WithToken("other"), owner.With("X-Forwarded-For", "192.0.2.2")} {
		stranger.Send("notifications/cancelled", `"requestId":1`).Is(http.StatusAccepted)
	}
	owner.Send("notifications/cancelled", `"requestId":"1"`).Is(http.StatusAccepted)
	p.NotifyResource(t.Context(), "note://1")
	stream.Next().Has("resources/updated")

	owner.Legacy("notifications/cancelled", `"requestId":1`).Is(http.StatusAccepted)
	stream.Next().IsEnd()
}

func TestListenerLimitsNameTheirSettings(t *testing.T) {
	r, _ := start(t, frontend.Config{Limits: frontend.Limits{MaxListeners: 1, MaxListenerURIs: 1}})
	r.Send("subscriptions/listen", `"notifications":{"resourceSubscriptions":["note://1","note://2"]}`).Answer().Failed(-32602, "max_listener_uris")
	r.Send("subscriptions/listen", "").Answer().Failed(-32602, "notifications")
	r.Listen(`"toolsListChanged":true`)
	r.Send("subscriptions/listen", `"notifications":{}`).Is(http.StatusServiceUnavailable).Answer().Has("max_listeners")
}
