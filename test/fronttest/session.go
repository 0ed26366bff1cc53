package fronttest

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/test/testenv"
)

// Session is a client of the official SDK. It is closed when its test ends.
type Session struct {
	*mcp.ClientSession
	t testing.TB
}

// Connect opens a session that sends the client's headers with each request. The options may be nil.
func (c Client) Connect(options *mcp.ClientOptions) *Session {
	c.T.Helper()
	return ConnectOver(c.T, c.Streamable(), "", options)
}

// Streamable returns the SDK's Streamable HTTP transport, with the client's URL and headers.
func (c Client) Streamable() *mcp.StreamableClientTransport {
	return &mcp.StreamableClientTransport{Endpoint: c.URL, HTTPClient: &http.Client{Transport: headerAdder(c)}, MaxEventSize: maxLineBytes}
}

// ConnectOver opens a session over any transport, in a revision of the protocol. The empty version is the newest.
func ConnectOver(t testing.TB, transport mcp.Transport, version string, options *mcp.ClientOptions) *Session {
	t.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options)
	session, err := client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	Check(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return &Session{session, t}
}

type headerAdder Client

func (c headerAdder) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	maps.Copy(request.Header, c.Header)
	return Client(c).transport().RoundTrip(request)
}

func (s *Session) tools() (tools []*mcp.Tool) {
	s.t.Helper()
	for tool, err := range s.Tools(s.t.Context(), nil) {
		Check(s.t, err)
		tools = append(tools, tool)
	}
	return tools
}

// ToolNames returns the names of the tools on all pages, in the list's order and separated by spaces.
func (s *Session) ToolNames() string {
	s.t.Helper()
	var names []string
	for _, tool := range s.tools() {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

// Tool returns a tool that must be listed.
func (s *Session) Tool(name string) *mcp.Tool {
	s.t.Helper()
	tools := s.tools()
	i := slices.IndexFunc(tools, func(tool *mcp.Tool) bool { return tool.Name == name })
	if i < 0 {
		s.t.Fatalf("no tool %s among %s", name, s.ToolNames())
	}
	return tools[i]
}

// Try calls a tool with a JSON object. The _meta may be nil.
func (s *Session) Try(meta mcp.Meta, tool, arguments string) (*mcp.CallToolResult, error) {
	ctx, cancel := context.WithTimeout(s.t.Context(), testenv.Patience)
	defer cancel()
	return s.CallTool(ctx, &mcp.CallToolParams{Meta: meta, Name: tool, Arguments: jsontext.Value(arguments)})
}

// Call returns a result's text. It starts with "isError: " for a tool's error,
// and "failed: " for the protocol's.
func (s *Session) Call(tool, arguments string) string { return s.CallWith(nil, tool, arguments) }

// CallWith is [Session.Call] with _meta.
func (s *Session) CallWith(meta mcp.Meta, tool, arguments string) string {
	switch result, err := s.Try(meta, tool, arguments); {
	case err != nil:
		return "failed: " + err.Error()
	case result.IsError:
		return "isError: " + Text(result)
	default:
		return Text(result)
	}
}

// Succeeds calls a tool whose result must be no error, and have a text that holds each part.
func (s *Session) Succeeds(tool, arguments string, parts ...string) *mcp.CallToolResult {
	s.t.Helper()
	return s.expect(false, tool, arguments, parts)
}

// Fails is [Session.Succeeds] for a result that must be a tool error.
func (s *Session) Fails(tool, arguments string, parts ...string) *mcp.CallToolResult {
	s.t.Helper()
	return s.expect(true, tool, arguments, parts)
}

func (s *Session) expect(isError bool, tool, arguments string, parts []string) *mcp.CallToolResult {
	s.t.Helper()
	result, err := s.Try(nil, tool, arguments)
	if err != nil {
		s.t.Fatalf("%s %s: %v", tool, arguments, err)
	}
	if result.IsError != isError {
		s.t.Errorf("%s %s: isError is %t: %.500s", tool, arguments, result.IsError, Text(result))
	}
	Contains(s.t, Text(result), parts...)
	return result
}

// Text returns a result's text blocks, each on its own line.
func Text(result *mcp.CallToolResult) string {
	var texts []string
	for _, block := range result.Content {
		if block, ok := block.(*mcp.TextContent); ok {
			texts = append(texts, block.Text)
		}
	}
	return strings.Join(texts, "\n")
}
