package mcpadapter_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/mcpadapter"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

// seen is an HTTP request to a server, with its JSON-RPC message if it has one.
type seen struct {
	*http.Request `json:"-"`

	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
	Params struct {
		Name   string  `json:"name"`
		Cursor *string `json:"cursor"`
	} `json:"params"`
}

// answer writes a result as it is, and returns true.
func (s seen) answer(w http.ResponseWriter, result string) bool {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, s.ID, result)
	return true
}

// quirky is a server of the Go SDK, behind a function that may answer a request in its place.
type quirky struct {
	*mcp.Server
	config mcpadapter.Config
	// runs counts the calls of "run". A call of "hold" sends to held, and then waits for release.
	runs          atomic.Int64
	held, release chan struct{}
}

func newQuirky(t *testing.T, stateless bool, intercept func(http.ResponseWriter, seen) bool) *quirky {
	q := &quirky{Server: mcp.NewServer(&mcp.Implementation{Name: "go"}, nil), held: make(chan struct{}, 1), release: make(chan struct{})}
	for name, run := range map[string]func(context.Context, *mcp.CallToolRequest) string{
		"run": func(_ context.Context, request *mcp.CallToolRequest) string {
			return fmt.Sprint("run ", q.runs.Add(1), " in session ", request.Session.ID(), ".")
		},
		"bad": func(context.Context, *mcp.CallToolRequest) string { return "" },
		"hold": func(ctx context.Context, _ *mcp.CallToolRequest) string {
			q.held <- struct{}{}
			select {
			case <-q.release:
			case <-t.Context().Done():
			}
			return "released"
		},
	} {
		(&goServer{Server: q.Server}).tool(name, run)
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return q.Server }, &mcp.StreamableHTTPOptions{Stateless: stateless})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := seen{Request: r}
		_ = json.Unmarshal(body, &request)
		if r.Body = io.NopCloser(bytes.NewReader(body)); !intercept(w, request) {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() {
		web.Close()
		for session := range q.Sessions() {
			session.Close()
		}
	})
	q.config.URL = web.URL
	return q
}

func (q *quirky) adapt(t *testing.T) *fronttest.Adapted {
	return adapt(t, q.config, adapter.Options{MaxMessageBytes: 100_000}, frontend.Config{})
}

// holdACall returns a function that checks that a call which is running now still ends well.
func (q *quirky) holdACall(t *testing.T, front *fronttest.Adapted) (wantItEnds func()) {
	result := make(chan string, 1)
	go func() { result <- front.Call("hold", "{}") }()
	fronttest.Receive(t, q.held)
	return func() {
		t.Helper()
		close(q.release)
		fronttest.Contains(t, fronttest.Receive(t, result), "released")
	}
}

func sessionOf(result string) string {
	_, session, _ := strings.Cut(result, " in session ")
	return session
}

func TestServerThatSendsNoHeadersForItsGetWorksAndIsLeftOnTime(t *testing.T) {
	t.Parallel()
	hungUp := make(chan struct{})
	front := newQuirky(t, false, func(_ http.ResponseWriter, r seen) bool {
		if r.Request.Method == http.MethodGet {
			<-r.Context().Done()
			close(hungUp)
		}
		return r.Request.Method == http.MethodGet
	}).adapt(t)
	front.Succeeds("run", "{}", "run 1")
	go front.Stop()
	fronttest.Receive(t, hungUp)
}

func TestOneCallsTroubleIsThatCallsAlone(t *testing.T) {
	t.Parallel()
	stream := func(data string) func(http.ResponseWriter, seen) {
		return func(w http.ResponseWriter, r seen) {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, strings.ReplaceAll(data, "ID", string(r.ID)))
		}
	}
	status := func(code int) func(http.ResponseWriter, seen) {
		return func(w http.ResponseWriter, _ seen) { http.Error(w, "no such region", code) }
	}
	const unknown = "outcome is unknown"
	for name, c := range map[string]struct {
		answer func(http.ResponseWriter, seen)
		want   string
	}{
		"a plain 400":       {status(http.StatusBadRequest), "refused the request: HTTP 400 Bad Request: no such region"},
		"a 404":             {status(http.StatusNotFound), "Not Found"},
		"a 429":             {status(http.StatusTooManyRequests), "Too Many Requests"},
		"a 502":             {status(http.StatusBadGateway), unknown},
		"a page":            {func(w http.ResponseWriter, _ seen) { fmt.Fprint(w, "<html>Sign in</html>") }, unknown},
		"a large body":      {func(w http.ResponseWriter, r seen) { r.answer(w, `"`+strings.Repeat("x", 200_000)+`"`) }, "max_message_bytes"},
		"a large event":     {stream("data: " + strings.Repeat("x", 200_000)), "max_message_bytes"},
		"an event with NaN": {stream(`data: {"jsonrpc":"2.0","id":ID,"result":{"n":NaN}}` + "\n\n"), unknown},
		"an empty stream":   {stream(": hello\n\n"), unknown},
		"an error without an id": {
			stream(`data: {"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"out of paper"}}` + "\n\n"), "out of paper",
		},
		"a broken connection": {func(http.ResponseWriter, seen) { panic(http.ErrAbortHandler) }, unknown},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var attempts atomic.Int64
			server := newQuirky(t, false, func(w http.ResponseWriter, r seen) bool {
				if r.Params.Name == "bad" {
					attempts.Add(1)
					c.answer(w, r)
				}
				return r.Params.Name == "bad"
			})
			front := server.adapt(t)
			before, wantItEnds := front.Call("run", "{}"), server.holdACall(t, front)
			front.Fails("bad", "{}", c.want)
			front.Succeeds("run", "{}", sessionOf(before))
			if wantItEnds(); attempts.Load() != 1 {
				t.Errorf("the call was sent %d times", attempts.Load())
			}
		})
	}
}

