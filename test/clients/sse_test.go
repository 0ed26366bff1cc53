package clients

import (
	"net/http"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

func TestSSEAnswerIsOneMessageEvent(t *testing.T) {
	onEachSite(t, frontend.Config{}, func(t *testing.T, s *site) {
		c := s.connect("/sse")
		if !strings.HasPrefix(c.path, "/mcp/message?sessionId=") {
			t.Fatalf("the endpoint is %q", c.path)
		}
		for range 3 {
			c.client().With("Accept", "application/xml").Legacy("ping", "").Is(http.StatusAccepted)
			if event := c.stream.Line() + "\n" + c.stream.Line(); event != "event: message\n"+`data: {"jsonrpc":"2.0","id":1,"result":{}}` {
				t.Errorf("the event is %q", event)
			}
		}
		large := strings.Repeat("x", 5<<20)
		c.ask("tools/call", `"name":"echo","arguments":{"text":"`+large+`"}`).Succeeded(large)
	})
}

func TestSSEEndpointKeepsThePublicPrefix(t *testing.T) {
	t.Parallel()
	c := newSingle(t, frontend.Config{PublicURL: "https://example.com/tools/v1/mcp"}).connect("/sse")
	var found bool
	if c.path, found = strings.CutPrefix(c.path, "/tools/v1"); !found {
		t.Fatalf("the endpoint is %q", c.path)
	}
	c.ask("ping", "").Succeeded()
}

func TestUnknownOrClosedSSESessionGets404(t *testing.T) {
	onEachSite(t, frontend.Config{}, func(t *testing.T, s *site) {
		c := s.sse(newest, answersAll)
		_, id, _ := strings.Cut(c.path, "=")
		for _, query := range []string{"", "?sessionId=unknown", "?sessionId=" + s.initialize("/mcp", newest, "{}").id} {
			s.next().WithPath("/mcp/message"+query).Legacy("ping", "").Is(http.StatusNotFound)
		}
		s.next().With(sessionHeader, id).Legacy("ping", "").Is(http.StatusNotFound)
		// A client that tries Streamable HTTP first takes this as its cue.
		s.next().WithPath("/sse").Legacy("initialize", hello(newest, "{}")).Is(http.StatusMethodNotAllowed)

		c.stream.Close()
		waitStatus(t, http.StatusNotFound, c)
		for range 3 {
			c.client().Legacy("ping", "").Is(http.StatusNotFound)
		}
	})
}

func TestDrainLetsAnSSEStreamCarryItsLastAnswers(t *testing.T) {
	t.Parallel()
	s := newFleet(t, frontend.Config{})
	c := s.sse(newest, "{}")
	listener, _ := c.holder.Listen(`"toolsListChanged":true`)
	for range 3 {
		c.send("tools/call", hold).Next().Has("notifications/progress")
	}
	stopped := s.stop(c.holder)
	listener.Next().Succeeded()
	for range 3 {
		s.next().Call("release", "{}").Succeeded()
		c.stream.Next().Succeeded("released")
	}
	c.stream.Next().IsEnd()
	fronttest.Receive(t, stopped)
	c.client().Legacy("ping", "").Is(http.StatusNotFound)
}

func TestSSEStreamEndsRatherThanLoseAnAnswer(t *testing.T) {
	t.Parallel()
	s := newFleet(t, frontend.Config{})
	c := s.sse(newest, "{}")
	c.askThrough(c.other(), "tools/call", hold).Next().Has("notifications/progress")
	s.redis.Do("CLIENT", "KILL", "TYPE", "pubsub")
	for m := c.stream.Next(); m.Text != ""; m = c.stream.Next() {
		m.Has("list_changed")
	}
	s.next().Call("release", "{}").Succeeded()
}
