package frontend_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestDrainFailsReadinessAndFinishesCalls(t *testing.T) {
	r, p := start(t, frontend.Config{})
	fronttest.Check(t, testenv.Ready(r.Admin))
	held := holdLater(t.Context(), t, r.Client, p)
	stream, _ := r.Listen(`"toolsListChanged":true`)
	go r.Stop()

	stream.Answer().Succeeded("subscriptionId")
	if testenv.Ready(r.Admin) == nil {
		t.Error("it is ready while it drains")
	}
	close(p.release)
	fronttest.Receive(t, held).Answer().Succeeded("released")
}

func TestCallThatOutlastsTheDrainHasAnUnknownOutcome(t *testing.T) {
	r, p := start(t, frontend.Config{Limits: frontend.Limits{Drain: 3 * time.Second}})
	held := holdLater(t.Context(), t, r.Client, p)
	r.Stop()
	fronttest.Receive(t, held).Answer().ToolError("outcome of the call is unknown")
}

func TestFrontendRunsInsideAnotherServerBehindItsMiddleware(t *testing.T) {
	t.Parallel()
	type userKey struct{}
	b := backends.New("self")
	backends.AddTool(b, backends.Tool{Name: "whoami"}, func(ctx context.Context, _ none) (string, error) {
		return backends.CallerOf(ctx).Subject, nil
	})
	f, err := frontend.New(frontend.Config{
		Path: "/api/mcp", Embedded: []frontend.Backend{b},
		Auth: frontend.Auth{Verify: func(r *http.Request) (frontend.Caller, error) {
			if user := r.Context().Value(userKey{}).(string); user != "" {
				return frontend.Caller{Subject: user}, nil
			}
			return frontend.Caller{}, errors.New("no user")
		}},
	})
	fronttest.Check(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), userKey{}, r.Header.Get("X-User"))))
	}))
	t.Cleanup(server.Close)
	stop := fronttest.Run(t, f.Run)
	c := fronttest.Client{T: t, URL: server.URL + "/api/mcp", Header: http.Header{"X-User": {"ci"}}}
	c.Call("whoami", "{}").Succeeded(`"text":"ci"`)
	c.With("X-User", "").Send("tools/list", "").Is(http.StatusUnauthorized)

	leave := fronttest.Run(t, func(ctx context.Context) error { return f.Embed(ctx, offering("guest", "visit")) })
	c.WaitTools("visit", "whoami")
	leave()
	c.WaitTools("whoami")

	stop()
	c.Send("tools/list", "").Is(http.StatusServiceUnavailable)
}

func TestBadConfigIsRefusedByItsKey(t *testing.T) {
	t.Parallel()
	all := frontend.Selector{Tools: []string{"*"}}
	for says, config := range map[string]frontend.Config{
		"path":                         {Path: "mcp"},
		"public_url":                   {PublicURL: "example.com/mcp"},
		"page_size":                    {PageSize: -1},
		"allowed_origins":              {AllowedOrigins: []string{"*"}},
		"trusted_proxies":              {TrustedProxies: []string{"proxy"}},
		"openssl rand -hex 32":         {Redis: "redis://127.0.0.1:1"},
		"secrets: secret 1 has 5":      {Secrets: []string{"short"}},
		"redis_prefix":                 {RedisPrefix: "{a}"},
		"max_bytes_in_flight counts":   {Limits: frontend.Limits{MaxBytesInFlight: 64}},
		"drain_delay":                  {Limits: frontend.Limits{DrainDelay: time.Minute}},
		`"message": the name is`:       {Views: map[string]frontend.View{"message": {Selector: all}}},
		`"empty": it selects nothing`:  {Views: map[string]frontend.View{"empty": {}}},
		"auth.rules[0]: it names no":   {Auth: frontend.Auth{Rules: []frontend.Rule{{Selector: all}}}},
		"rate_limits[0]: per is":       {RateLimits: []frontend.RateLimit{{Calls: 1, Per: "user"}}},
		`"a": prefix`:                  {Backends: map[string]frontend.BackendSettings{"a": {Prefix: "a/"}}},
		`"a": forward_headers`:         {Backends: map[string]frontend.BackendSettings{"a": {ForwardHeaders: []string{"X Y"}}}},
		"registry_tokens[0]: the toke": {RegistryTokens: []frontend.RegistryToken{{}}},
	} {
		if _, err := frontend.New(config); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want an error with %q", err, says)
		}
	}
}

func TestReloadChangesPrefixesAndViewsOrNothing(t *testing.T) {
	t.Parallel()
	r := fronttest.Start(t, frontend.Config{}, offering("one", "a", "b"))
	stream, _ := r.Listen(`"toolsListChanged":true`)
	config := frontend.Config{
		Backends: map[string]frontend.BackendSettings{"one": {Prefix: "x_"}},
		Views:    map[string]frontend.View{"few": {Selector: frontend.Selector{Tools: []string{"x_a"}}}},
	}
	fronttest.Check(t, r.Reload(config))
	stream.Next().Has("tools/list_changed")
	r.Call("x_b", "{}").Succeeded()

	if r.Reload(frontend.Config{RateLimits: []frontend.RateLimit{{}}}) == nil {
		t.Error("a limit of no calls was taken")
	}
	r.WithPath("/mcp/few").WaitTools("x_a")
}
