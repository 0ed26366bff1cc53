package frontend_test

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

// BenchmarkCallTool follows a call from the handler through gRPC to a backend
// in this process, whose share is counted too. test/bench measures the frontend alone.
func BenchmarkCallTool(b *testing.B) {
	audit := slog.New(slog.NewJSONHandler(io.Discard, nil))
	r := fronttest.Start(b, frontend.Config{Audit: audit}, newProbe().Backend)
	c, body := r.Modern("tools/call", `"name":"ship","arguments":{"box":{"kg":2},"n":3}`)
	request := httptest.NewRequest(http.MethodPost, c.URL, nil)
	request.Header = c.With("Content-Type", "application/json").Header
	b.ReportAllocs()
	for b.Loop() {
		request.Body = io.NopCloser(strings.NewReader(body))
		response := httptest.NewRecorder()
		r.ServeHTTP(response, request)
		if !bytes.Contains(response.Body.Bytes(), []byte(`"structuredContent":{"box":{"kg":2},"n":3}`)) {
			b.Fatal(response.Body)
		}
	}
}
