package security

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

// What a caller with too little scope gets.
type verdict int

const (
	served verdict = iota
	// filtered is an answer without the secret offers.
	filtered
	forbidden
)

const (
	modern = "2026-07-28"
	// The eras that have a method.
	both, onlyModern, onlyLegacy = "", "modern", "legacy"
)

var methods = []struct {
	era, name, members string
	verdict            verdict
}{
	{onlyModern, "server/discover", "", served},
	{onlyModern, "subscriptions/listen", `"notifications":{"resourceSubscriptions":["vault://open","vault://secret"]}`, filtered},
	{onlyLegacy, "initialize", hello("2025-06-18"), served},
	{onlyLegacy, "ping", "", served},
	{onlyLegacy, "logging/setLevel", `"level":"error"`, served},
	{onlyLegacy, "resources/subscribe", `"uri":"vault://secret"`, forbidden},
	{onlyLegacy, "resources/unsubscribe", `"uri":"vault://secret"`, served},
	{both, "tools/list", "", filtered},
	{both, "prompts/list", "", filtered},
	{both, "resources/list", "", filtered},
	{both, "resources/templates/list", "", filtered},
	{both, "tools/call", `"name":"secret"`, forbidden},
	{both, "prompts/get", `"name":"secret"`, forbidden},
	{both, "resources/read", `"uri":"vault://secret"`, forbidden},
	{both, "resources/read", `"uri":"vault://secret/7"`, forbidden},
	{both, "completion/complete", `"ref":{"type":"ref/prompt","name":"secret"},"argument":{"name":"id","value":""}`, forbidden},
	{both, "completion/complete", `"ref":{"type":"ref/resource","uri":"vault://secret/{id}"},"argument":{"name":"id","value":""}`, forbidden},
	{both, "notifications/cancelled", `"requestId":99`, served},
}

// strangers are the tokens that let nobody in.
func (s *site) strangers() map[string]string {
	valid := claims{Subject: "alice", Scope: allScopes}
	changed := func(change func(*claims)) string {
		c := valid
		change(&c)
		return "Bearer " + s.issuer.sign(c)
	}
	payload := strings.Split(s.issuer.sign(valid), ".")[1]
	return map[string]string{
		"nobody":         "",
		"a wrong token":  "Bearer wrong",
		"an expired one": changed(func(c *claims) { c.Expires = time.Now().Unix() - 1 }),
		"wrong audience": changed(func(c *claims) { c.Audience = "https://other.example.com/mcp" }),
		"wrong issuer":   changed(func(c *claims) { c.Issuer = "https://other.example.com" }),
		"unsigned":       "Bearer eyJhbGciOiJub25lIn0." + payload + ".",
		"another scheme": "Basic " + s.issuer.sign(valid),
	}
}

// conversation is alice's, with all scopes. Each message can carry other credentials.
type conversation struct {
	client  fronttest.Client
	version string
	// stream carries the answers of HTTP+SSE.
	stream *fronttest.Response
}

func (s *site) open(transport, version string) conversation {
	c := conversation{client: s.as("alice", allScopes), version: version}
	switch transport {
	case "session":
		c.client = c.client.With("Mcp-Session-Id", initialize(c.client, version)).With("Mcp-Protocol-Version", version)
	case "sse":
		c.stream = c.client.WithPath("/sse").Do(http.MethodGet, "").Is(http.StatusOK)
		c.client = c.client.WithPath(c.stream.Next().Text)
	}
	return c
}

func (c conversation) send(authorization, method, members string) *fronttest.Response {
	client := c.client.With("Authorization", authorization)
	if c.version == modern {
		return client.Send(method, members)
	}
	return client.Legacy(method, members)
}

// answer returns the first message about a request that was taken.
func (c conversation) answer(response *fronttest.Response) fronttest.Message {
	c.client.T.Helper()
	if c.stream == nil {
		return response.Is(http.StatusOK).Next()
	}
	response.Is(http.StatusAccepted)
	return c.stream.Answer()
}

