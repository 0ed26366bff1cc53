package fleet_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const tokens = "auth: {tokens: [{name: alice, token: alice-0123456789abcdef}, {name: bob, token: bob-0123456789abcdef}]}"

// as returns the client with a token, and with further headers as name and value.
func (c client) as(user string, headers ...string) client {
	c.Client = c.WithToken(user + "-0123456789abcdef")
	for pair := range slices.Chunk(headers, 2) {
		c.Client = c.With(pair[0], pair[1])
	}
	return c
}

func (c client) cancel() {
	c.T.Helper()
	c.Send("notifications/cancelled", `"requestId":1`).Is(http.StatusAccepted)
}

// monitor records the commands that Redis runs until the returned function is called.
func monitor(t *testing.T, redis *testenv.Redis) (stop func() []string) {
	t.Helper()
	conn, err := net.Dial("tcp", redis.Address)
	fronttest.Check(t, err)
	t.Cleanup(func() { conn.Close() })
	fmt.Fprint(conn, "MONITOR\r\n")
	lines := bufio.NewScanner(conn)
	lines.Buffer(nil, 1<<20)
	lines.Scan()
	return func() (commands []string) {
		redis.Do("echo", "end of the record")
		for lines.Scan() && !strings.Contains(lines.Text(), "end of the record") {
			commands = append(commands, lines.Text())
		}
		fronttest.Check(t, lines.Err())
		return commands
	}
}

func TestOnlyItsOwnerCancelsAListenerOnAnotherReplica(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	f := startFleet(t, redis.URL(), tokens, "trusted_proxies: [127.0.0.1]")
	f.balanced = f.balanced.as("alice")
	recorded := monitor(t, redis)
	const forwarded, home, cookie = "X-Forwarded-For", "192.0.2.1", "session=alices-cookie"
	holder, other := f.direct(0), f.direct(1)
	listener := holder.as("alice", forwarded, home, "Cookie", cookie).listen("work://a")
	call := holder.as("alice", forwarded, home, "Cookie", cookie).callLater("count", order{Label: "call", Ms: 1500})
	waitStarted(t, "call", f.work...)

	strangers := []client{
		other.as("bob", forwarded, home, "Cookie", cookie),
		other.as("alice", forwarded, "192.0.2.2", "Cookie", cookie),
		other.as("alice", forwarded, home+", 192.0.2.2", "Cookie", cookie),
		other.as("alice", forwarded, home, "Cookie", "session=another"),
		other.as("alice", forwarded, home),
	}
	for _, stranger := range strangers {
		stranger.cancel()
		f.wantHeard("work://a", listener)
	}
	f.wantHeard("work://a", listener)

	other.as("alice", forwarded, home, "Cookie", cookie).cancel()
	listener.Answer()
	if err := fronttest.Receive(t, call); err != nil {
		t.Errorf("a tool call with the same id: %v", err)
	}
	commands := strings.Join(recorded(), "\n")
	if !strings.Contains(commands, ":topic:cancel") || strings.Contains(commands, "alice") || strings.Contains(commands, home) {
		t.Errorf("Redis must get the cancellations, and no credential or address:\n%s", commands)
	}
}

func TestSealedValuesWorkOnEveryReplicaThroughARotation(t *testing.T) {
	t.Parallel()
	f := startFrontends(t, testenv.StartRedis(t).URL(), "page_size: 1")
	f.startWork("-tools", "count,more,most")
	const newSecret = "the next secret, also of 32 bytes or more"
	oldOnly := f.config
	roll := func(secrets ...string) {
		f.config = strings.Replace(oldOnly, testenv.Secret, strings.Join(secrets, `", "`), 1)
		for i, frontend := range f.frontends {
			frontend.Stop()
			testenv.StartFrontends(f.config, frontend)
			for j := range f.frontends {
				fronttest.Check(t, sealedBy(t, f.direct(i)).useOn(f.direct(j)))
				fronttest.Check(t, sealedBy(t, f.direct(j)).useOn(f.direct(i)))
			}
		}
	}

	old := sealedBy(t, f.direct(0))
	roll(testenv.Secret, newSecret)
	roll(newSecret, testenv.Secret)
	fronttest.Check(t, old.useOn(f.direct(1)))
	roll(newSecret)
	wantError(t, old.useOn(f.direct(1)), "-32602")
}

