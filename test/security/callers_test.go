package security

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// authorize is a user who agrees at once.
func authorize(ctx context.Context, page string) (*auth.AuthorizationResult, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, page, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	back, err := response.Location()
	if err != nil {
		return nil, err
	}
	return &auth.AuthorizationResult{Code: back.Query().Get("code"), State: back.Query().Get("state")}, nil
}

func TestGoSDKFindsItsWayInAndAsksForMoreScope(t *testing.T) {
	balancer := testenv.Address(t)
	endpoint := "http://" + balancer + "/mcp"
	s := startSite(t, frontend.Config{PublicURL: endpoint})
	testenv.StartNginx(t, balancer, s.MCP)
	for _, version := range []string{modern, "2025-11-25"} {
		var asked []string
		handler, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
			PreregisteredClient: &oauthex.ClientCredentials{ClientID: "test"},
			RedirectURL:         "http://127.0.0.1/callback",
			// The first time, this client takes less than the metadata offers.
			ScopeFilter: func(offered []string) []string { return offered[:min(len(asked)+1, len(offered))] },
			AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
				page, _ := url.Parse(args.URL)
				asked = append(asked, strings.Join(slices.Sorted(strings.FieldsSeq(page.Query().Get("scope"))), " "))
				return authorize(ctx, args.URL)
			},
		})
		fronttest.Check(t, err)
		session := fronttest.ConnectOver(t, &mcp.StreamableClientTransport{Endpoint: endpoint, OAuthHandler: handler}, version, nil)
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "secret"})
		fronttest.Check(t, errors.Join(err, session.Close()))
		if got := result.Content[0].(*mcp.TextContent).Text; got != "secret words" || !slices.Equal(asked, []string{"declared", allScopes}) {
			t.Errorf("%s: the answer is %q, after asking for %q", version, got, asked)
		}
	}
}

func TestMetadataNeedsNoTokenAndComesFromThePublicURL(t *testing.T) {
	s := startSite(t, frontend.Config{Views: map[string]frontend.View{"open": {Selector: frontend.Selector{Tools: []string{"open"}}}}})
	metadata := func(path string) fronttest.Message {
		return s.WithPath("/.well-known/oauth-protected-resource"+path).Do(http.MethodGet, "").Is(http.StatusOK).Next()
	}
	for _, path := range []string{"", "/mcp"} {
		metadata(path).Has(`"resource":"`+publicURL+`"`, `"authorization_servers":["`+s.issuer.URL+`"]`, `"scopes_supported":["declared","ruled"]`)
	}
	metadata("/mcp/open").Has(`"resource":"` + publicURL + `/open"`).Lacks("scopes_supported")

	forView := s.WithToken(s.issuer.sign(claims{Subject: "alice", Audience: publicURL + "/open"}))
	forView.WithPath("/mcp/open").Call("open", "{}").Succeeded()
	forView.Send("tools/list", "").Is(http.StatusUnauthorized)
}

func TestKeysAreFetchedOnceAndAgainAfterARotation(t *testing.T) {
	s := startSite(t, frontend.Config{})
	old := s.as("alice", "")
	old.Call("open", "{}").Succeeded()
	fetched := s.issuer.requests.Load()
	old.Call("open", "{}").Succeeded()
	s.as("bob", "").Call("open", "{}").Succeeded()
	if more := s.issuer.requests.Load() - fetched; more != 0 {
		t.Errorf("known keys cost %d more requests", more)
	}

	forger := &issuer{Server: s.issuer.Server, t: t}
	forger.rotate()
	forger.key.Load().KeyID = s.issuer.key.Load().KeyID
	s.WithToken(forger.sign(claims{Subject: "alice"})).Send("tools/list", "").Is(http.StatusUnauthorized)

	s.issuer.rotate()
	current := s.as("alice", "")
	current.Call("open", "{}").Succeeded()
	old.Send("tools/list", "").Is(http.StatusUnauthorized)
	s.issuer.Close()
	current.Call("open", "{}").Succeeded()
	s.as("bob", "").Call("open", "{}").Succeeded()
}

func TestIssuerThatIsDownIsNoReasonToDropAToken(t *testing.T) {
	s := startSite(t, frontend.Config{Auth: frontend.Auth{Tokens: []frontend.Token{{Name: "ci", Token: "static", Scopes: strings.Fields(allScopes)}}}})
	s.issuer.Close()
	wantHeader(t, s.as("alice", "").Send("tools/list", "").Is(http.StatusServiceUnavailable), "Retry-After", "1")
	s.WithToken("static").Call("secret", "{}").Succeeded()
}

func TestStreamsEndWhenTheirTokenExpires(t *testing.T) {
	s := startSite(t, frontend.Config{})
	lasting := s.as("alice", "")
	session := initialize(lasting, "2025-11-25")
	c := s.WithToken(s.issuer.sign(claims{Subject: "alice", Expires: time.Now().Unix() + 3}))
	listener, _ := c.Listen(`"toolsListChanged":true`)
	get := c.With("Mcp-Session-Id", session).Do(http.MethodGet, "").Is(http.StatusOK)
	sse := c.WithPath("/sse").Do(http.MethodGet, "").Is(http.StatusOK)
	sse.Next().Has("sessionId")
	listener.Next().Succeeded()
	for _, stream := range []*fronttest.Response{listener, get, sse} {
		stream.Next().IsEnd()
	}
	c.Send("tools/list", "").Is(http.StatusUnauthorized)
}

func TestProgramsOwnCheckDecidesAlone(t *testing.T) {
	t.Parallel()
	audit := fronttest.NewLog(t)
	r := fronttest.Start(t, frontend.Config{Audit: audit.Logger(), Auth: frontend.Auth{Verify: func(r *http.Request) (frontend.Caller, error) {
		if r.Header.Get("X-Key") != "right" {
			return frontend.Caller{}, errors.New("no such key")
		}
		return frontend.Caller{Subject: "carol", Scopes: []string{"declared"}}, nil
	}}}, new(site).newVault())
	r.With("X-Key", "right").Call("secret", "{}").Succeeded()
	r.With("X-Key", "wrong").Send("tools/list", "").Is(http.StatusUnauthorized).Next().Lacks("no such key")
	r.WithPath("/sse").Do(http.MethodGet, "").Is(http.StatusUnauthorized)
	audit.Wait(`"caller":"carol"`)
	audit.Wait("no such key")
}
