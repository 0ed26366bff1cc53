package clients

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// expiringStreams is a config whose first GET streams end at once, as if their
// tokens expired. The channel is closed when the stream after those is asked for.
func expiringStreams(count int) (frontend.Config, <-chan struct{}) {
	expiring, outlasted := make(chan bool, count+1), make(chan struct{})
	for i := range count + 1 {
		expiring <- i < count
	}
	return frontend.Config{Auth: frontend.Auth{Verify: func(r *http.Request) (frontend.Caller, error) {
		caller := frontend.Caller{Subject: "alice"}
		if r.Method != http.MethodGet {
			return caller, nil
		}
		select {
		case expires := <-expiring:
			if expires {
				caller.Expires = time.Now().Add(20 * time.Millisecond)
			} else {
				close(outlasted)
			}
			return caller, nil
		default:
			return caller, errors.New("the test expects no further stream")
		}
	}}}, outlasted
}

// impatient tells the Go SDK to open its GET stream again after a millisecond, in place of a second or two.
type impatient struct{ http.RoundTripper }

func (i impatient) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := i.RoundTripper.RoundTrip(request)
	if err == nil && request.Method == http.MethodGet {
		response.Body = struct {
			io.Reader
			io.Closer
		}{io.MultiReader(strings.NewReader("retry: 1\n\n"), response.Body), response.Body}
	}
	return response, err
}

func TestGoSDKOutlastsManyEndsOfItsGetStream(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"2025-03-26", newest} {
		t.Run(version, func(t *testing.T) {
			config, outlasted := expiringStreams(8)
			s := newSingle(t, config)
			transport := s.next().Streamable()
			transport.HTTPClient.Transport = impatient{transport.HTTPClient.Transport}
			client := connectGoClient(t, transport, version)
			fronttest.Receive(t, outlasted)
			fronttest.Check(t, client.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "note://a"}))
			s.touch("note://a")
			client.wasTold(client.updated, "note://a")
		})
	}
}

func TestTypeScriptClientsOutlastManyEndsOfTheirGetStream(t *testing.T) {
	t.Parallel()
	for _, client := range [][2]string{{"1", "2025-06-18"}, {"1", newest}, {"2", newest}} {
		t.Run(client[0]+".x "+client[1], func(t *testing.T) {
			config, outlasted := expiringStreams(8)
			s := newSingle(t, config)
			script := testenv.StartCommand(t, testenv.Node(t, "reopen.js", client[0], client[1], s.next().URL))
			fronttest.Receive(t, outlasted)
			script.WaitLog("subscribed")
			s.next().Call("touch", `{"text":"note://a"}`).Succeeded()
			script.WaitLog("heard note://a")
			fronttest.Lacks(t, script.Logs(), "failed")
		})
	}
}

func TestEachGetStreamOpensWithANewID(t *testing.T) {
	t.Parallel()
	s, seen := newSingle(t, frontend.Config{}), map[string]bool{}
	for _, version := range []string{"2025-06-18", newest} {
		c := s.initialize("/mcp", version, "{}")
		c.subscribe("note://a")
		for range 2 {
			first := c.get().stream.Line()
			if !strings.HasPrefix(first, "id: ") || seen[first] {
				t.Fatalf("the stream starts with %q, after %v", first, seen)
			}
			seen[first] = true
			if version == newest {
				c.stream.Next().Has("notifications/")
			} else {
				c.answer(c.stream.Next().Has(`"method":"ping"`), `"result":{}`)
			}
		}
	}
}

// Once it has seen an id, Python's httpx-sse takes every blank line for an empty message.
func TestKeepAliveOfAGetStreamHasNoBlankLine(t *testing.T) {
	t.Parallel()
	s := newSingle(t, frontend.Config{Limits: frontend.Limits{KeepAlive: 10 * time.Millisecond}})
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.next().URL, nil)
	fronttest.Check(t, err)
	request.Header.Set(sessionHeader, s.initialize("/mcp", newest, "{}").id)
	response, err := (&http.Client{Timeout: testenv.Patience}).Do(request)
	fronttest.Check(t, err)
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	for _, want := range []string{"^id: ", "^$", "^: keep-alive$", "^: keep-alive$"} {
		if !lines.Scan() || !regexp.MustCompile(want).MatchString(lines.Text()) {
			t.Fatalf("got the line %q, want %s", lines.Text(), want)
		}
	}
}

func TestClientThatNamesAnEarlierStreamIsToldToListAgain(t *testing.T) {
	t.Parallel()
	c := newSingle(t, frontend.Config{}).initialize("/mcp", newest, "{}")
	c.client().With("Last-Event-ID", "earlier").Do(http.MethodGet, "").Next().Has("/list_changed")
}
