package clients

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// through reaches the session on one replica.
func (c *session) through(replica *fronttest.Replica) fronttest.Client {
	client := replica.WithToken("alice").WithPath(c.path).With(sessionHeader, c.id)
	client.T = c.site.t
	return client
}

// askThrough is [session.ask] on one replica.
func (c *session) askThrough(replica *fronttest.Replica, method, members string) *fronttest.Response {
	c.site.t.Helper()
	response := c.through(replica).Legacy(method, members)
	if c.id != "" {
		return response.Is(http.StatusOK)
	}
	response.Is(http.StatusAccepted)
	return c.stream
}

// other returns a replica that does not hold the session's stream.
func (c *session) other() *fronttest.Replica {
	replicas := c.site.replicas
	return replicas[(slices.Index(replicas, c.holder)+1)%len(replicas)]
}

// evictSessions removes the sessions' keys, and leaves every connection to Redis open.
func (s *site) evictSessions() {
	for _, key := range s.sessionKeys() {
		s.redis.Do("DEL", key)
	}
}

func (s *site) waitSessionKeys(want int) {
	s.t.Helper()
	testenv.Eventually(s.t, func() error {
		if keys := s.sessionKeys(); len(keys) != want {
			return fmt.Errorf("Redis has %d sessions, want %d", len(keys), want)
		}
		return nil
	})
}

func TestBatchOfSubscriptionsKeepsToTheLimit(t *testing.T) {
	var subscriptions []string
	for i := range 50 {
		subscriptions = append(subscriptions, fronttest.Envelope(fmt.Sprint(i), "resources/subscribe", fmt.Sprintf(`"uri":"note://%d"`, i)))
	}
	onEachTransport(t, frontend.Config{Limits: frontend.Limits{MaxListenerURIs: 2}}, func(t *testing.T, _ *site, open opener) {
		responses := open("2025-03-26", "{}").post(batch(subscriptions...)).Answer().Text
		if accepted, refused := strings.Count(responses, `"result"`), strings.Count(responses, "max_listener_uris"); accepted != 2 || refused != 48 {
			t.Errorf("%d were accepted and %d refused, want 2 and 48", accepted, refused)
		}
	})
}

func TestCallersStoredSessionsAreBounded(t *testing.T) {
	config := twoCallers
	config.Limits.MaxSessionsPerCaller = 3
	onEachSite(t, config, func(t *testing.T, s *site) {
		bob := s.next().WithToken("bob")
		bob = bob.With(sessionHeader, bob.Legacy("initialize", hello(newest, "{}")).Header.Get(sessionHeader))
		streaming, first := s.streamable(newest, "{}"), s.initialize("/mcp", newest, "{}")
		for _, client := range []fronttest.Client{bob, streaming.client(), first.client()} {
			client.Legacy("logging/setLevel", `"level":"error"`).Answer().Succeeded()
		}
		for _, store := range []func(*session){
			func(c *session) { c.client().Do(http.MethodDelete, "").Is(http.StatusOK) },
			func(c *session) { c.ask("logging/setLevel", `"level":"debug"`).Succeeded() },
			func(c *session) { c.subscribe("note://a") },
			func(c *session) { c.ask("resources/unsubscribe", `"uri":"note://a"`).Succeeded() },
			func(c *session) { c.get().stream.Close() },
			func(*session) { s.sse(newest, "{}").stream.Close() },
		} {
			for range 6 {
				store(s.initialize("/mcp", newest, "{}"))
			}
			if s.redis != nil {
				s.waitSessionKeys(3 + 2)
			}
		}
		first.call("log").Next().Has("INFO")
		streaming.call("log").Next().Has("ERROR")
		bob.Legacy("tools/call", `"name":"log"`).Next().Has("ERROR")
	})
}

func TestStreamPutsItsEvictedSessionBack(t *testing.T) {
	t.Parallel()
	s := newFleet(t, frontend.Config{})
	for name, test := range map[string]func(*session){
		"unasked": func(c *session) {
			s.waitSessionKeys(1)
			c.askThrough(c.other(), "tools/call", `"name":"log"`).Next().Has("ERROR")
		},
		"for a call on its replica": func(c *session) {
			c.askThrough(c.holder, "tools/call", `"name":"log"`).Next().Has("ERROR")
		},
		"with a new subscription": func(c *session) {
			c.askThrough(c.other(), "resources/subscribe", `"uri":"note://c"`).Answer().Succeeded()
			s.touch("note://c")
			c.hears("note://c")
		},
		"without a dropped subscription": func(c *session) {
			c.askThrough(c.other(), "resources/unsubscribe", `"uri":"note://a"`).Answer().Succeeded()
			// A change on the stream's own replica returns only once the stream has read the state.
			c.askThrough(c.holder, "logging/setLevel", `"level":"error"`).Answer().Succeeded()
			s.touch("note://a")
			s.touch("note://b")
			c.hears("note://b")
		},
	} {
		for transport, open := range map[string]opener{"streamable": s.streamable, "sse": s.sse} {
			s.run(name+" "+transport, func(*testing.T) { test(s.evicted(open)) })
			s.waitListeners(0)
		}
	}
	s.run("as it closes", func(*testing.T) {
		c := s.evicted(s.streamable)
		c.stream.Close()
		s.waitSessionKeys(1)
		c.get().stream.Hear("notifications/resources/updated", "note://a")
	})
}

// evicted returns a session that had a log level and two subscriptions when Redis lost its key.
func (s *site) evicted(open opener) *session {
	c := open(newest, "{}")
	c.subscribe("note://a")
	c.subscribe("note://b")
	c.ask("logging/setLevel", `"level":"error"`).Succeeded()
	s.evictSessions()
	return c
}

func TestDeleteEndsAStreamWhoseSessionWasEvicted(t *testing.T) {
	t.Parallel()
	s := newFleet(t, frontend.Config{})
	c := s.streamable(newest, "{}")
	s.evictSessions()
	c.through(c.other()).Do(http.MethodDelete, "").Is(http.StatusOK)
	c.stream.Next().IsEnd()
	c.client().Legacy("ping", "").Is(http.StatusNotFound)
}
