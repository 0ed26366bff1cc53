package clients

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// filling returns a text of that many bytes, in which a piece that is lost, repeated or out of order shows.
func filling(size int) string {
	const pattern = "abcdefghijklmnopqrstuvwxyz012"
	return strings.Repeat(pattern, size/len(pattern)+1)[:size]
}

// withFill adds a tool that returns a filling.
func withFill(b *backends.Backend) *backends.Backend {
	backends.AddTool(b, backends.Tool{Name: "fill"}, func(_ context.Context, in struct {
		Size int `json:"size"`
	}) (string, error) {
		return filling(in.Size), nil
	})
	return b
}

func fill(size int) string { return fmt.Sprintf(`"name":"fill","arguments":{"size":%d}`, size) }

// getsFilling checks that the stream's next response holds exactly a filling.
func (c *session) getsFilling(size int) {
	c.site.t.Helper()
	if got := c.stream.Answer().Text; got != `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"`+filling(size)+`"}]}}` {
		c.site.t.Fatalf("want a text of %d bytes, got a response of %d: %.200s", size, len(got), got)
	}
}

func wantLittleHeard(t *testing.T, link *redisLink) {
	t.Helper()
	if heard := link.heard.Load(); heard > 256<<10 {
		t.Errorf("%d bytes came over the replica's subscription", heard)
	}
}

// It is not parallel, because it keeps both cores of a small machine busy.
func TestSixLargeSSEResponsesStayOffTheSharedSubscription(t *testing.T) {
	const size = 15_000_000
	s, links := newLinkedFleet(t)
	c := s.sse(newest, "{}")
	s.next()
	bystander := s.sse(newest, "{}")
	if bystander.holder != c.holder {
		t.Fatal("the two sessions are on different replicas")
	}
	nextAboutACall(bystander.askThrough(c.other(), "tools/call", hold)).Has("notifications/progress")
	for range 6 {
		c.askThrough(c.other(), "tools/call", fill(size))
	}
	for range 6 {
		c.getsFilling(size)
	}
	s.next().Call("release", "{}").Succeeded()
	bystander.stream.Answer().Succeeded("released")
	wantLittleHeard(t, links[c.holder])
	c.other().WaitBytes(0, 0)
	testenv.Eventually(t, func() error {
		if keys := s.redis.Client.Keys(t.Context(), "*:piece:*").Val(); len(keys) > 0 {
			return fmt.Errorf("Redis still has %q", keys)
		}
		return nil
	})
}

func TestLargeAnswerOfAClientStaysOffTheSharedSubscription(t *testing.T) {
	t.Parallel()
	s, links := newLinkedFleet(t)
	c, words := s.streamable(newest, answersAll), filling(2<<20)
	events := c.askThrough(c.other(), "tools/call", `"name":"interview"`)
	for _, answer := range []string{`"result":{"role":"assistant","model":"m","content":{"type":"text","text":"` + words + `"}}`, `"result":{"roots":[]}`} {
		c.through(c.holder).Post(reply(events.Next(), answer)).Is(http.StatusAccepted)
	}
	events.Next().Succeeded(words)
	wantLittleHeard(t, links[c.other()])
}

func TestSSEResponseOfAnySizeCrossesAClusterToAReplicaWithoutRoom(t *testing.T) {
	t.Parallel()
	s, shared := &site{t: t}, newProbe()
	config := frontend.Config{Redis: testenv.StartCluster(t).URL(), Secrets: []string{testenv.Secret}, Limits: frontend.Limits{Lease: time.Second}}
	for range 2 {
		s.replicas = append(s.replicas, fronttest.Start(t, config, withFill(shared.backend())))
	}
	c := s.sse(newest, "{}")
	defer c.holder.Crowd(budget.Result)()
	// The responses lie on both sides of the largest small message, and of the end of a piece.
	const envelope = len(`{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":""}]}}`)
	for _, size := range []int{32 << 10, 32<<10 + 1, 512 << 10, 512<<10 + 1, 1 << 20} {
		c.askThrough(c.other(), "tools/call", fill(size-envelope))
		c.getsFilling(size - envelope)
	}
}

func TestSSEStreamEndsWhenRedisRefusesALargeResponse(t *testing.T) {
	t.Parallel()
	s, _ := newLinkedFleet(t)
	c := s.sse(newest, "{}")
	s.redis.Do("ACL", "SETUSER", "default", "-set")
	c.askThrough(c.other(), "tools/call", fill(1<<20)).Answer().IsEnd()
	c.other().WaitBytes(0, 0)
}
