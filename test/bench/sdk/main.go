// Sdk serves the tool with the official Go SDK, with no backend.
//
//	sdk ADDRESS
package main

import (
	"context"
	"log"
	"net/http"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/test/bench/internal/work"
)

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "sdk", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: work.Tool}, func(_ context.Context, _ *mcp.CallToolRequest, query work.Query) (*mcp.CallToolResult, work.Stock, error) {
		return nil, work.Look(query), nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
	log.Fatal(http.ListenAndServe(os.Args[1], handler))
}
