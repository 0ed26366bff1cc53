package security

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

const (
	publicURL   = "https://mcp.example.com/mcp"
	metadataURL = "https://mcp.example.com/.well-known/oauth-protected-resource"
	// allScopes are the one that the vault declares, and the one that the operator adds.
	allScopes = "declared ruled"
)

// site is a replica in front of the vault, which takes an issuer's tokens.
type site struct {
	*fronttest.Replica
	issuer *issuer
	vault  *backends.Backend
	audit  *fronttest.Log
	// reached counts what the vault's secret offers have answered.
	reached atomic.Int32
}

func startSite(t *testing.T, config frontend.Config) *site {
	t.Parallel()
	s := &site{issuer: startIssuer(t), audit: fronttest.NewLog(t)}
	if config.PublicURL == "" {
		config.PublicURL = publicURL
	}
	secrets := []string{"secret*", "vault://secret*"}
	config.Audit, config.Auth.OIDC = s.audit.Logger(), &frontend.OIDC{Issuer: s.issuer.URL}
	config.Auth.Rules = append(config.Auth.Rules,
		frontend.Rule{Selector: frontend.Selector{Tools: secrets, Prompts: secrets, Resources: secrets}, Scopes: []string{"ruled"}})
	s.Replica = fronttest.Start(t, config, s.newVault())
	return s
}

// as is a client with a new token.
func (s *site) as(subject, scopes string) fronttest.Client {
	return s.WithToken(s.issuer.sign(claims{Subject: subject, Scope: scopes}))
}

type text struct {
	Text string `json:"text,omitzero"`
}

// newVault has an open and a secret offer of each kind.
func (s *site) newVault() *backends.Backend {
	s.vault = backends.New("vault")
	for name, scopes := range map[string][]string{"open": nil, "secret": {"declared"}} {
		answer := func() string {
			s.reached.Add(int32(len(scopes)))
			return name + " words"
		}
		read := func(context.Context, backends.Read) ([]backends.Contents, error) {
			return []backends.Contents{{Text: answer()}}, nil
		}
		complete := func(context.Context, backends.Completion) ([]string, error) { return []string{answer()}, nil }
		backends.AddTool(s.vault, backends.Tool{Name: name, Scopes: scopes}, func(context.Context, text) (string, error) { return answer(), nil })
		s.vault.AddResource(backends.Resource{URI: "vault://" + name, Scopes: scopes}, read)
		s.vault.AddTemplate(backends.Template{URITemplate: "vault://" + name + "/{id}", Scopes: scopes, Complete: complete}, read)
		s.vault.AddPrompt(backends.Prompt{Name: name, Scopes: scopes, Arguments: []backends.Argument{{Name: "id"}}, Complete: complete},
			func(context.Context, map[string]string) ([]backends.Message, error) {
				return []backends.Message{{Content: backends.Text(answer())}}, nil
			})
	}
	backends.AddTool(s.vault, backends.Tool{Name: "confirm"}, func(ctx context.Context, _ text) (string, error) {
		return "confirmed", backends.Confirm(ctx, "Sure?")
	})
	return s.vault
}

func wantHeader(t *testing.T, response *fronttest.Response, name string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if value := response.Header.Get(name); !strings.Contains(value, part) {
			t.Errorf("%s is %q, and lacks %q", name, value, part)
		}
	}
}

func hello(version string) string {
	return fmt.Sprintf(`"protocolVersion":%q,"capabilities":{},"clientInfo":{"name":"test","version":"1"}`, version)
}

func initialize(c fronttest.Client, version string) (session string) {
	c.T.Helper()
	return c.Legacy("initialize", hello(version)).Is(http.StatusOK).Header.Get("Mcp-Session-Id")
}
