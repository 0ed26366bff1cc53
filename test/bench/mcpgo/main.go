// Mcpgo serves the tool with mark3labs/mcp-go, with no backend.
//
//	mcpgo ADDRESS
package main

import (
	"context"
	"log"
	"net/http"
	"os"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/mcpfront/mcpfront/test/bench/internal/work"
)

func main() {
	s := server.NewMCPServer("mcp-go", "1", server.WithInputSchemaValidation())
	s.AddTool(mcp.NewTool(work.Tool, mcp.WithInputSchema[work.Query](), mcp.WithOutputSchema[work.Stock]()),
		mcp.NewStructuredToolHandler(func(_ context.Context, _ mcp.CallToolRequest, query work.Query) (work.Stock, error) {
			return work.Look(query), nil
		}))
	log.Fatal(http.ListenAndServe(os.Args[1], server.NewStreamableHTTPServer(s, server.WithStateLess(true))))
}