func TestCallInALostSessionIsSentAgainInANewOne(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		status int
		body   string
	}{
		"a plain 404":          {http.StatusNotFound, "Not Found"},
		"the Python SDK's 404": {http.StatusNotFound, `{"jsonrpc":"2.0","id":"server-error","error":{"code":-32600,"message":"Session not found"}}`},
		"a 400 to all":         {http.StatusBadRequest, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"No valid session ID"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var lost atomic.Value
			server := newQuirky(t, false, func(w http.ResponseWriter, r seen) bool {
				isLost := lost.Load() == r.Header.Get("Mcp-Session-Id")+"."
				if isLost {
					http.Error(w, c.body, c.status)
				}
				return isLost
			})
			front := server.adapt(t)
			first, wantItEnds := sessionOf(front.Call("run", "{}")), server.holdACall(t, front)
			lost.Store(first)
			fronttest.Lacks(t, fronttest.Text(front.Succeeds("run", "{}", "run 2 ")), first)
			wantItEnds()
			fronttest.Lacks(t, front.Skipped()+".", "cannot load")
		})
	}
}

func TestPingThatGetsNoAnswerAfterA404EndsNoSession(t *testing.T) {
	t.Parallel()
	front := newQuirky(t, false, func(w http.ResponseWriter, r seen) bool {
		if r.Method == "ping" {
			<-r.Context().Done()
		} else if r.Params.Name == "bad" {
			w.WriteHeader(http.StatusNotFound)
		}
		return r.Method == "ping" || r.Params.Name == "bad"
	}).adapt(t)
	before := sessionOf(front.Call("run", "{}"))
	front.Fails("bad", "{}", "Not Found")
	front.Succeeds("run", "{}", before)
}

func TestSessionThatHasBrokenIsReplaced(t *testing.T) {
	t.Parallel()
	for _, sessions := range []string{"shared", "per_caller"} {
		var broken atomic.Value
		server := newQuirky(t, false, func(w http.ResponseWriter, r seen) bool {
			isBroken := broken.Load() == r.Header.Get("Mcp-Session-Id")+"."
			if isBroken {
				http.Error(w, `{"jsonrpc":"2.0","id":"server-error","error":{"code":-32603,"message":"Error handling POST"}}`, http.StatusInternalServerError)
			}
			return isBroken
		})
		server.config.Sessions = sessions
		front := server.adapt(t)
		broken.Store(sessionOf(front.Call("run", "{}")))
		fronttest.Await(t, func() string { return front.Call("run", "{}") }, "run 2")
	}
}

func TestNoSpellingOfAURIGetsPastARuleOrExclude(t *testing.T) {
	t.Parallel()
	for owner, prefixes := range map[string][]string{"prefix": {"file:///"}, "template": nil} {
		t.Run(owner, func(t *testing.T) {
			t.Parallel()
			server := newQuirky(t, false, func(w http.ResponseWriter, r seen) bool {
				return r.Method == "resources/read" && r.answer(w, `{"contents":[{"text":"the contents"}]}`)
			})
			server.AddResource(&mcp.Resource{Name: "listed", URI: "file:///data/listed"}, nil)
			if owner == "template" {
				server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "files", URITemplate: "file:///{+path}"}, nil)
			}
			config := withCallers("ann")
			ruled := frontend.Selector{Resources: []string{"file:///data/ruled", "file:///data/listed"}}
			config.Auth.Rules = []frontend.Rule{{Selector: ruled, Scopes: []string{"admin"}}}
			options := adapter.Options{URIPrefixes: prefixes, Exclude: []string{"file:///data/excluded"}}
			ann := as(adapt(t, server.config, options, config).Replica, "ann")
			read := func(uri string) fronttest.Message {
				encoded := "=?base64?" + base64.StdEncoding.EncodeToString([]byte(uri)) + "?="
				return ann.With("Mcp-Name", encoded).Send("resources/read", fmt.Sprintf(`"uri":%q`, uri)).Answer()
			}
			read("file:///data//open file?a").Succeeded("the contents")
			for _, name := range []string{"ruled", "listed", "excluded"} {
				for _, spelling := range []string{
					"/NAME", "/NAME ", "/\tNAME", "/x/.\t./NAME", "/NAME?a", "/NAME#a", "\\NAME", "%2FNAME", "%2FNAME?a", "//NAME", "/NAME/",
				} {
					read("file:///data"+strings.Replace(spelling, "NAME", name, 1)).Has(`"error"`).Lacks("the contents", "-32020")
				}
			}
		})
	}
}

