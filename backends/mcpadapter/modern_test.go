package mcpadapter_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/mcpadapter"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

var withLogs = mcp.Meta{"io.modelcontextprotocol/logLevel": "info"}

var forwarding = frontend.Config{Backends: map[string]frontend.BackendSettings{"other": {ForwardHeaders: []string{"X-User"}}}}

// goServer is a server of the official Go SDK. Stateless, it speaks 2026-07-28; otherwise 2025-11-25.
type goServer struct {
	*mcp.Server
	web *httptest.Server
}

func newGoServer(t *testing.T, stateless bool) *goServer {
	s := &goServer{Server: mcp.NewServer(&mcp.Implementation{Name: "go"}, &mcp.ServerOptions{
		PageSize:           2,
		SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
	})}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.Server }, &mcp.StreamableHTTPOptions{Stateless: stateless, PropagateRequestCancellation: true})
	s.web = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != "fixed" || r.Header.Get("X-User") == "banned" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	s.web.StartTLS()
	t.Cleanup(s.web.Close)
	return s
}

func (s *goServer) adapt(t *testing.T, options adapter.Options) *fronttest.Adapted {
	options.Headers, options.Refresh = map[string]string{"X-Key": "fixed"}, time.Hour
	options.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
	options.TLS.RootCAs.AddCert(s.web.Certificate())
	return adapt(t, mcpadapter.Config{URL: s.web.URL}, options, forwarding)
}

func (s *goServer) tool(name string, handle func(context.Context, *mcp.CallToolRequest) string) {
	s.AddTool(&mcp.Tool{Name: name, InputSchema: jsontext.Value(`{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`)},
		func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return text(handle(ctx, request)), nil
		})
}

func text(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func inBothEras(t *testing.T, test func(t *testing.T, server *goServer, version string)) {
	t.Parallel()
	for version, stateless := range map[string]bool{"2026-07-28": true, "2025-11-25": false} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			test(t, newGoServer(t, stateless), version)
		})
	}
}

func TestHeadersMetaAndTheTraceReachTheServer(t *testing.T) {
	inBothEras(t, func(t *testing.T, server *goServer, version string) {
		const parent = "00-4bf92f3577b34da6a3ce929d0e0e4736-"
		server.tool("seen", func(_ context.Context, request *mcp.CallToolRequest) string {
			return fmt.Sprint(request.Extra.Header, request.Params.Meta)
		})
		front := server.adapt(t, adapter.Options{})
		fronttest.Contains(t, front.Replica.With("X-User", "banned").Connect(nil).Call("seen", `{}`), "isError: ", "Forbidden")

		client := front.Replica.WithHeaders(http.Header{"X-User": {"one"}, "Cookie": {"private"}}).Connect(nil)
		client.Tool("seen")
		got := client.CallWith(mcp.Meta{"traceparent": parent + "00f067aa0ba902b7-01", "example.com/key": "value"}, "seen", `{"region":"north"}`)
		fronttest.Contains(t, got, "Mcp-Protocol-Version:["+version, "X-User:[one]", "Traceparent:["+parent, "traceparent:"+parent, "example.com/key:value")
		if strings.Contains(got, "private") {
			t.Errorf("a header that is not forwarded arrived: %s", got)
		}
	})
}

func TestAppsCapabilityReachesTheServer(t *testing.T) {
	inBothEras(t, func(t *testing.T, server *goServer, version string) {
		server.tool("seen", func(_ context.Context, request *mcp.CallToolRequest) string {
			return fmt.Sprint("extensions ", request.ClientCapabilities().Extensions)
		})
		client := server.adapt(t, adapter.Options{}).Replica.Client
		if version == "2026-07-28" {
			client.Call("seen", "{}").Succeeded("extensions map[]")
		}
		// The adapter declares tasks itself, and only to a server that has them.
		client.Capabilities = `{"extensions":{"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]},"io.modelcontextprotocol/tasks":{}}}`
		client.Call("seen", "{}").Succeeded("io.modelcontextprotocol/ui:map[mimeTypes:[text/html;profile=mcp-app]]").Lacks("tasks")
	})
}

func TestConcurrentCallsGetTheirOwnQuestionsAndLogs(t *testing.T) {
	inBothEras(t, func(t *testing.T, server *goServer, _ string) {
		const callers = 5
		var arrived sync.WaitGroup
		arrived.Add(callers)
		server.AddTool(&mcp.Tool{Name: "ask", InputSchema: jsontext.Value(`{"type":"object"}`)}, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if answer, ok := request.Params.InputResponses["who"].(*mcp.ElicitResult); ok {
				return text(fmt.Sprint(request.Params.RequestState, " is ", answer.Content["name"])), nil
			}
			arrived.Done()
			arrived.Wait()
			user := request.Extra.Header.Get("X-User")
			err := request.Session.Log(ctx, &mcp.LoggingMessageParams{Level: "warning", Data: user}) //nolint:staticcheck // Deprecated in MCP, and still in use.
			question := &mcp.ElicitParams{Message: "Who?", RequestedSchema: jsontext.Value(`{"type":"object","properties":{"name":{"type":"string"}}}`)}
			return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"who": question}, RequestState: user}, err
		})
		front := server.adapt(t, adapter.Options{})
		var calls sync.WaitGroup
		var heard [callers]*fronttest.Log
		for i := range callers {
			user := fmt.Sprint("user", i)
			heard[i] = fronttest.NewLog(t)
			options := heard[i].Options()
			options.ElicitationHandler = answering(user).ElicitationHandler
			client := front.Replica.With("X-User", user).Connect(options)
			calls.Go(func() {
				fronttest.Contains(t, client.CallWith(withLogs, "ask", `{}`), user+" is "+user)
			})
		}
		calls.Wait()
		for i := range callers {
			if fronttest.Await(t, heard[i].String, fmt.Sprint("log warning user", i)); strings.Count(heard[i].String(), "log") != 1 {
				t.Errorf("caller %d heard: %s", i, heard[i])
			}
		}
	})
}

