//go:build linux

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/test/bench/internal/work"
)

const restDocument = `{"openapi":"3.0.3","info":{"title":"rows","version":"1"},"paths":{"/rows":{"get":{"operationId":"rows","responses":{"200":{
	"description":"All rows","content":{"application/json":{"schema":{"type":"object","properties":{"rows":{"type":"array","minItems":1,"items":{
	"type":"object","properties":{"id":{"type":"integer"},"productCode":{"type":"string"},"note":{"type":"string"}}}}}}}}}}},
	"put":{"operationId":"store","requestBody":{"content":{"application/json":{"schema":{"type":"object"}}}},"responses":{}}}}}`

// adapterLoads fetch large answers from a service of each kind, through an adapter in the frontend's process.
func (b *bench) adapterLoads() []heavyLoad {
	rows, mux := work.Rows(heavyBytes), http.NewServeMux()
	mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, restDocument) })
	mux.HandleFunc("GET /rows", func(w http.ResponseWriter, _ *http.Request) { sendJSON(w, rows) })
	mux.HandleFunc("PUT /rows", func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) })
	mux.HandleFunc("POST /mcp", func(w http.ResponseWriter, r *http.Request) { serveMCP(w, r, rows) })
	url := httptest.NewServer(mux).URL
	adapter := func(entry string, args ...any) string {
		return "backends: [{name: service, " + fmt.Sprintf(entry, args...) + "}]\n"
	}
	mcp := adapter("mcp: {url: %q}", url+"/mcp")
	rest, grpc := adapter("openapi: {spec: %q, base_url: %q}", url+"/openapi.json", url), adapter("grpc: {target: %q}", b.backends.address)
	return []heavyLoad{
		{name: "%d REST answers of 15 MB, with an output schema", size: 64, config: rest, run: calling("rows", "{}")},
		{name: "%d REST calls of 1.7 million members", size: 64, config: rest, run: calling("store", `{"body":`+manyMembers()+"}")},
		{name: "%d gRPC answers of 15 MB", size: 64, config: grpc, run: calling("BackendService_CallTool", `{"name":"download"}`)},
		{name: "%d gRPC calls of 900,000 messages", size: 64, config: grpc,
			run: calling("BackendService_CallTool", `{"name":"upload","call":{"headers":`+list("{}", 2_700_000)+"}}")},
		{name: "%d MCP answers of 15 MB", size: 64, config: mcp, run: calling("rows", "{}")},
		{name: "%d MCP calls of 1.9 million objects", size: 64, config: mcp, run: calling("store", `{"l":`+list(`{"a":1}`, heavyBytes)+"}")},
	}
}

// sendJSON states no length, as most services do not for a large body.
func sendJSON(w http.ResponseWriter, parts ...string) {
	w.Header().Set("Content-Type", "application/json")
	for _, part := range parts {
		_, _ = io.WriteString(w, part) // The adapter may have had no room.
	}
}

// serveMCP is a server of revision 2026-07-28 with two tools.
func serveMCP(w http.ResponseWriter, r *http.Request, rows string) {
	var request struct {
		ID jsontext.Value `json:"id"`
	}
	check(json.UnmarshalRead(r.Body, &request))
	if request.ID == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	start := `{"jsonrpc":"2.0","id":` + string(request.ID)
	result := start + `,"result":{"resultType":"complete",`
	switch r.Header.Get("Mcp-Method") + " " + r.Header.Get("Mcp-Name") {
	case "server/discover ":
		sendJSON(w, result, `"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}}`)
	case "tools/list ":
		sendJSON(w, result, `"tools":[{"name":"rows","inputSchema":{"type":"object"}},{"name":"store","inputSchema":{"type":"object"}},`,
			`{"name":"`, work.Tool, `","inputSchema":`, string(tool(work.Tool).GetInputSchema()), `}]}}`)
	case "tools/call " + work.Tool:
		sendJSON(w, result, `"content":[{"type":"text","text":`, strconv.Quote(work.Answer), `}],"structuredContent":`, work.Answer, "}}")
	case "tools/call rows":
		sendJSON(w, result, `"content":[],"structuredContent":`, rows, "}}")
	case "tools/call store":
		sendJSON(w, result, `"content":[]}}`)
	default:
		sendJSON(w, start, `,"error":{"code":-32601,"message":"unknown method"}}`)
	}
}
