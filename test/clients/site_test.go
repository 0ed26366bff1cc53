package clients

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const (
	newest        = "2025-11-25"
	sessionHeader = "Mcp-Session-Id"
	// answersAll are the capabilities of a client that takes every question.
	answersAll = `{"elicitation":{"form":{},"url":{}},"sampling":{},"roots":{}}`
	yes        = `"result":{"action":"accept","content":{"confirm":true}}`
	// hold is the params of a call that says when it has begun.
	hold = `"name":"hold","_meta":{"progressToken":"p"}`
)

// site is one replica, or a fleet behind a balancer that sends each message to the next replica.
type site struct {
	t        *testing.T
	replicas []*fronttest.Replica
	// redis is nil for one replica.
	redis *testenv.Redis
	turn  int
}

func newSingle(t *testing.T, config frontend.Config) *site {
	return &site{t: t, replicas: []*fronttest.Replica{fronttest.Start(t, config, newProbe().backend())}}
}

func newFleet(t *testing.T, config frontend.Config) *site {
	s, shared := &site{t: t, redis: testenv.StartRedis(t)}, newProbe()
	// A new fleet waits for half a lease.
	config.Redis, config.Secrets, config.Limits.Lease = s.redis.URL(), []string{testenv.Secret}, 2*time.Second
	for range 3 {
		s.replicas = append(s.replicas, fronttest.Start(t, config, shared.backend()))
	}
	return s
}

// onEachSite runs a test on one replica and on a fleet.
func onEachSite(t *testing.T, config frontend.Config, test func(*testing.T, *site)) {
	t.Parallel()
	t.Run("single", func(t *testing.T) { test(t, newSingle(t, config)) })
	t.Run("fleet", func(t *testing.T) { test(t, newFleet(t, config)) })
}

// opener starts a session with an open stream.
type opener func(version, capabilities string) *session

// onEachTransport is [onEachSite] for both legacy transports over HTTP.
func onEachTransport(t *testing.T, config frontend.Config, test func(*testing.T, *site, opener)) {
	onEachSite(t, config, func(t *testing.T, s *site) {
		s.run("streamable", func(t *testing.T) { test(t, s, s.streamable) })
		s.run("sse", func(t *testing.T) { test(t, s, s.sse) })
	})
}

func (s *site) run(name string, test func(*testing.T)) {
	parent := s.t
	defer func() { s.t = parent }()
	parent.Run(name, func(t *testing.T) {
		s.t = t
		test(t)
	})
}

// next is a client of the replica whose turn it is. It has the token "alice", which counts where there is auth.
func (s *site) next() fronttest.Client {
	s.turn++
	c := s.replicas[s.turn%len(s.replicas)].WithToken("alice")
	c.T = s.t
	return c
}

// last is the replica that took the last message.
func (s *site) last() *fronttest.Replica { return s.replicas[s.turn%len(s.replicas)] }

func (s *site) touch(uri string) {
	s.t.Helper()
	s.next().Call("touch", fmt.Sprintf(`{"text":%q}`, uri)).Succeeded()
}

// session is a legacy client.
type session struct {
	site *site
	path string
	// id is empty over HTTP+SSE, where the path holds it.
	id     string
	stream *fronttest.Response
	// holder is the replica with the stream.
	holder *fronttest.Replica
}

func hello(version, capabilities string) string {
	return fmt.Sprintf(`"protocolVersion":%q,"capabilities":%s,"clientInfo":{"name":"test","version":"1"}`, version, capabilities)
}

// initialize starts a Streamable HTTP session that has no stream yet.
func (s *site) initialize(path, version, capabilities string) *session {
	s.t.Helper()
	response := s.next().WithPath(path).Legacy("initialize", hello(version, capabilities)).Is(http.StatusOK)
	response.Answer().Succeeded(`"protocolVersion":"` + version)
	c := &session{site: s, path: path, id: response.Header.Get(sessionHeader)}
	c.client().Legacy("notifications/initialized", "").Is(http.StatusAccepted).Next().IsEnd()
	return c
}

func (s *site) streamable(version, capabilities string) *session {
	s.t.Helper()
	return s.initialize("/mcp", version, capabilities).get()
}

// get opens the GET stream.
func (c *session) get() *session {
	c.site.t.Helper()
	c.stream = c.client().Do(http.MethodGet, "").Is(http.StatusOK)
	c.holder = c.site.last()
	return c
}

// connect opens an HTTP+SSE stream, and reads its endpoint.
func (s *site) connect(path string) *session {
	s.t.Helper()
	c := &session{site: s, stream: s.next().WithPath(path).Do(http.MethodGet, "").Is(http.StatusOK)}
	if event := c.stream.Line(); event != "event: endpoint" {
		s.t.Fatalf("the stream starts with %q", event)
	}
	c.path, c.holder = strings.TrimPrefix(c.stream.Line(), "data: "), s.last()
	return c
}

func (s *site) sse(version, capabilities string) *session {
	s.t.Helper()
	c := s.connect("/sse")
	c.ask("initialize", hello(version, capabilities)).Succeeded(`"protocolVersion":"` + version)
	return c
}

// client reaches the session on the next replica.
func (c *session) client() fronttest.Client {
	return c.site.next().WithPath(c.path).With(sessionHeader, c.id)
}

// post returns the stream on which the answer to body comes.
func (c *session) post(body string) *fronttest.Response {
	c.site.t.Helper()
	response := c.client().Post(body)
	if c.id != "" {
		return response.Is(http.StatusOK)
	}
	response.Is(http.StatusAccepted).Next().IsEnd()
	return c.stream
}

func (c *session) send(method, members string) *fronttest.Response {
	c.site.t.Helper()
	return c.post(fronttest.Envelope("1", method, members))
}

func (c *session) ask(method, members string) fronttest.Message {
	c.site.t.Helper()
	return c.send(method, members).Answer()
}

func (c *session) call(tool string) *fronttest.Response {
	c.site.t.Helper()
	return c.send("tools/call", fmt.Sprintf(`"name":%q`, tool))
}

func (c *session) subscribe(uri string) {
	c.site.t.Helper()
	c.ask("resources/subscribe", fmt.Sprintf(`"uri":%q`, uri)).Has(`"result":{}`)
}

// hears checks that the stream's next message says that the resource has changed.
func (c *session) hears(uri string) {
	c.site.t.Helper()
	c.stream.Next().Has(`"method":"notifications/resources/updated"`, `"params":{"uri":"`+uri+`"}`)
}

// reply answers a request of the server's with a result or an error.
func reply(question fronttest.Message, member string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s}`, question.ID, member)
}

func (c *session) answer(question fronttest.Message, member string) {
	c.site.t.Helper()
	c.client().Post(reply(question, member)).Is(http.StatusAccepted)
}

// twoCallers lets alice and bob in.
var twoCallers = frontend.Config{Auth: frontend.Auth{Tokens: []frontend.Token{{Name: "alice", Token: "alice"}, {Name: "bob", Token: "bob"}}}}
