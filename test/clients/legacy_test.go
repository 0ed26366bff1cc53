package clients

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

func TestLegacyResultsHaveNothingOfTheNewRevision(t *testing.T) {
	onEachTransport(t, frontend.Config{}, func(t *testing.T, _ *site, open opener) {
		for _, version := range []string{"2024-11-05", "2025-03-26", "2025-06-18", newest} {
			c := open(version, "{}")
			c.ask("ping", "").Has(`{"jsonrpc":"2.0","id":1,"result":{}}`)
			c.ask("tools/list", "").Succeeded(`"name":"echo"`).Lacks("resultType", "ttlMs", "cacheScope", "io.modelcontextprotocol")
			c.ask("tools/call", `"name":"echo","arguments":{"text":"hi"}`).Has(`"result":{"content":[{"type":"text","text":"hi"}]}}`)
		}
	})
}

func TestLegacyErrorsComeInTheBody(t *testing.T) {
	onEachTransport(t, frontend.Config{}, func(t *testing.T, _ *site, open opener) {
		c := open(newest, "{}")
		c.ask("resources/read", `"uri":"nobody://owns"`).Failed(-32002, `"uri":"nobody://owns"`)
		c.ask("resources/read", `"uri":"note://missing"`).Failed(-32002)
		c.ask("resources/subscribe", `"uri":"nobody://owns"`).Failed(-32002)
		c.ask("resources/subscribe", `"uri":"note://`+strings.Repeat("a", 3000)+`"`).Failed(-32602, "too long")
		c.ask("resources/unsubscribe", "").Failed(-32602, "uri")
		c.ask("logging/setLevel", `"level":"loud"`).Failed(-32602, "emergency")
		c.ask("logging/setLevel", `"level":3`).Failed(-32602, "must be a string")
		c.ask("subscriptions/listen", `"notifications":{}`).Failed(-32601)
		c.call("missing").Answer().Failed(-32602, "unknown tool")
		c.call("echo").Answer().ToolError("text")
		c.call("confirm").Next().Failed(-32021, "elicitation")
		c.client().Post(`{"jsonrpc":`).Is(http.StatusBadRequest).Answer().Failed(-32700)
		c.ask("ping", "").Succeeded()
	})
}

func TestLogLevelHoldsOnEveryReplica(t *testing.T) {
	onEachTransport(t, frontend.Config{}, func(t *testing.T, _ *site, open opener) {
		c, other := open(newest, "{}"), open(newest, "{}")
		for level, first := range map[string]string{"debug": "DEBUG", "warning": "ERROR"} {
			c.ask("logging/setLevel", `"level":"`+level+`"`).Has(`"result":{}}`)
			for range 3 {
				events := c.call("log")
				events.Next().Has("notifications/message", first)
				events.Answer().Succeeded()
			}
		}
		other.call("log").Next().Has("INFO")
	})
}

func TestSubscriptionHoldsOnEveryReplica(t *testing.T) {
	onEachTransport(t, frontend.Config{Limits: frontend.Limits{MaxListenerURIs: 2}}, func(t *testing.T, s *site, open opener) {
		c := open(newest, "{}")
		c.subscribe("note://a")
		c.subscribe("note://b")
		c.subscribe("note://b")
		c.ask("resources/subscribe", `"uri":"note://c"`).Failed(-32602, "max_listener_uris")
		for range 3 {
			s.touch("note://a")
			c.hears("note://a")
		}
		c.ask("resources/unsubscribe", `"uri":"note://a"`).Has(`"result":{}}`)
		for range 3 {
			s.touch("note://a")
			s.touch("note://b")
			c.hears("note://b")
		}
	})
}

func TestLegacyStreamsHearOfANewBackend(t *testing.T) {
	onEachSite(t, frontend.Config{}, func(t *testing.T, s *site) {
		sessions := []*session{s.streamable(newest, "{}"), s.sse(newest, "{}")}
		late := backends.New("late")
		simple(late, "late", func(context.Context) (string, error) { return "", nil })
		s.replicas[0].Join(late)
		for _, c := range sessions {
			c.stream.Next().Has(`"method":"notifications/tools/list_changed"`).Lacks("subscriptionId")
			c.ask("tools/list", "").Succeeded(`"name":"late"`)
		}
	})
}

