package security

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestChangeIsToldOnlyToThoseWhoMaySeeIt(t *testing.T) {
	s := startSite(t, frontend.Config{})
	const filter = `"toolsListChanged":true,"resourceSubscriptions":["vault://open","vault://secret"]`
	weak, _ := s.as("bob", "declared").Listen(filter)
	strong, _ := s.as("alice", allScopes).Listen(filter)

	s.vault.NotifyResource(t.Context(), "vault://secret")
	strong.Next().Has("vault://secret")
	s.vault.RemoveTool("secret")
	strong.Next().Has("tools/list_changed")
	s.vault.NotifyResource(t.Context(), "vault://open")
	weak.Next().Has("vault://open")
	s.vault.RemoveTool("open")
	weak.Next().Has("tools/list_changed")
}

func TestRuleForPartOfATemplateHoldsForReadsAndCompletions(t *testing.T) {
	rule := frontend.Rule{Selector: frontend.Selector{Resources: []string{"file://admin*"}}, Scopes: []string{"admin"}}
	s := startSite(t, frontend.Config{Auth: frontend.Auth{Rules: []frontend.Rule{rule}}})
	s.vault.AddTemplate(backends.Template{
		URITemplate: "file://{name}",
		Complete:    func(context.Context, backends.Completion) ([]string, error) { return []string{"admins", "notes"}, nil },
	}, func(_ context.Context, read backends.Read) ([]backends.Contents, error) {
		return []backends.Contents{{Text: read.Variables["name"]}}, nil
	})
	user, admin := s.as("bob", ""), s.as("alice", "admin")
	waitReadable(t, user, "file://notes")
	for _, uri := range []string{"file://admins", "file://%61dmins"} {
		user.Send("resources/read", fmt.Sprintf(`"uri":%q`, uri)).Is(http.StatusForbidden)
		admin.Send("resources/read", fmt.Sprintf(`"uri":%q`, uri)).Answer().Succeeded(`"text":"admins"`)
	}
	const complete = `"ref":{"type":"ref/resource","uri":"file://{name}"},"argument":{"name":"name","value":""}`
	user.Send("completion/complete", complete).Answer().Succeeded(`["notes"]`)
	admin.Send("completion/complete", complete).Answer().Succeeded(`["admins","notes"]`)
}

func TestEscapingAURIGetsRoundNoScope(t *testing.T) {
	rule := frontend.Rule{Selector: frontend.Selector{Resources: []string{"raw://admin*"}}, Scopes: []string{"admin"}}
	s := startSite(t, frontend.Config{Auth: frontend.Auth{Rules: []frontend.Rule{rule}}})
	read := func(context.Context, backends.Read) ([]backends.Contents, error) {
		return []backends.Contents{{Text: "words"}}, nil
	}
	s.vault.AddTemplate(backends.Template{URITemplate: "vault://{+path}"}, read)
	s.vault.AddPrefix(backends.Prefix{URI: "raw://"}, read)
	c := s.as("bob", "")
	waitReadable(t, c, "raw://a")
	waitReadable(t, c, "vault://%6Fpen")
	for _, uri := range []string{"vault://%73ecret", "vault://%73ecret/7", "vault://secret%2F7", "raw://%61dmin?%"} {
		c.Send("resources/read", fmt.Sprintf(`"uri":%q`, uri)).Is(http.StatusForbidden)
	}
}

func TestPatternThatMatchesNothingIsReported(t *testing.T) {
	s := startSite(t, frontend.Config{
		Backends:   map[string]frontend.BackendSettings{"vault": {Prefix: "v_"}},
		Views:      map[string]frontend.View{"small": {Selector: frontend.Selector{Backends: []string{"vault", "valut"}}}},
		RateLimits: []frontend.RateLimit{{Selector: frontend.Selector{Tools: []string{"v_*"}, Prompts: []string{"open"}}, Calls: 1}},
	})
	s.URL = "http://" + s.Admin + "/status.json"
	s.Do(http.MethodGet, "").Next().
		Has(`auth.rules[0]: no tool matches \"secret*\"`, `views.small: no backend matches \"valut\"`, `rate_limits[0]: no prompt matches \"open\"`).
		Lacks(`matches \"v_*`, `matches \"vault\"`)
}

func TestSealedValuesSurviveARefreshAndAreUselessToOthers(t *testing.T) {
	s := startSite(t, frontend.Config{PageSize: 1, Auth: frontend.Auth{Tokens: []frontend.Token{{Name: "alice", Token: "static"}}}})
	s.Capabilities = `{"elicitation":{}}`
	first, refreshed := s.as("alice", ""), s.as("alice", allScopes)
	cursor := fmt.Sprintf(`"cursor":%q`, first.Send("tools/list", "").Answer().Result.NextCursor)
	confirmed := confirmation(first)
	session := initialize(first, "2025-11-25")

	// The static token has the same name, but not the same issuer.
	for _, other := range []fronttest.Client{s.as("bob", allScopes), s.WithToken("static")} {
		other.Send("tools/list", cursor).Answer().Failed(-32602)
		other.Send("tools/call", confirmed).Answer().Failed(-32602, "requestState")
		other.With("Mcp-Session-Id", session).Legacy("ping", "").Is(http.StatusNotFound)
	}
	refreshed.Send("tools/list", cursor).Answer().Succeeded(`"name":"open"`)
	refreshed.Send("tools/call", confirmed).Answer().Succeeded("confirmed")
	refreshed.With("Mcp-Session-Id", session).Legacy("ping", "").Answer().Succeeded()
}

func TestNothingOutsideAViewIsReachedThroughIt(t *testing.T) {
	open := []string{"open", "vault://open*"}
	s := startSite(t, frontend.Config{Instructions: "Everything", Views: map[string]frontend.View{
		"small": {Selector: frontend.Selector{Tools: open, Prompts: open, Resources: open}, Instructions: "Only what is open"},
	}})
	c := s.as("alice", allScopes).WithPath("/mcp/small")
	c.Send("server/discover", "").Answer().Succeeded("Only what is open")
	for _, method := range methods {
		switch {
		case method.era == onlyLegacy:
		case method.verdict == filtered:
			c.Send(method.name, method.members).Next().Has("open").Lacks("secret", "confirm")
		case method.verdict == forbidden:
			c.Send(method.name, method.members).Answer().Failed(-32602, "unknown")
		}
	}
	if s.reached.Load() != 0 {
		t.Error("a request left its view")
	}

	listener, _ := c.Listen(`"toolsListChanged":true,"resourceSubscriptions":["vault://open"]`)
	s.vault.RemoveTool("secret")
	s.as("alice", allScopes).WaitTools("confirm", "open")
	s.vault.NotifyResource(t.Context(), "vault://open")
	listener.Next().Has("vault://open")
}

func waitReadable(t *testing.T, c fronttest.Client, uri string) {
	testenv.Eventually(t, func() error {
		if answer := c.Send("resources/read", fmt.Sprintf(`"uri":%q`, uri)).Answer(); answer.Error.Code != 0 {
			return errors.New(answer.Text)
		}
		return nil
	})
}

// confirmation makes a call that asks, and returns the params of its second round.
func confirmation(c fronttest.Client) string {
	asked := c.Call("confirm", "{}").Result
	return fmt.Sprintf(`"name":"confirm","requestState":%q,"inputResponses":{%q:{"action":"accept","content":{"confirm":true}}}`,
		asked.RequestState, slices.Collect(maps.Keys(asked.InputRequests))[0])
}
