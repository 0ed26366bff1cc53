package security

import (
	"net/http"
	"testing"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

const app = "https://app.example.com"

func TestListedOriginGetsCORSBeforeAuthentication(t *testing.T) {
	s := startSite(t, frontend.Config{AllowedOrigins: []string{app}})
	preflight := s.With("Origin", app).With("Access-Control-Request-Method", "POST").
		With("Access-Control-Request-Headers", "authorization,mcp-method,mcp-param-region").Do(http.MethodOptions, "").Is(http.StatusNoContent)
	wantHeader(t, preflight, "Access-Control-Allow-Origin", app)
	wantHeader(t, preflight, "Access-Control-Allow-Headers", "authorization", "mcp-method", "mcp-param-region")

	challenged := s.With("Origin", app).Send("tools/list", "").Is(http.StatusUnauthorized)
	wantHeader(t, challenged, "Access-Control-Allow-Origin", app)
	wantHeader(t, challenged, "Access-Control-Expose-Headers", "Www-Authenticate", "Mcp-Session-Id")
	s.as("alice", "").With("Origin", app).Call("open", "{}").Succeeded()

	for _, origin := range []string{"null", "http://app.example.com", app + ".example.org", app + ":8443"} {
		refused := s.as("alice", "").With("Origin", origin).Send("tools/list", "").Is(http.StatusForbidden)
		if allowed := refused.Header.Get("Access-Control-Allow-Origin"); allowed != "" {
			t.Errorf("%s is allowed", allowed)
		}
	}
}

func TestByDefaultNoPageAndNoForeignHostGetsIn(t *testing.T) {
	t.Parallel()
	r := fronttest.Start(t, frontend.Config{})
	r.With("Origin", "http://"+r.MCP).Send("tools/list", "").Is(http.StatusForbidden).Next().Has("allowed_origins")
	r.With("Host", "rebound.example.com").Send("tools/list", "").Is(http.StatusForbidden).Next().Has("public_url")
	r.With("Host", "rebound.example.com").WithPath("/sse").Do(http.MethodGet, "").Is(http.StatusForbidden)
	r.With("Host", "localhost:9000").Send("tools/list", "").Is(http.StatusOK)
}