func TestQuestionIsAnsweredOnAnotherReplica(t *testing.T) {
	onEachTransport(t, twoCallers, func(t *testing.T, _ *site, open opener) {
		c, other := open(newest, answersAll), open(newest, answersAll)
		events := c.call("confirm")
		question := events.Next().Has(`"method":"elicitation/create"`, "Sure?")
		other.answer(question, `"result":{"action":"decline"}`)
		c.answer(question, yes)
		events.Next().Succeeded("confirmed", `"id":1,`)

		events = c.call("interview")
		c.answer(events.Next().Has("sampling/createMessage"), `"result":{"role":"assistant","model":"m","content":{"type":"text","text":"words"}}`)
		c.answer(events.Next().Has("roots/list"), `"result":{"roots":[{"uri":"file:///home"}]}`)
		events.Next().Succeeded("words", "file:///home")

		events = c.call("visit")
		c.answer(events.Next().Has(`"mode":"url"`, `"elicitationId":"`, "https://example.com"), `"result":{"action":"accept"}`)
		events.Next().Succeeded("visited")

		for answer, outcome := range map[string]string{
			`"result":{"action":"decline"}`:           "declined",
			`"error":{"code":-1,"message":"no user"}`: "no user",
			`"result":7`: "not an object",
		} {
			events = c.call("confirm")
			c.answer(events.Next(), answer)
			events.Next().ToolError(outcome)
		}
		c.call("nag").Next().ToolError("32 rounds")
	})
}

func TestUnansweredQuestionExpires(t *testing.T) {
	t.Parallel()
	c := newSingle(t, frontend.Config{Limits: frontend.Limits{RequestStateTTL: 50 * time.Millisecond}}).streamable(newest, answersAll)
	events := c.call("confirm")
	question := events.Next()
	events.Next().Has("notifications/cancelled", string(question.ID))
	events.Next().ToolError("request_state_ttl")
	c.answer(question, yes)
}

func TestOnlyItsOwnerCancelsACall(t *testing.T) {
	onEachTransport(t, twoCallers, func(t *testing.T, s *site, open opener) {
		c, other := open(newest, "{}"), open(newest, "{}")
		events := c.send("tools/call", hold)
		events.Next().Has("notifications/progress")
		for _, stranger := range []fronttest.Client{other.client(), s.next(), c.client().With("Cookie", "a=b")} {
			stranger.Legacy("notifications/cancelled", `"requestId":1`).Is(http.StatusAccepted)
		}
		c.client().Legacy("notifications/cancelled", `"requestId":"1"`).Is(http.StatusAccepted)
		s.next().Call("release", "{}")
		events.Next().Succeeded("released")
		s.next().Call("outcome", "{}").Succeeded("released")

		events = c.send("tools/call", hold)
		events.Next().Has("notifications/progress")
		c.client().Legacy("notifications/cancelled", `"requestId":1`).Is(http.StatusAccepted)
		s.next().Call("outcome", "{}").Succeeded("cancelled")
		if events != c.stream {
			events.Next().IsEnd()
		}
		c.send("ping", "").Next().Has(`"result":{}`)
	})
}

func TestLegacyCallRunsOnAfterADisconnect(t *testing.T) {
	onEachTransport(t, frontend.Config{}, func(t *testing.T, s *site, open opener) {
		c := open(newest, "{}")
		events := c.send("tools/call", hold)
		events.Next().Has("notifications/progress")
		events.Close()
		c.stream.Close()
		s.waitListeners(0)
		s.next().Call("release", "{}").Succeeded()
		s.next().Call("outcome", "{}").Succeeded("released")
	})
}

func batch(messages ...string) string { return "[" + strings.Join(messages, ",") + "]" }

func TestBatchesAreForOneRevision(t *testing.T) {
	ping := fronttest.Envelope(`"a"`, "ping", "")
	onEachTransport(t, frontend.Config{}, func(t *testing.T, s *site, open opener) {
		c, initialized := open("2025-03-26", "{}"), fronttest.Envelope("", "notifications/initialized", "")
		c.post(batch(ping, initialized, fronttest.Envelope("2", "tools/call", `"name":"echo","arguments":{"text":"hi"}`), "7")).Next().
			Has(`[{"jsonrpc":"2.0","id":"a","result":{}},{"jsonrpc":"2.0","id":2,"result":{"content":[{"type":"text","text":"hi"}]}},{"jsonrpc":"2.0","error":{"code":-32600`)
		c.client().Post(batch(initialized)).Is(http.StatusAccepted).Next().IsEnd()

		_, modern := s.next().Modern("tools/list", "")
		for _, refused := range []string{"[]", batch(modern), batch(fronttest.Envelope("1", "initialize", "")), batch(slices.Repeat([]string{ping}, 101)...)} {
			c.client().Post(refused).Is(http.StatusBadRequest).Answer().Failed(-32600, "batch")
		}
		c.client().Post("[{").Is(http.StatusBadRequest).Answer().Failed(-32700)
		for _, version := range []string{"2024-11-05", "2025-06-18", newest} {
			open(version, "{}").client().Post(batch(ping)).Is(http.StatusBadRequest).Answer().Failed(-32600, "2025-03-26")
		}
	})
}

