package clients

import (
	"net/http"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

// nextAboutACall skips the notifications about lists that follow a gap.
func nextAboutACall(events *fronttest.Response) fronttest.Message {
	for {
		if m := events.Next(); !strings.HasSuffix(m.Method, "/list_changed") {
			return m
		}
	}
}

// askedAgain checks that a question is withdrawn, and returns the one that follows it.
func askedAgain(events *fronttest.Response, question fronttest.Message) fronttest.Message {
	nextAboutACall(events).Has("notifications/cancelled", string(question.ID))
	return nextAboutACall(events).Has("elicitation/create").Lacks(string(question.ID))
}

func TestAnswerThatFallsIntoAGapIsAskedForAgain(t *testing.T) {
	t.Parallel()
	s, links := newLinkedFleet(t)
	for name, open := range map[string]opener{"streamable": s.streamable, "sse": s.sse} {
		s.run(name, func(*testing.T) {
			c := open(newest, answersAll)
			asker := c.other()
			events := c.askThrough(asker, "tools/call", `"name":"confirm"`)
			question := nextAboutACall(events)
			links[asker].deaf.Store(true)
			c.through(c.holder).Post(reply(question, yes)).Is(http.StatusAccepted)
			links[asker].reconnect()

			c.through(c.holder).Post(reply(askedAgain(events, question), yes)).Is(http.StatusAccepted)
			nextAboutACall(events).Succeeded("confirmed")
		})
	}
}

func TestQuestionOutlastsAGapButNotThree(t *testing.T) {
	t.Parallel()
	s, links := newLinkedFleet(t)
	c := s.initialize("/mcp", newest, answersAll)
	events := c.call("confirm")
	link, first := links[s.last()], events.Next()
	link.reconnect()
	second := askedAgain(events, first)
	c.answer(first, yes)
	events.Next().Has("notifications/cancelled", string(second.ID))
	events.Next().Succeeded("confirmed")

	events = c.call("confirm")
	link, question := links[s.last()], events.Next()
	for range 2 {
		link.reconnect()
		question = askedAgain(events, question)
	}
	link.reconnect()
	events.Answer().ToolError("Redis")
}

func TestQuestionFailsAtOnceWhileRedisRefusesToSubscribe(t *testing.T) {
	t.Parallel()
	s := newFleet(t, frontend.Config{})
	c := s.initialize("/mcp", newest, answersAll)
	s.redis.Do("ACL", "SETUSER", "default", "-subscribe")
	c.call("confirm").Next().ToolError("Redis refuses a new subscription")
}

func TestSSECallDoesNotRunWhileItsStreamCannotHear(t *testing.T) {
	t.Parallel()
	s, links := newLinkedFleet(t)
	c := s.sse(newest, "{}")
	links[c.holder].deaf.Store(true)
	c.through(c.other()).Legacy("tools/call", `"name":"grow"`).Is(http.StatusServiceUnavailable).Answer().Has("did not run")
	links[c.holder].reconnect()
	c.stream.Next().Has("/list_changed")
	c.askThrough(c.other(), "tools/list", "").Answer().Succeeded().Lacks("grown")
}

func TestSSEStreamEndsWhenTheReplicaThatOwesItAResponseFallsSilent(t *testing.T) {
	t.Parallel()
	s, links := newLinkedFleet(t)
	lucky, unlucky := s.sse(newest, "{}"), s.sse(newest, "{}")
	var silent *fronttest.Replica
	for _, replica := range s.replicas {
		if replica != lucky.holder && replica != unlucky.holder {
			silent = replica
		}
	}
	nextAboutACall(lucky.askThrough(unlucky.holder, "tools/call", hold)).Has("notifications/progress")
	nextAboutACall(unlucky.askThrough(silent, "tools/call", hold)).Has("notifications/progress")
	links[silent].severed.Store(true)
	unlucky.stream.Answer().IsEnd()

	links[silent].severed.Store(false)
	for range 2 {
		lucky.holder.Call("release", "{}").Succeeded()
	}
	lucky.stream.Answer().Succeeded("released")
}

func TestSSECallCrossesReplicasWhileRedisIsFull(t *testing.T) {
	t.Parallel()
	s, _ := newLinkedFleet(t)
	c := s.sse(newest, "{}")
	s.redis.Do("config", "set", "maxmemory", "1")
	c.askThrough(c.other(), "tools/call", fill(100))
	c.getsFilling(100)
}

func TestSSEStreamOutlastsAGapRightAfterAResponse(t *testing.T) {
	t.Parallel()
	s, links := newLinkedFleet(t)
	c := s.sse(newest, "{}")
	links[c.other()].endsAtLarge.Store(true)
	c.askThrough(c.other(), "tools/call", fill(largeBytes))
	c.getsFilling(largeBytes)
	links[c.holder].reconnect()
	c.stream.Next().Has("/list_changed")
	nextAboutACall(c.askThrough(c.holder, "ping", "")).Has(`"result":{}`)
}

func TestSSEStreamOutlastsAGapDuringACallOnItsOwnReplica(t *testing.T) {
	t.Parallel()
	s, links := newLinkedFleet(t)
	c := s.sse(newest, "{}")
	c.askThrough(c.holder, "tools/call", hold).Next().Has("notifications/progress")
	links[c.holder].reconnect()
	c.stream.Next().Has("/list_changed")
	c.holder.Call("release", "{}").Succeeded()
	nextAboutACall(c.stream).Succeeded("released")
}
