//go:build compat

package compat

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const (
	sessionHeader = "Mcp-Session-Id"
	hello         = `"protocolVersion":"2025-11-25","capabilities":{"elicitation":{}},"clientInfo":{"name":"test","version":"1"}`
)

// session is a legacy client whose stream one frontend holds.
type session struct {
	path string
	// id is empty over HTTP+SSE, where the path holds it.
	id     string
	stream *fronttest.Response
}

func openStreamable(holder side) session {
	response := holder.Legacy("initialize", hello).Is(http.StatusOK)
	response.Answer().Succeeded()
	c := session{path: "/mcp", id: response.Header.Get(sessionHeader)}
	c.stream = c.on(holder).Do(http.MethodGet, "").Is(http.StatusOK)
	return c
}

func openSSE(holder side) session {
	c := session{stream: holder.WithPath("/sse").Do(http.MethodGet, "").Is(http.StatusOK)}
	c.path = c.stream.Next().Has("sessionId=").Text
	c.send(holder, "initialize", hello).Answer().Succeeded()
	return c
}

// on returns a client that reaches the session through a side's frontend.
func (c session) on(s side) fronttest.Client { return s.WithPath(c.path).With(sessionHeader, c.id) }

// send returns the stream on which the answer comes.
func (c session) send(through side, method, members string) *fronttest.Response {
	through.T.Helper()
	response := c.on(through).Legacy(method, members)
	if c.id != "" {
		return response.Is(http.StatusOK)
	}
	response.Is(http.StatusAccepted)
	return c.stream
}

// next returns a stream's next message that is not about a list. A frontend
// announces a backend's arrival twice, so a new session may still hear of it.
func next(stream *fronttest.Response) fronttest.Message {
	for {
		if m := stream.Next(); !strings.HasSuffix(m.Method, "/list_changed") {
			return m
		}
	}
}

// onEachTransport is [bothWays] with a session that was opened on from, over each legacy transport.
func onEachTransport(t *testing.T, test func(c session, from, to side)) {
	bothWays(t, "", func(t *testing.T, from, to side) {
		for name, open := range map[string]func(side) session{"streamable": openStreamable, "sse": openSSE} {
			t.Run(name, func(t *testing.T) {
				from, to := from, to
				from.T, to.T = t, t
				test(open(from), from, to)
			})
		}
	})
}

func TestLegacySessionCrosses(t *testing.T) {
	onEachTransport(t, func(c session, from, to side) {
		c.send(to, "tools/list", "").Answer().Succeeded(`"name":"released"`, `"name":"today"`).Lacks("resultType")
		c.send(to, "tools/call", from.order("{}")).Answer().Succeeded(`"structuredContent":{"backend":"` + from.name)
	})
}

func TestLegacyLogLevelCrosses(t *testing.T) {
	onEachTransport(t, func(c session, from, to side) {
		for level, first := range map[string]string{"debug": "DEBUG", "error": "ERROR"} {
			c.send(to, "logging/setLevel", fmt.Sprintf(`"level":%q`, level)).Answer().Succeeded()
			events := c.send(from, "tools/call", to.order(`{"log":true}`))
			next(events).Has("notifications/message", first)
			events.Answer().Succeeded()
		}
	})
}

func TestLegacySubscriptionCrosses(t *testing.T) {
	onEachTransport(t, func(c session, from, to side) {
		for _, id := range []string{"a", "b"} {
			c.send(to, "resources/subscribe", fmt.Sprintf(`"uri":%q`, from.note(id))).Answer().Succeeded()
		}
		from.touch("a")
		next(c.stream).Has(updated, from.note("a"))
		c.send(to, "resources/unsubscribe", fmt.Sprintf(`"uri":%q`, from.note("a"))).Answer().Succeeded()
		from.touch("a")
		from.touch("b")
		next(c.stream).Has(updated, from.note("b"))
	})
}

func TestLegacyQuestionIsAnsweredOnTheOtherFrontend(t *testing.T) {
	onEachTransport(t, func(c session, from, to side) {
		for _, way := range [][2]side{{from, to}, {to, from}} {
			events := c.send(way[0], "tools/call", from.order(`{"confirm":true}`))
			question := next(events).Has("elicitation/create", "Go on?")
			c.on(way[1]).Post(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, question.ID, yes)).Is(http.StatusAccepted)
			next(events).Succeeded(`"backend":"` + from.name)
		}
	})
}

func TestLegacyCallsCancellationCrosses(t *testing.T) {
	onEachTransport(t, func(c session, from, to side) {
		const stopped = "stopped holding 0 context canceled"
		before := strings.Count(to.backend.Logs(), stopped)
		next(c.send(from, "tools/call", to.order(`{"hold":true}`)+`,"_meta":{"progressToken":"p"}`)).Has("notifications/progress")
		c.on(to).Legacy("notifications/cancelled", `"requestId":1`).Is(http.StatusAccepted)
		testenv.Eventually(to.T, func() error {
			if strings.Count(to.backend.Logs(), stopped) == before {
				return fmt.Errorf("the call still runs in the backend %q", to.name)
			}
			return nil
		})
	})
}

func TestLegacySessionsEndCrosses(t *testing.T) {
	bothWays(t, "", func(t *testing.T, from, to side) {
		c := openStreamable(from)
		c.on(to).Do(http.MethodDelete, "").Is(http.StatusOK)
		next(c.stream).IsEnd()
		c.on(from).Legacy("ping", "").Is(http.StatusNotFound)
	})
}