func TestSessionIsItsCallersAlone(t *testing.T) {
	onEachTransport(t, twoCallers, func(t *testing.T, _ *site, open opener) {
		c := open(newest, "{}")
		for range 3 {
			c.client().WithToken("bob").Legacy("tools/list", "").Is(http.StatusNotFound).Answer().Has("start a new one")
		}
		c.client().With("Authorization", "").Legacy("ping", "").Is(http.StatusUnauthorized)
		forbidden := c.client().Legacy("tools/call", `"name":"guarded"`).Is(http.StatusForbidden)
		if challenge := forbidden.Header.Get("WWW-Authenticate"); !strings.Contains(challenge, `scope="admin"`) {
			t.Errorf("the challenge is %q", challenge)
		}
		c.send("ping", "").Next().Has(`"result":{}`)
	})
}

func TestStreamEndsWithItsSession(t *testing.T) {
	t.Parallel()
	s := newSingle(t, frontend.Config{Limits: frontend.Limits{SessionTTL: 3 * time.Second}})
	for _, c := range []*session{s.streamable(newest, "{}"), s.sse(newest, "{}")} {
		c.stream.Next().IsEnd()
		waitStatus(t, http.StatusNotFound, c)
	}
}

func TestOlderRevisionsGetWhatTheyCanRead(t *testing.T) {
	const audio, link = `"type":"audio"`, `"type":"resource_link"`
	onEachTransport(t, frontend.Config{}, func(t *testing.T, s *site, open opener) {
		c := open(newest, "{}")
		c.ask("tools/list", "").Has(`"outputSchema":{"type":"object","required":["result"],"properties":{"result":{`, `"$ref":"#/properties/result/$defs/leaf"`, `"$ref":"#/properties/result"`)
		c.call("numbers").Answer().Has(`"content":[{"type":"text","text":"[1,2]"}],"structuredContent":{"result":[1,2]}`)
		s.next().Call("numbers", "{}").Has(`"structuredContent":[1,2]`)
		s.next().Send("tools/list", "").Answer().Lacks(`"required":["result"]`)

		for version, want := range map[string]struct{ has, lacks []string }{
			"2025-06-18": {has: []string{audio, link}},
			"2025-03-26": {[]string{audio, "note://a"}, []string{link}},
			"2024-11-05": {[]string{"3 bytes of audio/wav", "note://a"}, []string{audio, link}},
		} {
			c := open(version, "{}")
			c.call("media").Answer().Succeeded(want.has...).Lacks(want.lacks...).Has(`"text":"{\"text\":\"copy\"}"`)
			c.ask("prompts/get", `"name":"media"`).Succeeded(want.has...).Lacks(want.lacks...)
		}
	})
}

func TestLegacySessionStaysInItsView(t *testing.T) {
	views := map[string]frontend.View{"small": {Selector: frontend.Selector{Tools: []string{"echo"}}, Instructions: "Only echo"}}
	onEachSite(t, frontend.Config{Views: views}, func(t *testing.T, s *site) {
		streamable, sse := s.initialize("/mcp/small", newest, "{}"), s.connect("/sse/small")
		for _, c := range []*session{streamable, sse} {
			c.ask("initialize", hello(newest, "{}")).Succeeded("Only echo")
			c.ask("tools/list", "").Succeeded("echo").Lacks("touch")
			c.call("log").Answer().Failed(-32602)
			c.ask("resources/subscribe", `"uri":"note://a"`).Failed(-32002)
		}
		streamable.client().WithPath("/mcp").Legacy("tools/list", "").Is(http.StatusNotFound)
		s.next().WithPath(strings.TrimSuffix(sse.path, "&view=small")).Legacy("tools/list", "").Is(http.StatusNotFound)
		s.next().WithPath("/sse/none").Do(http.MethodGet, "").Is(http.StatusNotFound)
	})
}

func TestWithoutLegacyClientsThereIsOnlyPost(t *testing.T) {
	t.Parallel()
	c := newSingle(t, frontend.Config{NoLegacyClients: true}).next()
	c.Legacy("initialize", hello(newest, "{}")).Is(http.StatusBadRequest).Answer().Failed(-32022, `"supported":["2026-07-28"]`)
	c.Legacy("tools/list", "").Is(http.StatusBadRequest)
	c.Post(batch(fronttest.Envelope("1", "ping", ""))).Is(http.StatusBadRequest)
	for _, method := range []string{http.MethodGet, http.MethodDelete} {
		c.With(sessionHeader, "any").Do(method, "").Is(http.StatusMethodNotAllowed)
	}
	c.WithPath("/sse").Do(http.MethodGet, "").Is(http.StatusNotFound)
	c.WithPath("/mcp/message?sessionId=any").Legacy("ping", "").Is(http.StatusNotFound)
	c.Send("server/discover", "").Answer().Has(`"supportedVersions":["2026-07-28"]`)
	c.Call("echo", `{"text":"hi"}`).Succeeded()
}
