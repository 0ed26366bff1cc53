package auth

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

var (
	errNoToken      = errors.New("no bearer token was sent")
	errUnknownToken = errors.New("the token is not known")
	errTwoTokens    = errors.New("the Authorization header was sent more than once")
	errExpired      = errors.New("the token has expired")
)

// Guard authenticates requests. The zero value lets everybody in.
type Guard struct {
	Site *Site
	// Tokens holds the callers of static tokens, by the token's SHA-256.
	Tokens map[[sha256.Size]byte]*Caller
	Issuer *Issuer
	// Audience is empty if the issuer's tokens name the endpoint's URL.
	Audience string
	// Verify, if set, decides alone.
	Verify func(*http.Request) (*Caller, error)
}

// Enabled reports whether callers must authenticate.
func (g *Guard) Enabled() bool { return g.Tokens != nil || g.Issuer != nil || g.Verify != nil }

// Authenticate returns the caller of a request to an endpoint.
func (g *Guard) Authenticate(r *http.Request, at Endpoint) (*Caller, *wire.Error) {
	if !g.Enabled() {
		return Anonymous, nil
	}
	now := time.Now()
	caller, err := g.identify(r, at, now)
	if err == nil && !caller.Expires.IsZero() && !now.Before(caller.Expires) {
		err = errExpired
	}
	if err == nil {
		return caller, nil
	}
	refusal := wire.Refuse(http.StatusUnauthorized, "unauthenticated", "the credentials are invalid or have expired")
	refusal.Challenge = `Bearer error="invalid_token", ` + g.metadataParameter(AuthorityOf(r), at)
	switch {
	case errors.Is(err, errIssuerDown):
		refusal = wire.Unavailable("issuer_unreachable", "the token cannot be checked now, as its issuer's keys cannot be fetched")
	case bearer(r) == "":
		refusal.Message = `this server needs a token; send it as "Authorization: Bearer <token>"`
		refusal.Challenge = "Bearer " + g.metadataParameter(AuthorityOf(r), at)
	}
	refusal.Detail = err.Error()
	return nil, refusal
}

// Confirms reports whether the guard would let in the same caller, with the same
// scopes, for the header of a request that was let in before.
func (g *Guard) Confirms(header http.Header, at Endpoint, before *Caller) bool {
	if g.Verify != nil {
		// A program's own check has seen the request once, and may not expect it again.
		return true
	}
	caller, refusal := g.Authenticate(&http.Request{Header: header}, at)
	return refusal == nil && caller.Key == before.Key && slices.Equal(caller.Scopes, before.Scopes)
}

func (g *Guard) identify(r *http.Request, at Endpoint, now time.Time) (*Caller, error) {
	if len(r.Header["Authorization"]) > 1 {
		// A backend with forward_headers would get the unchecked one too.
		return nil, errTwoTokens
	}
	if g.Verify != nil {
		return g.Verify(r)
	}
	token := bearer(r)
	if token == "" {
		return nil, errNoToken
	}
	verified := g.Issuer.recall(token, now)
	if verified == nil {
		if caller := g.Tokens[sha256.Sum256([]byte(token))]; caller != nil {
			return caller, nil
		}
		if g.Issuer == nil {
			return nil, errUnknownToken
		}
		var err error
		if verified, err = g.Issuer.verify(token, now); err != nil {
			return nil, err
		}
	}
	return verified.caller, g.checkAudience(verified.audience, at)
}

func (g *Guard) checkAudience(audience []string, at Endpoint) error {
	for _, named := range audience {
		if g.Audience == "" && g.Site.covers(named, at) || g.Audience != "" && named == g.Audience {
			return nil
		}
	}
	return fmt.Errorf("the token is for the audience %.200q", audience)
}

func bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(wire.First(r.Header, "Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimLeft(token, " ")
}

// Forbidden refuses a caller that lacks some of the scopes.
func (g *Guard) Forbidden(named Authority, at Endpoint, scopes []string) *wire.Error {
	needed := strings.Join(scopes, " ")
	refusal := wire.Refuse(http.StatusForbidden, "insufficient_scope", "this needs the scopes %q", needed)
	if g.Enabled() {
		refusal.Challenge = `Bearer error="insufficient_scope", scope="` + needed + `", ` + g.metadataParameter(named, at)
	} else {
		refusal.Message += ", and without authentication (auth) no caller has any"
	}
	return refusal
}

func (g *Guard) metadataParameter(named Authority, at Endpoint) string {
	return `resource_metadata="` + g.Site.origin(named) + MetadataPath + g.Site.public.path(at) + `"`
}

// Metadata is the protected resource metadata (RFC 9728) of an endpoint.
func (g *Guard) Metadata(r *http.Request, at Endpoint, name string, scopes []string) []byte {
	var servers []string
	if g.Issuer != nil {
		servers = []string{g.Issuer.URL}
	}
	return wire.Marshal(struct {
		Resource string   `json:"resource"`
		Name     string   `json:"resource_name"`
		Servers  []string `json:"authorization_servers,omitempty"`
		Scopes   []string `json:"scopes_supported,omitempty"`
		Methods  []string `json:"bearer_methods_supported"`
	}{g.Site.origin(AuthorityOf(r)) + g.Site.public.path(at), name, servers, scopes, []string{"header"}})
}
