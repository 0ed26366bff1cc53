package auth

import (
	"errors"
	"net/http"
	"strings"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// UsesOAuth reports whether clients are pointed to OAuth metadata. With static tokens
// alone there is nowhere to log in. A program with its own check may serve the metadata itself.
func (d *Door) UsesOAuth() bool { return d.Issuers != nil || d.Verify != nil }

// loginIssuer is the one at which clients log in, as they take the first in the metadata. It may be nil.
func (d *Door) loginIssuer() *Issuer {
	if all := d.Issuers.all(); len(all) > 0 {
		return all[0]
	}
	return nil
}

// unauthenticated refuses a request whose caller could not be established.
func (d *Door) unauthenticated(r *http.Request, at Endpoint, cause error) *wire.Error {
	var scope string
	if d.UsesOAuth() {
		scope = scopeParameter(d.loginIssuer().asked(d.LoginScopes))
	}
	refusal := wire.Refuse(http.StatusUnauthorized, "unauthenticated", "the credentials are invalid or have expired")
	refusal.Challenge = `Bearer error="invalid_token", ` + scope + d.lastParameter(AuthorityOf(r), at)
	switch {
	case errors.Is(cause, errIssuerDown):
		refusal = wire.Unavailable("issuer_unreachable", "the token cannot be checked now, as its issuer's keys cannot be fetched")
	case Bearer(r.Header) == "":
		refusal.Message = `this server needs a token; send it as "Authorization: Bearer <token>"`
		refusal.Challenge = "Bearer " + scope + d.lastParameter(AuthorityOf(r), at)
	}
	refusal.Detail = cause.Error()
	return refusal
}

// Forbidden refuses a caller that lacks some of the scopes.
func (d *Door) Forbidden(caller *Caller, named Authority, at Endpoint, scopes []string) *wire.Error {
	refusal := wire.Refuse(http.StatusForbidden, "insufficient_scope", "this needs the scopes %q", strings.Join(scopes, " "))
	if d.Enabled() {
		scope := scopeParameter(d.Issuers.named(caller.Issuer).asked(scopes))
		refusal.Challenge = `Bearer error="insufficient_scope", ` + scope + d.lastParameter(named, at)
	} else {
		refusal.Message += ", and without authentication (auth) no caller has any"
	}
	return refusal
}

func scopeParameter(scopes []string) string {
	if len(scopes) == 0 {
		return ""
	}
	return `scope="` + strings.Join(scopes, " ") + `", `
}

// lastParameter ends a challenge. Without OAuth it is a realm, since RFC 6750 wants at least one parameter.
func (d *Door) lastParameter(named Authority, at Endpoint) string {
	if !d.UsesOAuth() {
		return `realm="mcp"`
	}
	return `resource_metadata="` + d.Site.origin(named) + metadataPath + d.Site.public.path(at) + `"`
}

// Metadata is the protected resource metadata (RFC 9728) of an endpoint whose entries need the scopes.
func (d *Door) Metadata(r *http.Request, at Endpoint, name string, scopes []string) []byte {
	var servers []string
	for _, issuer := range d.Issuers.all() {
		servers = append(servers, issuer.URL)
	}
	if d.LoginScopes != nil {
		scopes = d.LoginScopes
	}
	return wire.Marshal(struct {
		Resource string   `json:"resource"`
		Name     string   `json:"resource_name"`
		Servers  []string `json:"authorization_servers,omitempty"`
		Scopes   []string `json:"scopes_supported,omitempty"`
		Methods  []string `json:"bearer_methods_supported"`
	}{d.Site.origin(AuthorityOf(r)) + d.Site.public.path(at), name, servers, d.loginIssuer().asked(scopes), []string{"header"}})
}
