package mcpadapter_test

import (
	"context"
	"fmt"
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
	return adaptTool(t, options, func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var in struct {
			S jsontext.Value `json:"s"`
		}
		err := json.Unmarshal(request.Params.Arguments, &in)
		return &mcp.CallToolResult{StructuredContent: in.S}, err
	})
}

// adaptTool serves a handler over HTTP, as the tool "mirror".
func adaptTool(t *testing.T, options mcp.StreamableHTTPOptions, handler mcp.ToolHandler) *fronttest.Adapted {
	server := mcp.NewServer(&mcp.Implementation{Name: "go"}, nil)
	server.AddTool(&mcp.Tool{Name: "mirror", InputSchema: jsontext.Value(`{"type":"object"}`)}, handler)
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

// The test counts the allocations of the whole process, so it does not run beside others.
func TestAnswerIsNotDecodedIntoATree(t *testing.T) {
	const objects = 200_000
	rows := `[` + strings.Repeat(`{"a":1},`, objects) + `"last"]`
	answer := func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{StructuredContent: jsontext.Value(rows)}, nil
	}
	want := func(transport string, a *fronttest.Adapted, arguments string) {
		allocations := testing.AllocsPerRun(1, func() { a.Replica.Call("mirror", arguments).Succeeded(`"last"`) })
		if allocations > objects/2 {
			t.Errorf("%s: an answer of %d objects took %.0f allocations", transport, objects, allocations)
		}
	}
	want("an event", adaptTool(t, mcp.StreamableHTTPOptions{}, answer), "{}")
	want("a body", adaptTool(t, mcp.StreamableHTTPOptions{JSONResponse: true}, answer), "{}")
	want("a child", adapt(t, child("rough"), adapter.Options{}, frontend.Config{}), `{"s":`+rows+"}")
}

func TestLargeArgumentsArriveWholeAndWithTheirHeaders(t *testing.T) {
	t.Parallel()
	server := newGoServer(t, true)
	const input = `{"type":"object","properties":{"to":{"type":"object","properties":{
		"region":{"type":"string","x-mcp-header":"Region"},"zone":{"type":"integer","x-mcp-header":"Zone"},
		"absent":{"type":"string","x-mcp-header":"Absent"}}}}}`
	arguments := `{"n":1234567890123456789,"s":"` + strings.Repeat("x", 1<<20) + `","to":{"region":"north","other":1,"zone":7}}`
	// The server refuses a call whose headers do not match its arguments.
	server.AddTool(&mcp.Tool{Name: "send", InputSchema: jsontext.Value(input)},
		func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			header := request.Extra.Header
			return text(fmt.Sprint(header["Mcp-Param-Region"], header["Mcp-Param-Zone"], string(request.Params.Arguments) == arguments)), nil
		})
	front := server.adapt(t, adapter.Options{}).Replica
	front.With("Mcp-Param-Region", "north").With("Mcp-Param-Zone", "7").Call("send", arguments).Succeeded("[north] [7] true")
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