func TestEveryMethodOnEveryTransportAsEveryCaller(t *testing.T) {
	s := startSite(t, frontend.Config{})
	for _, way := range []struct{ transport, version string }{
		{"post", modern}, {"session", "2025-11-25"}, {"session", "2025-06-18"}, {"session", "2025-03-26"}, {"sse", "2024-11-05"},
	} {
		for _, method := range methods {
			if method.era != both && (method.era == onlyModern) != (way.version == modern) {
				continue
			}
			t.Run(way.version+" "+method.name, func(t *testing.T) {
				s.T = t
				c := s.open(way.transport, way.version)
				send := func(authorization string) *fronttest.Response {
					return c.send(authorization, method.name, method.members)
				}
				before := s.reached.Load()
				for name, authorization := range s.strangers() {
					wantUnauthorized(t, name, send(authorization))
				}
				for _, scopes := range []string{"", "declared", "ruled"} {
					c.wantWithheld(t, method.name, method.verdict, send("Bearer "+s.issuer.sign(claims{Subject: "alice", Scope: scopes})))
				}
				if s.reached.Load() != before {
					t.Error("a refused request reached the backend")
				}
				response := send(c.client.Header.Get("Authorization"))
				switch {
				case strings.HasPrefix(method.name, "notifications/"):
					response.Is(http.StatusAccepted)
				case method.verdict == served || method.name == "resources/subscribe":
					c.answer(response).Succeeded()
				default:
					c.answer(response).Has("secret").Lacks(`"error"`)
				}
			})
		}
	}
}

func wantUnauthorized(t *testing.T, caller string, response *fronttest.Response) {
	t.Helper()
	if response.Status != http.StatusUnauthorized {
		t.Errorf("%s got the status %d", caller, response.Status)
	}
	wantHeader(t, response, "WWW-Authenticate", "Bearer ", `resource_metadata="`+metadataURL)
}

func (c conversation) wantWithheld(t *testing.T, method string, expected verdict, response *fronttest.Response) {
	t.Helper()
	switch {
	case strings.HasPrefix(method, "notifications/"):
		response.Is(http.StatusAccepted)
	case expected == served:
		c.answer(response).Succeeded()
	case expected == filtered:
		c.answer(response).Has("open").Lacks("secret")
	default:
		wantHeader(t, response.Is(http.StatusForbidden), "WWW-Authenticate", `error="insufficient_scope"`, `scope="`+allScopes+`"`, metadataURL)
	}
}

func TestStreamsDeletesBatchesAndViewsAreGuardedToo(t *testing.T) {
	s := startSite(t, frontend.Config{Views: map[string]frontend.View{"all": {Selector: frontend.Selector{Backends: []string{"*"}}}}})
	session := s.open("session", "2025-03-26").client
	batch := "[" + fronttest.Envelope("1", "tools/call", `"name":"secret"`) + "," + fronttest.Envelope("2", "tools/call", `"name":"open"`) + "]"
	for name, authorization := range s.strangers() {
		c := session.With("Authorization", authorization)
		wantUnauthorized(t, name, c.Do(http.MethodGet, ""))
		wantUnauthorized(t, name, c.Do(http.MethodDelete, ""))
		wantUnauthorized(t, name, c.Post(batch))
		wantUnauthorized(t, name, c.WithPath("/sse").Do(http.MethodGet, ""))
		wantUnauthorized(t, name, c.WithPath("/sse/all").Do(http.MethodGet, ""))
		// Which views exist is not told either.
		for _, path := range []string{"/mcp/", "/mcp/all", "/mcp/none"} {
			wantUnauthorized(t, name, c.WithPath(path).Send("tools/list", ""))
		}
	}
	session.WithToken(s.issuer.sign(claims{Subject: "alice"})).Post(batch).Next().Has(`"id":1,"error":{"code":403`, "open words").Lacks("secret words")
	session.Post(batch).Next().Has("secret words", "open words")
	session.Do(http.MethodGet, "").Is(http.StatusOK)
	session.Do(http.MethodDelete, "").Is(http.StatusOK)
}