func TestChangesArriveAlsoAfterTheConnectionBreaks(t *testing.T) {
	inBothEras(t, func(t *testing.T, server *goServer, _ string) {
		reader := func(_ context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			if request.Params.URI == "notes://absent" {
				return nil, mcp.ResourceNotFoundError(request.Params.URI)
			}
			return &mcp.ReadResourceResult{
				Cacheable: mcp.Cacheable{TTLMs: 60_000, CacheScope: "private"},
				Contents:  []*mcp.ResourceContents{{URI: request.Params.URI, Text: "for " + request.Extra.Header.Get("X-User")}},
			}, nil
		}
		server.AddResource(&mcp.Resource{URI: "notes://listed", Name: "listed"}, reader)
		server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: "notes://{id}", Name: "note"}, reader)
		for _, name := range []string{"a.b", "c", "d"} {
			server.tool(name, func(context.Context, *mcp.CallToolRequest) string { return "ran " + name })
		}
		front := server.adapt(t, adapter.Options{Exclude: []string{"notes://secret"}})
		fronttest.Contains(t, front.ToolNames(), "a_b c d")
		fronttest.Contains(t, front.Call("a_b", `{}`), "ran a.b")
		fronttest.Contains(t, read(t, front.Session, "notes://absent"), "failed: ", "not found")
		fronttest.Contains(t, read(t, front.Session, "notes://secret"), "failed: ")
		for _, user := range []string{"one", "two"} {
			fronttest.Contains(t, read(t, front.Replica.With("X-User", user).Connect(nil), "notes://7"), "for "+user)
		}

		for _, added := range []string{"before", "after"} {
			heard := fronttest.NewLog(t)
			client := front.Replica.Connect(heard.Options())
			for _, uri := range []string{"notes://listed", "notes://7"} {
				fronttest.Check(t, client.Subscribe(t.Context(), &mcp.SubscribeParams{URI: uri}))
				fronttest.Await(t, func() string {
					fronttest.Check(t, server.ResourceUpdated(t.Context(), &mcp.ResourceUpdatedNotificationParams{URI: uri}))
					return heard.String()
				}, "updated "+uri)
			}
			server.tool(added, func(context.Context, *mcp.CallToolRequest) string { return "" })
			fronttest.Await(t, front.ToolNames, added)
			fronttest.Await(t, heard.String, "tools changed")
			server.web.CloseClientConnections()
		}
	})
}

func TestCancellationAndAnOversizedAnswerEndOnlyTheirCall(t *testing.T) {
	inBothEras(t, func(t *testing.T, server *goServer, _ string) {
		ctx, cancel := context.WithCancel(t.Context())
		stopped := make(chan struct{})
		server.tool("wait", func(ctx context.Context, _ *mcp.CallToolRequest) string {
			cancel()
			select {
			case <-ctx.Done():
				close(stopped)
			case <-t.Context().Done():
			}
			return ""
		})
		server.tool("huge", func(context.Context, *mcp.CallToolRequest) string { return strings.Repeat("x", 200_000) })
		server.tool("small", func(context.Context, *mcp.CallToolRequest) string { return "fine" })
		front := server.adapt(t, adapter.Options{MaxMessageBytes: 50_000})
		if _, err := front.CallTool(ctx, &mcp.CallToolParams{Name: "wait"}); err == nil {
			t.Error("a cancelled call succeeded")
		}
		select {
		case <-stopped:
		case <-time.After(testenv.Patience):
			t.Error("the server's tool was not cancelled")
		}
		fronttest.Contains(t, front.Call("huge", `{}`), "isError: ", "larger than 50000 bytes (max_message_bytes)")
		fronttest.Contains(t, front.Call("small", `{}`), "fine")
	})
}

func TestURLThatFailsSaysWhyWithoutItsSecretOrLeavingItsHost(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request went to another host") }))
	defer elsewhere.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/locked":
			w.WriteHeader(http.StatusUnauthorized)
		case "/moved":
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	for url, want := range map[string]string{
		server.URL + "/locked":         "Unauthorized",
		server.URL + "/moved":          "redirect not followed",
		server.URL + "/typo":           "Not Found",
		"http://" + testenv.Address(t): "connection refused",
	} {
		got := adapt(t, mcpadapter.Config{URL: url + "?key=secret"}, adapter.Options{}, frontend.Config{}).Skipped()
		if !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("want %q, got %s", want, got)
		}
	}
}

func TestBadSettingsAreRefusedByName(t *testing.T) {
	t.Parallel()
	const url = "http://127.0.0.1:1"
	for want, config := range map[string]mcpadapter.Config{
		"either url or command": {URL: url, Command: []string{"x"}},
		"http or https URL":     {URL: "127.0.0.1:1/mcp"},
		`not "ws"`:              {URL: url, Transport: "ws"},
		"go with command":       {URL: url, Dir: "."},
		"go with url":           {Command: []string{"x"}, Transport: "sse"},
		`not "private"`:         {URL: url, Sessions: "private"},
		"go with sessions":      {URL: url, MaxSessions: 3},
		`env: "A=B"`:            {Command: []string{"x"}, Env: map[string]string{"A=B": ""}},
	} {
		_, err := mcpadapter.New("other", config, adapter.Options{})
		fronttest.Contains(t, fmt.Sprint(err), want)
	}
}
