package mcpadapter_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/mcpadapter"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

var largeArguments = `{"s":"` + strings.Repeat("x", 1<<20) + `"}`

// adaptMirror serves a tool whose structured content is its argument "s".
func adaptMirror(t *testing.T, options mcp.StreamableHTTPOptions) *fronttest.Adapted {
	server := mcp.NewServer(&mcp.Implementation{Name: "go"}, nil)
	server.AddTool(&mcp.Tool{Name: "mirror", InputSchema: jsontext.Value(`{"type":"object"}`)},
		func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			var in struct {
				S jsontext.Value `json:"s"`
			}
			err := json.Unmarshal(request.Params.Arguments, &in)
			return &mcp.CallToolResult{StructuredContent: in.S}, err
		})
	options.Stateless = true
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &options))
	t.Cleanup(web.Close)
	return adapt(t, mcpadapter.Config{URL: web.URL}, adapter.Options{}, frontend.Config{})
}

func TestLargeAnswerInAnEventNeedsRoom(t *testing.T) {
	t.Parallel()
	adaptMirror(t, mcp.StreamableHTTPOptions{}).WantRoomTaken("mirror", `{"s":1}`, largeArguments)
}

func TestLargeAnswerInABodyNeedsRoom(t *testing.T) {
	t.Parallel()
	adaptMirror(t, mcp.StreamableHTTPOptions{JSONResponse: true}).WantRoomTaken("mirror", `{"s":1}`, largeArguments)
}

func TestLargeAnswerOfAChildNeedsRoom(t *testing.T) {
	t.Parallel()
	adapt(t, child("rough"), adapter.Options{}, frontend.Config{}).WantRoomTaken("mirror", "{}", largeArguments)
}

func TestNullIsKeptAsStructuredContent(t *testing.T) {
	t.Parallel()
	adaptMirror(t, mcp.StreamableHTTPOptions{}).Replica.Call("mirror", `{"s":null}`).Succeeded(`"structuredContent":null`)
}

func TestLargeEventNeedsRoomOnlyForItsOwnSize(t *testing.T) {
	t.Parallel()
	r := adaptMirror(t, mcp.StreamableHTTPOptions{}).Replica
	// This leaves room for a few MiB, but not for max_message_bytes.
	other := r.Budget().Hold()
	defer other.Release()
	other.Received(budget.Adapted, 48<<20)
	r.Call("mirror", largeArguments).Succeeded()
}