func TestOddGreetingsDoNotLoseTheServer(t *testing.T) {
	t.Parallel()
	const tools = `{"tools":[{"name":"listed"}]}`
	for name, greet := range map[string]func(http.ResponseWriter, seen) bool{
		"a page for server/discover": func(w http.ResponseWriter, r seen) bool {
			if r.Method == "server/discover" {
				fmt.Fprint(w, "<!doctype html><html>Welcome</html>")
			}
			return r.Method == "server/discover"
		},
		"a 500 for server/discover": func(w http.ResponseWriter, r seen) bool {
			if r.Method == "server/discover" {
				w.WriteHeader(http.StatusInternalServerError)
			}
			return r.Method == "server/discover"
		},
		"an empty result for server/discover": func(w http.ResponseWriter, r seen) bool { return r.Method == "server/discover" && r.answer(w, "{}") },
		"lists for objects": func(w http.ResponseWriter, r seen) bool {
			return r.Method == "initialize" && r.answer(w, `{"protocolVersion":"2025-03-26","capabilities":{"experimental":[],"tools":[]},"instructions":null}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := newQuirky(t, false, func(w http.ResponseWriter, r seen) bool {
				return greet(w, r) || r.Method == "tools/list" && r.answer(w, tools)
			})
			fronttest.Contains(t, server.adapt(t).ToolNames(), "listed")
		})
	}
}

func TestEmptyCursorMeansWhatTheServersRevisionSays(t *testing.T) {
	t.Parallel()
	for stateless, want := range map[bool]string{true: "first second", false: "first"} {
		server := newQuirky(t, stateless, func(w http.ResponseWriter, r seen) bool {
			if r.Params.Cursor != nil {
				// Like a server that ignores its cursor, this one repeats itself.
				return r.answer(w, `{"tools":[{"name":"first"},{"name":"second"}],"nextCursor":""}`)
			}
			return r.Method == "tools/list" && r.answer(w, `{"tools":[{"name":"first"}],"nextCursor":""}`)
		})
		if got := server.adapt(t).ToolNames(); got != want {
			t.Errorf("with stateless %t the tools are %q, want %q", stateless, got, want)
		}
	}
}

func TestSchemaWithACommonMistakeIsMendedWithAWarning(t *testing.T) {
	t.Parallel()
	front := newQuirky(t, false, func(w http.ResponseWriter, r seen) bool {
		return r.Method == "tools/list" && r.answer(w, `{"tools":[{"name":"run","outputSchema":{"type":7},"inputSchema":
			{"type":"object","required":null,"properties":{"n":{"type":"integer","minimum":0,"exclusiveMinimum":true}}}}]}`)
	}).adapt(t)
	front.Replica.Send("tools/list", "").Answer().Succeeded(`{"type":"object","properties":{"n":{"type":"integer","exclusiveMinimum":0}}}`)
	front.Fails("run", `{"n":0}`, "invalid arguments")
	front.Succeeds("run", `{"n":1}`, "run 1")
	status := fronttest.NewClient(t, "http://"+front.Replica.Admin+"/status.json").Do(http.MethodGet, "").Line()
	fronttest.Contains(t, status, "/required was null", "/properties/n/exclusiveMinimum was a boolean", "output schema was dropped")
}

func TestLinkedResourceIsReadableUnderAPrefix(t *testing.T) {
	t.Parallel()
	server := newQuirky(t, false, func(w http.ResponseWriter, r seen) bool {
		return r.Method == "resources/read" && r.answer(w, `{"contents":[{"uri":"report://7","text":"all is well"}]}`) ||
			r.Params.Name == "run" && r.answer(w, `{"content":[{"type":"resource_link","name":"report","uri":"report://7"}]}`)
	})
	backend, log := runAdapter(t, server.config)
	fronttest.Start(t, frontend.Config{}, backend).Call("run", "{}").Succeeded("report://7")
	fronttest.Contains(t, log.String(), "set uri_prefixes", `"scheme":"report"`)

	// This replica has never seen the link.
	front := adapt(t, server.config, adapter.Options{URIPrefixes: []string{"report://"}, Include: []string{"run"}}, frontend.Config{})
	fronttest.Contains(t, read(t, front.Session, "report://7"), "all is well")
	fronttest.Contains(t, read(t, front.Session, "other://7"), "failed: ")
}

func TestCallersOwnCredentialOpensTheirSession(t *testing.T) {
	t.Parallel()
	server := newQuirky(t, false, func(w http.ResponseWriter, r seen) bool {
		if r.Header.Get("X-User") == "banned" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		return r.Header.Get("X-User") == "banned"
	})
	server.config.Sessions, server.config.MaxSessions = "per_caller", 1
	front := adapt(t, server.config, adapter.Options{}, forwarding).Replica
	front.With("X-User", "banned").Call("run", "{}").ToolError("401 Unauthorized")
	// The caller who was refused does not keep the only place.
	fronttest.Await(t, func() string { return front.With("X-User", "ann").Call("run", "{}").Text }, "run 1")
}
