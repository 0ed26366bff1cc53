package security

import (
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestRateLimitSaysWhenToTryAgain(t *testing.T) {
	s := startSite(t, frontend.Config{RateLimits: []frontend.RateLimit{
		{Selector: frontend.Selector{Tools: []string{"open"}}, Per: "tool", Calls: 3, Every: time.Hour},
		{Calls: 2, Every: time.Hour},
	}})
	alice, bob := s.as("alice", allScopes), s.as("bob", allScopes)
	alice.Call("open", "{}").Succeeded()
	s.as("alice", "").Legacy("tools/call", `"name":"open"`).Answer().Succeeded()
	for _, refused := range []*fronttest.Response{alice.Send("tools/call", `"name":"open"`), alice.Legacy("resources/subscribe", `"uri":"vault://open"`)} {
		wantHeader(t, refused.Is(http.StatusTooManyRequests), "Retry-After", "1")
		refused.Next().Has("2 calls every 1h0m0s (rate_limits)", `"retryAfterMs":1`)
	}
	alice.Send("tools/list", "").Answer().Succeeded()

	// Alice's refused call has used up nothing of what she shares with bob.
	bob.Call("open", "{}").Succeeded()
	s.as("carol", "").Call("open", "{}").Failed(http.StatusTooManyRequests, "3 calls")
	bob.Call("secret", "{}").Succeeded()
}

func TestCallThatWasLetInCanBeConfirmedButNotReplayed(t *testing.T) {
	s := startSite(t, frontend.Config{RateLimits: []frontend.RateLimit{{Calls: 1, Every: time.Hour}}})
	s.Capabilities = `{"elicitation":{}}`
	c := s.as("alice", "")
	confirmed := confirmation(c)
	c.Send("tools/call", confirmed).Answer().Succeeded("confirmed")
	c.Send("tools/call", confirmed).Is(http.StatusTooManyRequests)
}

func TestListenersOfOneCallerAreCapped(t *testing.T) {
	s := startSite(t, frontend.Config{Limits: frontend.Limits{MaxListenersPerCaller: 1}})
	s.as("alice", "").Listen(`"toolsListChanged":true`)
	s.as("alice", "").Send("subscriptions/listen", `"notifications":{}`).Is(http.StatusTooManyRequests).Next().Has("max_listeners_per_caller")
	s.as("alice", "").WithPath("/sse").Do(http.MethodGet, "").Is(http.StatusTooManyRequests)
	s.as("bob", "").Listen(`"toolsListChanged":true`)
}

func TestSlowClientIsCutOff(t *testing.T) {
	t.Parallel()
	r := fronttest.Start(t, frontend.Config{Limits: frontend.Limits{ReadTimeout: 200 * time.Millisecond}})
	const head = "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
	for sent, want := range map[string]string{"": "", head: "", head + "Content-Length: 100\r\n\r\n{": "read_timeout"} {
		conn, err := net.Dial("tcp", r.MCP)
		fronttest.Check(t, err)
		defer conn.Close()
		fronttest.Check(t, conn.SetDeadline(time.Now().Add(testenv.Patience)))
		_, err = io.WriteString(conn, sent)
		fronttest.Check(t, err)
		if answer, err := io.ReadAll(conn); err != nil || !strings.Contains(string(answer), want) {
			t.Errorf("after %q came %q, and the error %v", sent, answer, err)
		}
	}
}
