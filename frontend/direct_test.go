package frontend_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

func TestEmbeddedBackendIsHeldToTheContractOnEachWay(t *testing.T) {
	const token = "a-token-that-is-long-enough-for-it"
	type key struct{}
	for _, way := range []string{"direct", "reused", "own RPC"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			b, stuck := backends.New("test"), make(chan struct{})
			add := func(tool backends.Tool, handle func(context.Context) backends.Content) {
				backends.AddTool(b, tool, func(ctx context.Context, _ none) (backends.Result, error) {
					return backends.Result{Content: []backends.Content{handle(ctx)}}, nil
				})
			}
			add(backends.Tool{Name: "meddle"}, func(ctx context.Context) backends.Content {
				if backends.CallerOf(ctx).Scopes[0] = "admin"; ctx.Value(key{}) != nil {
					t.Error("the handler sees a value of the client's request")
				}
				return backends.Text("meddled")
			})
			add(backends.Tool{Name: "admin", Scopes: []string{"admin"}}, func(context.Context) backends.Content { return backends.Text("") })
			add(backends.Tool{Name: "stuck", Timeout: 10 * time.Millisecond}, func(context.Context) backends.Content { <-stuck; return backends.Text("") })
			add(backends.Tool{Name: "invalid"}, func(context.Context) backends.Content { return backends.Image(nil, "\xff") })
			add(backends.Tool{Name: "large"}, func(context.Context) backends.Content { return backends.Text(strings.Repeat("x", 2<<20)) })

			config := frontend.Config{
				Embedded: []frontend.Backend{b}, NoStreamReuse: way == "own RPC", Limits: frontend.Limits{MaxMessageBytes: 1 << 20},
				Auth: frontend.Auth{Tokens: []frontend.Token{{Name: "ci", Token: token, Scopes: []string{"read"}}}},
			}
			if way != "direct" {
				config.Embedded[0] = fronttest.OverGRPC{Backend: b}
			}
			r := fronttest.StartAsGiven(t, config)
			defer close(stuck)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				r.ServeHTTP(w, request.WithContext(context.WithValue(request.Context(), key{}, true)))
			}))
			defer server.Close()
			c := fronttest.NewClient(t, server.URL+"/mcp").WithToken(token)

			c.Call("meddle", `{}`).Succeeded("meddled")
			c.Send("tools/call", `"name":"admin"`).Is(http.StatusForbidden)
			c.Call("stuck", `{}`).ToolError("did not answer within 10ms")
			c.Call("invalid", `{}`).Failed(-32603, "reference")
			c.Call("large", `{}`).ToolError("the call ran, but its result", "max_message_bytes")
			c.Call("meddle", `{}`).Succeeded("meddled")
		})
	}
}