// sealed holds a cursor, and the state of a call that waits for a confirmation.
type sealed struct{ page, question fronttest.Message }

const confirmedCall = `"name":"count","arguments":{"confirm":true}`

func sealedBy(t *testing.T, c client) (s sealed) {
	t.Helper()
	var err error
	s.page, err = c.Request("tools/list", "")
	fronttest.Check(t, err)
	s.question, err = c.Request("tools/call", confirmedCall)
	fronttest.Check(t, err)
	return s
}

func (s sealed) useOn(c client) error {
	page, err := c.Request("tools/list", fmt.Sprintf(`"cursor":%q`, s.page.Result.NextCursor))
	if err != nil || !slices.Equal(page.ToolNames(), []string{"more"}) {
		return fmt.Errorf("the second page holds %q: %w", page.ToolNames(), err)
	}
	var answers []string
	for key := range s.question.Result.InputRequests {
		answers = append(answers, fmt.Sprintf(`%q:{"action":"accept","content":{"confirm":true}}`, key))
	}
	done, err := answerOf(c.Request("tools/call",
		fmt.Sprintf(`%s,"requestState":%q,"inputResponses":{%s}`, confirmedCall, s.question.Result.RequestState, strings.Join(answers, ","))))
	if err != nil || len(answers) == 0 || done.Backend != "work" {
		return fmt.Errorf("the confirmed call gave %+v: %w", done, err)
	}
	return nil
}

func TestRateLimitIsSharedAndHoldsWithoutRedis(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	f := startFleet(t, redis.URL(), tokens, "rate_limits: [{calls: 5, every: 1h}]")
	wantAllowed := func(c client, want int) {
		t.Helper()
		allowed := 0
		for range 20 {
			if _, err := c.call("count", order{}); err == nil {
				allowed++
			} else {
				wantError(t, err, "429")
			}
		}
		if allowed != want {
			t.Errorf("%d calls were allowed, want %d", allowed, want)
		}
	}
	wantAllowed(f.balanced.as("alice"), 5)
	redis.Kill()
	wantAllowed(f.balanced.as("bob"), 5*len(f.frontends))
}

func TestCallsAndListsSendRedisNothing(t *testing.T) {
	t.Parallel()
	const rounds = 200
	redis := testenv.StartRedis(t)
	f := startFleet(t, redis.URL())
	began, recorded := time.Now(), monitor(t, redis)
	for range rounds {
		_, err := f.balanced.call("count", order{})
		fronttest.Check(t, err)
		fronttest.Check(t, f.balanced.lists("count"))
	}
	// By the clock, the fleet runs the registry's script 12 times a second, and checks its subscriptions.
	registry, other := 0, []string{}
	routine := regexp.MustCompile(` lua]|:probe:|"ping"|"hello"`)
	for _, command := range recorded() {
		switch {
		case routine.MatchString(command):
		case strings.Contains(command, "{registry}"):
			registry++
		default:
			other = append(other, command)
		}
	}
	if allowed := 30 + int(20*time.Since(began).Seconds()); registry > allowed || len(other) > rounds/10 {
		t.Errorf("%d calls and lists came with %d registry commands (%d by the clock), and with %q", rounds, registry, allowed, other)
	}
}

func TestRedisWithoutSecretsIsRefused(t *testing.T) {
	t.Parallel()
	frontend := testenv.NewFrontend(t)
	frontend.Launch("redis: redis://" + testenv.Address(t))
	if frontend.Wait() == 0 || !strings.Contains(frontend.Logs(), "secrets") || !strings.Contains(frontend.Logs(), "openssl rand") {
		t.Error("the frontend must fail, and print a command that makes a secret")
	}
}
