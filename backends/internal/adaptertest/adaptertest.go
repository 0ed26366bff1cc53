// Package adaptertest puts an adapter behind a real frontend, and calls it with the official client.
package adaptertest

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// Front is a frontend with one adapter. It stops when the test ends.
type Front struct {
	// Client has no capabilities and sends no headers of its own.
	*Client
	URL string
	// Stop ends the adapter, and returns once it has.
	Stop    func()
	adapter *adapter.Adapter
}

// Serve returns once the adapter has tried to load its service, and is embedded.
func Serve(t *testing.T, adapted *adapter.Adapter, config frontend.Config) *Front {
	t.Helper()
	stop := fronttest.Run(t, adapted.Run)
	<-adapted.Loaded()
	config.Embedded = []frontend.Backend{adapted.Backend()}
	config.Logger = cmp.Or(config.Logger, Logger(t))
	front, err := frontend.New(config)
	fronttest.Check(t, err)
	server := httptest.NewServer(front)
	t.Cleanup(server.Close)
	fronttest.Run(t, front.Run)
	<-front.Ready()
	f := &Front{URL: server.URL + "/mcp", Stop: stop, adapter: adapted}
	if len(config.Auth.Tokens) == 0 {
		f.Client = f.Connect(t, nil, nil)
	}
	return f
}

// Logger writes to the test's output.
func Logger(t *testing.T) *slog.Logger { return slog.New(slog.NewTextHandler(t.Output(), nil)) }

// Contains fails the test unless text has all the parts.
func Contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	if err := lacks(text, parts); err != nil {
		t.Error(err)
	}
}

// Await waits until what text returns has all the parts.
func Await(t *testing.T, text func() string, parts ...string) {
	t.Helper()
	testenv.Eventually(t, func() error { return lacks(text(), parts) })
}

func lacks(text string, parts []string) error {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return fmt.Errorf("no %q in: %.2000s", part, text)
		}
	}
	return nil
}

// Skipped returns the manifest's omissions, one "name: reason" on each line.
func (f *Front) Skipped() string {
	var lines []string
	for _, omission := range f.adapter.Backend().Manifest().GetSkipped() {
		lines = append(lines, omission.GetName()+": "+omission.GetReason())
	}
	return strings.Join(lines, "\n")
}

// Client is a session of the official client.
type Client struct {
	*mcp.ClientSession
	t *testing.T
}

// Connect opens another client, which sends header with each request.
func (f *Front) Connect(t *testing.T, options *mcp.ClientOptions, header http.Header) *Client {
	t.Helper()
	transport := &mcp.StreamableClientTransport{Endpoint: f.URL, HTTPClient: &http.Client{Transport: withHeader(header)}, MaxEventSize: 64 << 20}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(t.Context(), transport, nil)
	fronttest.Check(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return &Client{session, t}
}

type withHeader http.Header

func (h withHeader) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	maps.Copy(request.Header, h)
	return http.DefaultTransport.RoundTrip(request)
}

// ToolNames returns the names of all tools, separated by spaces.
func (c *Client) ToolNames() string {
	var names []string
	for tool, err := range c.Tools(c.t.Context(), nil) {
		fronttest.Check(c.t, err)
		names = append(names, tool.Name)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

// Tool returns a tool that must be listed.
func (c *Client) Tool(name string) *mcp.Tool {
	c.t.Helper()
	for tool, err := range c.Tools(c.t.Context(), nil) {
		if fronttest.Check(c.t, err); tool.Name == name {
			return tool
		}
	}
	c.t.Fatalf("no tool %s among %s", name, c.ToolNames())
	return nil
}

// Call returns a result's text. It starts with "isError: " for a tool's error,
// and "failed: " for the protocol's.
func (c *Client) Call(name, arguments string) string { return c.CallWith(nil, name, arguments) }

// CallWith is [Client.Call] with `_meta`.
func (c *Client) CallWith(meta mcp.Meta, name, arguments string) string {
	ctx, cancel := context.WithTimeout(c.t.Context(), testenv.Patience)
	defer cancel()
	result, err := c.CallTool(ctx, &mcp.CallToolParams{Meta: meta, Name: name, Arguments: jsontext.Value(arguments)})
	if err != nil {
		return "failed: " + err.Error()
	}
	var texts []string
	for _, block := range result.Content {
		if text, ok := block.(*mcp.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	if result.IsError {
		return "isError: " + strings.Join(texts, "\n")
	}
	return strings.Join(texts, "\n")
}

// Record gathers lines from any goroutine.
type Record struct {
	mu   sync.Mutex
	text strings.Builder
}

// Add appends a line.
func (r *Record) Add(values ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fmt.Fprintln(&r.text, values...)
}

func (r *Record) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.String()
}

// Options returns a client's options that record all its notifications.
func (r *Record) Options() *mcp.ClientOptions {
	return &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, n *mcp.ProgressNotificationClientRequest) {
			r.Add("progress", n.Params.Progress, "of", n.Params.Total)
		},
		LoggingMessageHandler:  func(_ context.Context, n *mcp.LoggingMessageRequest) { r.Add("log", n.Params.Level, n.Params.Data) },
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { r.Add("tools changed") },
		ResourceUpdatedHandler: func(_ context.Context, n *mcp.ResourceUpdatedNotificationRequest) { r.Add("updated", n.Params.URI) },
	}
}
