package clients

import (
	"net/http"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestInitializeNegotiatesFromItsBody(t *testing.T) {
	t.Parallel()
	s := newSingle(t, frontend.Config{Name: "shop", Version: "1.2", Instructions: "Be brief"})
	for _, unknown := range []string{"2024-10-07", "2026-07-28"} {
		s.next().Legacy("initialize", hello(unknown, "{}")).Answer().
			Succeeded(`"protocolVersion":"`+newest, `"serverInfo":{"name":"shop","version":"1.2"}`, `"instructions":"Be brief"`, `"subscribe":true`)
	}
	s.next().With("Mcp-Protocol-Version", newest).Legacy("initialize", hello("2025-03-26", "{}")).Answer().Succeeded(`"protocolVersion":"2025-03-26"`)

	refused := s.next().Legacy("initialize", `"protocolVersion":5`)
	if refused.Answer().Failed(-32602); refused.Header.Get(sessionHeader) != "" {
		t.Error("a refused initialize got a session")
	}
}

func TestSessionIDFitsInAHeaderWhateverIsDeclared(t *testing.T) {
	t.Parallel()
	c := newSingle(t, frontend.Config{}).initialize("/mcp", newest, `{"elicitation":{},"experimental":{"é":"`+strings.Repeat("x", 100_000)+`"}}`)
	if len(c.id) > 1000 || strings.ContainsFunc(c.id, func(r rune) bool { return r < 0x21 || r > 0x7e }) {
		t.Errorf("the session id is %q", c.id)
	}
	c.call("confirm").Next().Has("elicitation/create")
}

func TestModernRequestIgnoresASession(t *testing.T) {
	t.Parallel()
	c := newSingle(t, frontend.Config{}).next().With(sessionHeader, "unknown")
	response := c.Send("tools/list", "")
	if response.Answer().Succeeded("resultType"); response.Header.Get(sessionHeader) != "" {
		t.Error("it got a session")
	}
	c.Send("ping", "").Answer().Failed(-32601)
	c.With("Mcp-Protocol-Version", "1999-01-01").Legacy("tools/list", "").Is(http.StatusBadRequest).Answer().Failed(-32022)
}

func TestRequestWithoutASessionIsServedWhereItCanBe(t *testing.T) {
	onEachSite(t, frontend.Config{}, func(t *testing.T, s *site) {
		s.next().Legacy("tools/list", "").Answer().Succeeded("echo").Lacks("resultType")
		s.next().Legacy("tools/call", `"name":"media"`).Answer().Succeeded().Lacks("resource_link")
		s.next().With("Mcp-Protocol-Version", newest).Legacy("tools/call", `"name":"media"`).Answer().Succeeded("resource_link")
		s.next().Post(batch(fronttest.Envelope("1", "ping", ""))).Next().Has(`[{"jsonrpc":"2.0","id":1,"result":{}}]`)
		s.next().Legacy("logging/setLevel", `"level":"debug"`).Answer().Failed(-32600, sessionHeader)
		s.next().Legacy("resources/subscribe", `"uri":"note://a"`).Answer().Failed(-32600, sessionHeader)
		s.next().Do(http.MethodGet, "").Is(http.StatusMethodNotAllowed)
		s.next().Do(http.MethodDelete, "").Is(http.StatusMethodNotAllowed)
	})
}

func TestDeleteEndsTheSessionEverywhere(t *testing.T) {
	onEachSite(t, twoCallers, func(t *testing.T, s *site) {
		c := s.streamable(newest, answersAll)
		events := c.call("confirm")
		events.Next().Has("elicitation/create")
		for _, method := range []string{http.MethodGet, http.MethodDelete} {
			c.client().WithToken("bob").Do(method, "").Is(http.StatusNotFound)
			c.client().With(sessionHeader, "x"+c.id).Do(method, "").Is(http.StatusNotFound)
		}
		c.client().Do(http.MethodDelete, "").Is(http.StatusOK)
		c.stream.Next().IsEnd()
		events.Next().ToolError("the client has gone")
		for range 3 {
			c.client().Legacy("ping", "").Is(http.StatusNotFound)
		}
		c.client().Do(http.MethodGet, "").Is(http.StatusNotFound)
		c.client().Do(http.MethodDelete, "").Is(http.StatusNotFound)
	})
}

// catchesUp reads what a stream is told of the time before it opened.
func (c *session) catchesUp(uri string) {
	c.site.t.Helper()
	for range 3 {
		c.stream.Next().Has("/list_changed")
	}
	c.hears(uri)
}

func TestNewGetStreamReplacesTheOld(t *testing.T) {
	onEachSite(t, frontend.Config{}, func(t *testing.T, s *site) {
		c := s.initialize("/mcp", newest, "{}")
		c.client().With("Accept", "application/json").Do(http.MethodGet, "").Is(http.StatusNotAcceptable)
		c.subscribe("note://a")
		c.get().hears("note://a")
		old := c.stream
		c.get().catchesUp("note://a")
		old.Next().IsEnd()

		// The stream that closes must not take its successor's place in the store with it.
		for range 20 {
			c.stream.Close()
			c.get().catchesUp("note://a")
			c.subscribe("note://b")
			s.touch("note://b")
			c.hears("note://b")
			c.ask("resources/unsubscribe", `"uri":"note://b"`).Succeeded()
		}
	})
}

func TestQuestionNeedsAClientThatTakesAStream(t *testing.T) {
	t.Parallel()
	c := newSingle(t, frontend.Config{}).initialize("/mcp", newest, answersAll)
	c.client().With("Accept", "application/json").Legacy("tools/call", `"name":"confirm"`).Answer().ToolError("no open stream")
}

func TestSessionEndsWithTheOneReplicaThatHeldItsState(t *testing.T) {
	t.Parallel()
	config := frontend.Config{Secrets: []string{testenv.Secret}}
	c := newSingle(t, config).initialize("/mcp", newest, "{}")
	c.site = newSingle(t, config)
	c.client().Legacy("ping", "").Is(http.StatusNotFound)
}
