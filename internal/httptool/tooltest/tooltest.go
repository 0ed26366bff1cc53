// Package tooltest lets tests call HTTP-backed tools as a user would: with the
// official SDK's client, through a real frontend.
package tooltest

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httputil"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

// Client is connected to a frontend that ends with the test.
type Client struct {
	*mcp.ClientSession
	header http.Header
}

// Serve runs a frontend until its embedded backends are listed, and returns a
// client that sends header with every request.
func Serve(t *testing.T, config frontend.Config, header http.Header) *Client {
	t.Helper()
	c := &Client{header: header}
	transport := &mcp.StreamableClientTransport{Endpoint: fronttest.Start(t, config).URL, HTTPClient: &http.Client{Transport: c}}
	var err error
	c.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	fronttest.Check(t, err)
	t.Cleanup(func() {
		c.Close()
		http.DefaultClient.CloseIdleConnections()
	})
	return c
}

// RoundTrip implements [http.RoundTripper].
func (c *Client) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	maps.Copy(request.Header, c.header)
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

// Echo answers with the request as it would stand on the wire.
func Echo(w http.ResponseWriter, r *http.Request) {
	dump, _ := httputil.DumpRequest(r, true)
	w.Header().Set("Content-Type", "text/plain")
	_, _ = w.Write(dump)
}
