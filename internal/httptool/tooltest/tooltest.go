// Package tooltest lets tests call HTTP-backed tools as a user would: with the
// official SDK's client, through a real frontend.
package tooltest

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/frontend"
)

// Client is connected to a frontend that ends with the test.
type Client struct {
	*mcp.ClientSession
	// Header goes with every request.
	Header http.Header
	// Updated gets the URIs of the resources that the client hears of.
	Updated chan string
}

// Serve runs a frontend, and returns once its embedded backends are listed.
func Serve(t *testing.T, config frontend.Config, header http.Header) *Client {
	t.Helper()
	config.Logger = slog.New(slog.DiscardHandler)
	front, err := frontend.New(config)
	if err != nil {
		t.Fatal(err)
	}
	stopped := Run(t, front.Run)
	select {
	case <-front.Ready():
	case <-stopped:
		t.FailNow()
	}
	server := httptest.NewServer(front)
	t.Cleanup(server.Close)
	c := &Client{Header: header, Updated: make(chan string, 16)}
	c.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ResourceUpdatedHandler: func(_ context.Context, update *mcp.ResourceUpdatedNotificationRequest) {
			c.Updated <- update.Params.URI
		},
	}).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: server.URL + "/mcp", HTTPClient: &http.Client{Transport: c}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

// Run calls run in the background until the test ends. The channel closes when it has returned.
func Run(t testing.TB, run func(context.Context) error) <-chan struct{} {
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		if err := run(ctx); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() {
		cancel()
		<-stopped
	})
	return stopped
}

// RoundTrip implements [http.RoundTripper].
func (c *Client) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	maps.Copy(request.Header, c.Header)
	return http.DefaultTransport.RoundTrip(request)
}

// Call calls a tool with a JSON object.
func (c *Client) Call(t *testing.T, tool, arguments string) *mcp.CallToolResult {
	t.Helper()
	result, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		t.Fatalf("%s %s: %v", tool, arguments, err)
	}
	return result
}

// Succeeds calls a tool whose result must be no error, and have a text that holds each of want.
func (c *Client) Succeeds(t *testing.T, tool, arguments string, want ...string) *mcp.CallToolResult {
	t.Helper()
	return c.expect(t, false, tool, arguments, want)
}

// Fails is [Client.Succeeds] for a result that must be an error.
func (c *Client) Fails(t *testing.T, tool, arguments string, want ...string) *mcp.CallToolResult {
	t.Helper()
	return c.expect(t, true, tool, arguments, want)
}

func (c *Client) expect(t *testing.T, isError bool, tool, arguments string, want []string) *mcp.CallToolResult {
	t.Helper()
	result := c.Call(t, tool, arguments)
	if result.IsError != isError {
		t.Errorf("%s %s: isError is %t: %.500s", tool, arguments, result.IsError, Text(result))
	}
	for _, part := range want {
		if !strings.Contains(Text(result), part) {
			t.Errorf("%s %s: %q is not in %.500q", tool, arguments, part, Text(result))
		}
	}
	return result
}

// Text joins a result's text blocks.
func Text(result *mcp.CallToolResult) string {
	var text strings.Builder
	for _, block := range result.Content {
		if block, ok := block.(*mcp.TextContent); ok {
			text.WriteString(block.Text)
		}
	}
	return text.String()
}

// Log is a log that a test can read while it is written.
type Log struct {
	mu   sync.Mutex
	text bytes.Buffer
}

// Write implements [io.Writer].
func (l *Log) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

// String returns all that was written.
func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Echo answers with the request as it would stand on the wire.
func Echo(w http.ResponseWriter, r *http.Request) {
	dump, _ := httputil.DumpRequest(r, true)
	w.Header().Set("Content-Type", "text/plain")
	_, _ = w.Write(dump)
}
