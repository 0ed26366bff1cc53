package auth

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"time"
)

// clockSkew is how far the issuer's clock may be ahead. An expiry gets no such grace.
const clockSkew = 5 * time.Minute

// TenantPlaceholder stands for a tenant's id in the URLs of Microsoft Entra.
const TenantPlaceholder = "{tenantid}"

// openIDScopes belong to no API, so a client asks for them without a prefix.
var openIDScopes = []string{"openid", "profile", "email", "address", "phone", "offline_access"}

// UsualScopeClaims are the claims that hold scopes, unless the operator names others.
func UsualScopeClaims() []string { return []string{"scope", "scp"} }

// Terms say which tokens of an issuer are accepted, and how they are read.
type Terms struct {
	// URL is what a token has in "iss".
	URL string
	// Tenant, if set, is what a token must have in "tid".
	Tenant string
	// Audiences is empty if the tokens name the endpoint's URL.
	Audiences     []string
	AudienceClaim string
	ScopeClaims   []string
	ScopePrefix   string
	// KeysURL is empty if the issuer's discovery document names it.
	KeysURL string
}

// Issuer signs JWTs. It is first contacted when a token arrives.
type Issuer struct {
	Terms
	keys *keyring
}

// NewIssuer returns an issuer whose URLs have passed [CheckURL]. The TLS config may be nil.
func NewIssuer(terms Terms, secured *tls.Config, logger *slog.Logger) *Issuer {
	return &Issuer{Terms: terms, keys: newKeyring(keySource{terms.URL, terms.Tenant, terms.KeysURL}, secured, logger)}
}

// CheckURL refuses a URL from which keys cannot be fetched safely.
func CheckURL(text, example string) error {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" || u.User != nil {
		return fmt.Errorf("it must be a URL such as %q, with no password", example)
	}
	if u.Scheme == "http" && !isLoopback(u.Hostname()) {
		return fmt.Errorf("%q needs https, or anyone on the way could swap its keys; http is for loopback only", withoutQuery(text))
	}
	return nil
}

// read checks the claims of a token that names this issuer. It does not check the signature.
func (i *Issuer) read(token *claims, now time.Time) (*verified, error) {
	switch {
	case token.Subject == "" || token.Expiry == nil:
		return nil, errors.New(`the token lacks "sub" or "exp"`)
	case !now.Before(token.Expiry.Time()):
		return nil, errExpired
	case token.NotBefore.Time().After(now.Add(clockSkew)):
		return nil, errors.New("the token is not valid yet")
	}
	if i.Tenant != "" {
		if tenant, _ := token.texts("tid", asOne); !slices.Equal(tenant, []string{i.Tenant}) {
			return nil, fmt.Errorf(`the token's "tid" is not %q, the tenant in its issuer`, i.Tenant)
		}
	}
	audience, err := token.texts(i.AudienceClaim, asOne)
	if err != nil {
		return nil, err
	}
	caller, err := i.callerOf(token)
	return &verified{caller: caller, audience: audience}, err
}

// callerOf returns the caller that a token's claims stand for, without its grants.
func (i *Issuer) callerOf(token *claims) (*Caller, error) {
	var scopes []string
	for _, name := range i.ScopeClaims {
		named, err := token.texts(name, strings.Fields)
		if err != nil {
			return nil, err
		}
		for _, scope := range named {
			scopes = append(scopes, strings.TrimPrefix(scope, i.ScopePrefix))
		}
	}
	caller := NewCaller(i.URL, token.Subject, scopes, token.Expiry.Time())
	caller.Claims, caller.Client = token.all, token.client()
	return caller, nil
}

func (i *Issuer) checkAudience(audience []string, site *Site, at Endpoint) error {
	for _, named := range audience {
		if slices.Contains(i.Audiences, named) || len(i.Audiences) == 0 && site.covers(named, at) {
			return nil
		}
	}
	if len(audience) == 0 {
		return fmt.Errorf("the token names no audience in %q (audience_claim)", i.AudienceClaim)
	}
	return fmt.Errorf("the token is for the audience %.200q", audience)
}

// asked returns scopes as a client asks this issuer for them. The issuer may be nil.
func (i *Issuer) asked(scopes []string) []string {
	if i == nil || i.ScopePrefix == "" {
		return scopes
	}
	scopes = slices.Clone(scopes)
	for n, scope := range scopes {
		if !slices.Contains(openIDScopes, scope) {
			scopes[n] = i.ScopePrefix + strings.TrimPrefix(scope, i.ScopePrefix)
		}
	}
	return scopes
}
