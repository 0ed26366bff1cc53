package clients

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// stop takes a replica off the balancer, and starts its drain.
func (s *site) stop(replica *fronttest.Replica) (stopped <-chan struct{}) {
	s.replicas = slices.DeleteFunc(s.replicas, func(other *fronttest.Replica) bool { return other == replica })
	done := make(chan struct{})
	go func() {
		replica.Stop()
		close(done)
	}()
	return done
}

// waitListeners waits until each replica holds this many streams.
func (s *site) waitListeners(want int) {
	s.t.Helper()
	for _, replica := range s.replicas {
		admin := testenv.NewFrontend(s.t)
		admin.Admin = replica.Admin
		testenv.Eventually(s.t, func() error {
			if got := admin.Status().Listeners; got != want {
				return fmt.Errorf("%d listeners, want %d", got, want)
			}
			return nil
		})
	}
}

func waitStatus(t *testing.T, want int, c *session) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if got := c.client().Legacy("notifications/initialized", "").Status; got != want {
			return fmt.Errorf("the status is %d, want %d", got, want)
		}
		return nil
	})
}

// skipTo reads the stream up to a message that holds part.
func (c *session) skipTo(part string) {
	c.site.t.Helper()
	for m := c.stream.Next(); !strings.Contains(m.Text, part); m = c.stream.Next() {
		m.Has("notifications/")
	}
}

func TestLosingAReplicaLosesNoSession(t *testing.T) {
	t.Parallel()
	s := newFleet(t, frontend.Config{})
	c := s.streamable(newest, answersAll)
	c.subscribe("note://a")
	c.ask("logging/setLevel", `"level":"error"`).Succeeded()
	for range 2 {
		fronttest.Receive(t, s.stop(c.holder))
		c.stream.Next().IsEnd()
		c.get().catchesUp("note://a")
		s.touch("note://a")
		c.hears("note://a")
		c.call("log").Next().Has("ERROR")
		events := c.call("confirm")
		c.answer(events.Next(), yes)
		events.Next().Succeeded("confirmed")
	}
}

func TestSessionSurvivesAKilledReplica(t *testing.T) {
	t.Parallel()
	s, doomed := newFleet(t, frontend.Config{}), testenv.NewFrontend(t)
	testenv.StartFrontends(testenv.FleetConfig(s.redis.URL())+"lease: 2s\n", doomed)
	c := s.initialize("/mcp", newest, "{}")
	there := c.client()
	there.URL = doomed.URL()
	stream := there.Do(http.MethodGet, "").Is(http.StatusOK)
	there.Legacy("logging/setLevel", `"level":"error"`).Answer().Succeeded()
	doomed.Kill()
	stream.Next().IsEnd()

	c.subscribe("note://a")
	c.get().catchesUp("note://a")
	s.touch("note://a")
	c.hears("note://a")
	c.call("log").Next().Has("ERROR")
}

func TestPlainLegacyCallsWorkWhileRedisIsDown(t *testing.T) {
	t.Parallel()
	s := newFleet(t, frontend.Config{})
	before, sse := s.streamable(newest, answersAll), s.sse(newest, "{}")
	events := before.call("confirm")
	question := events.Next()
	s.redis.Kill()

	before.client().Post(reply(question, yes)).Is(http.StatusServiceUnavailable)
	events.Close()
	for _, c := range []*session{before, s.initialize("/mcp", newest, "{}")} {
		for range 3 {
			c.call("media").Answer().Succeeded("resource_link")
		}
	}
	before.client().Legacy("logging/setLevel", `"level":"error"`).Is(http.StatusServiceUnavailable).Answer().Has("Redis")
	for range 3 {
		response := sse.client().Legacy("tools/call", `"name":"numbers"`)
		if s.last() == sse.holder {
			response.Is(http.StatusAccepted)
			sse.stream.Answer().Succeeded("[1,2]")
		} else {
			response.Is(http.StatusServiceUnavailable).Answer().Has("Redis")
		}
	}
}

func TestStreamsPutTheirSessionsBackIntoAnEmptyRedis(t *testing.T) {
	t.Parallel()
	s := newFleet(t, frontend.Config{})
	streamable, sse := s.streamable(newest, "{}"), s.sse(newest, "{}")
	for _, c := range []*session{streamable, sse} {
		c.subscribe("note://a")
		c.ask("logging/setLevel", `"level":"error"`).Succeeded()
	}
	s.redis.Restart()
	// A 404 would make the client give a good session up.
	testenv.Eventually(t, func() error {
		if keys := s.sessionKeys(); len(keys) < 2 {
			if sse.client().Legacy("notifications/initialized", "").Status == http.StatusNotFound {
				t.Fatal("the session got 404")
			}
			return fmt.Errorf("the keys are %q", keys)
		}
		return nil
	})
	for _, c := range []*session{streamable, sse} {
		c.skipTo("note://a")
		for range 3 {
			testenv.Eventually(t, func() error { return logsOnlyErrors(c) })
		}
		c.call("media").Answer().Succeeded("resource_link")
		c.subscribe("note://b")
		s.touch("note://b")
		c.skipTo("note://b")
	}
}

// logsOnlyErrors fails on a replica that has not noticed yet that Redis is back.
func logsOnlyErrors(c *session) error {
	events := c.client().Legacy("tools/call", `"name":"log"`)
	switch events.Status {
	case http.StatusServiceUnavailable:
		return fmt.Errorf("refused: %s", events.Line())
	case http.StatusAccepted:
		events = c.stream
	}
	var err error
	for m := events.Next(); m.Method != ""; m = events.Next() {
		if strings.Contains(m.Text, "INFO") {
			err = fmt.Errorf("got %s", m.Text)
		}
	}
	return err
}

func (s *site) sessionKeys() []string {
	keys, err := s.redis.Client.Keys(s.t.Context(), "*:session:*").Result()
	fronttest.Check(s.t, err)
	return keys
}

func TestNothingOutlivesItsStreamWithoutAnExpiry(t *testing.T) {
	t.Parallel()
	s := newFleet(t, frontend.Config{Limits: frontend.Limits{SessionTTL: time.Hour}})
	s.initialize("/mcp", newest, "{}").call("log").Answer().Succeeded()
	if keys := s.sessionKeys(); len(keys) > 0 {
		t.Errorf("a session that changed nothing left %q", keys)
	}
	for _, c := range []*session{s.streamable(newest, answersAll), s.sse(newest, answersAll)} {
		c.subscribe("note://a")
		events := c.call("confirm")
		events.Next().Has("elicitation/create")
		events.Close()
		c.stream.Close()
	}
	s.waitListeners(0)
	testenv.Eventually(t, func() error {
		for _, kind := range []string{"session", "answer", "resource"} {
			if channels := s.redis.Client.PubSubChannels(t.Context(), "*:topic:"+kind+":*").Val(); len(channels) > 0 {
				return fmt.Errorf("still subscribed to %q", channels)
			}
		}
		return nil
	})
	var lives []time.Duration
	for _, key := range s.sessionKeys() {
		lives = append(lives, s.redis.Client.PTTL(t.Context(), key).Val())
	}
	if slices.Sort(lives); len(lives) != 2 || lives[0] <= 0 || lives[0] > 90*time.Second || lives[1] > time.Hour+time.Second {
		t.Errorf("the keys expire in %v, want 90 s for HTTP+SSE and an hour for the other", lives)
	}
}
