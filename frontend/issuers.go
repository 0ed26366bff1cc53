package frontend

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpfront/mcpfront/frontend/internal/auth"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/setting"
)

// Issuer accepts the JWTs of an OpenID or OAuth provider. A claim's name may be
// a path into an object, such as "realm_access.roles".
type Issuer struct {
	// Issuer is the URL that its tokens have in "iss".
	Issuer string `yaml:"issuer"`
	// Tenants are the ids of the Microsoft Entra tenants that may call. Each is
	// an issuer of its own, with its id in place of "{tenantid}" in the URLs.
	Tenants []string `yaml:"tenants"`
	// A token must be issued for Audience, or for one of Audiences. Default: PublicURL.
	Audience  string   `yaml:"audience"`
	Audiences []string `yaml:"audiences"`
	// AudienceClaim is the claim that holds the audience. Default: "aud".
	AudienceClaim string `yaml:"audience_claim"`
	// ScopeClaims are the claims whose values are the caller's scopes. Nil:
	// "scope" and "scp". With an empty list, only grants give scopes.
	ScopeClaims []string `yaml:"scope_claims"`
	// ScopePrefix is what clients put before a scope when they ask for it. It is taken off a token's scopes.
	ScopePrefix string `yaml:"scope_prefix"`
	// JWKSURL is where the signing keys are. Default: found by OpenID or RFC 8414 discovery.
	JWKSURL string `yaml:"jwks_url"`
	// TLS replaces the defaults for the connections to the issuer.
	TLS *tls.Config `yaml:"-"`
}

const exampleKeysURL = "https://login.example.com/keys"

var tenantPattern = regexp.MustCompile(`^[0-9A-Za-z-]+$`)

// FetchKeys asks each issuer for its keys now, where a frontend otherwise waits
// for that issuer's first token. [Frontend.Status] then has what each answered.
func (f *Frontend) FetchKeys(ctx context.Context) { f.live.Current().Door.Issuers.FetchKeys(ctx) }

// issuers returns all the issuers, with the key of each in the config file.
func (a *Auth) issuers() (keys []string, issuers []Issuer) {
	if a.OIDC != nil {
		keys, issuers = []string{"auth.oidc"}, []Issuer{{Issuer: a.OIDC.Issuer, Audience: a.OIDC.Audience}}
	}
	for i := range a.Issuers {
		keys = append(keys, fmt.Sprintf("auth.issuers[%d]", i))
	}
	return keys, append(issuers, a.Issuers...)
}

// compileIssuers returns nil if there is no issuer. inUse is the set that tokens are checked with now, or nil.
func (f *Frontend) compileIssuers(config Auth, grants *auth.Grants, inUse *auth.Issuers) (*auth.Issuers, error) {
	keys, issuers := config.issuers()
	var compiled []*auth.Issuer
	listed := map[string]bool{}
	for i, issuer := range issuers {
		if field, err := issuer.check(); err != nil {
			return nil, setting.Wrap(keys[i]+"."+field, err)
		}
		if f.config.PublicURL == "" {
			return nil, setting.Errorf(keys[i], "needs public_url, the URL for which tokens are issued")
		}
		for _, terms := range issuer.terms() {
			if listed[terms.URL] {
				return nil, setting.Errorf(keys[i], "repeats the issuer %q; list it once, with audiences if it has several", terms.URL)
			}
			listed[terms.URL], compiled = true, append(compiled, auth.NewIssuer(terms, issuer.TLS, f.config.Logger))
		}
	}
	if compiled == nil {
		return nil, nil
	}
	return auth.NewIssuers(compiled, grants, inUse), nil
}

// check returns the first mistake, and the key of the field that has it.
func (i Issuer) check() (field string, err error) {
	forSomeTenant := strings.NewReplacer(auth.TenantPlaceholder, "tenant").Replace
	if err := auth.CheckURL(forSomeTenant(i.Issuer), "https://login.example.com"); err != nil {
		return "issuer", err
	}
	if err := auth.CheckURL(forSomeTenant(i.JWKSURL), exampleKeysURL); err != nil && i.JWKSURL != "" {
		return "jwks_url", err
	}
	if err := contract.CheckScopes([]string{i.ScopePrefix + "read"}); err != nil {
		return "scope_prefix", err
	}
	switch hasPlaceholder := strings.Contains(i.Issuer, auth.TenantPlaceholder); {
	case strings.ContainsAny(i.Issuer, "?#"):
		return "issuer", errors.New("an issuer's URL has no query or fragment")
	case hasPlaceholder && len(i.Tenants) == 0:
		return "issuer", errors.New("with {tenantid} it needs tenants, the ids of those that may call")
	case !hasPlaceholder && i.Tenants != nil:
		return "tenants", errors.New(`the issuer needs a place for them, as in "https://login.microsoftonline.com/{tenantid}/v2.0"`)
	case slices.ContainsFunc(i.Tenants, isNoTenantID):
		return "tenants", errors.New(`each must be one tenant's id, and not a domain, a pattern or a name such as "common"`)
	case slices.Contains(i.Audiences, ""):
		return "audiences", errors.New("one of them is empty")
	case i.Audience == "" && len(i.Audiences) == 0 && cmp.Or(i.AudienceClaim, "aud") != "aud":
		return "audience_claim", errors.New("it needs audience, the value that this claim must have")
	case slices.Contains(i.ScopeClaims, ""):
		return "scope_claims", errors.New("one of them is empty")
	}
	return "", nil
}

func isNoTenantID(text string) bool {
	return !tenantPattern.MatchString(text) || slices.Contains([]string{"common", "organizations", "consumers"}, text)
}

// terms fills in the defaults, once for each tenant.
func (i Issuer) terms() (all []auth.Terms) {
	terms := auth.Terms{
		URL: i.Issuer, KeysURL: i.JWKSURL, Audiences: slices.Clone(i.Audiences), AudienceClaim: cmp.Or(i.AudienceClaim, "aud"),
		ScopeClaims: slices.Clone(i.ScopeClaims), ScopePrefix: i.ScopePrefix,
	}
	if i.Audience != "" {
		terms.Audiences = append(terms.Audiences, i.Audience)
	}
	if i.ScopeClaims == nil {
		terms.ScopeClaims = auth.UsualScopeClaims()
	}
	if i.Tenants == nil {
		return []auth.Terms{terms}
	}
	for _, tenant := range i.Tenants {
		// Entra writes ids in lower case, and some tools show them in capitals.
		terms.Tenant = strings.ToLower(tenant)
		forTenant := strings.NewReplacer(auth.TenantPlaceholder, terms.Tenant).Replace
		terms.URL, terms.KeysURL = forTenant(i.Issuer), forTenant(i.JWKSURL)
		all = append(all, terms)
	}
	return all
}

// issuerWarnings names the issuers that are down or unsafe, such as one at which a user may get a group's scope by asking for it.
func (f *Frontend) issuerWarnings(door *auth.Door) (warnings []string) {
	for _, issuer := range door.Issuers.Report() {
		if issuer.Error != "" {
			warnings = append(warnings, fmt.Sprintf("the keys of the issuer %s cannot be fetched: %s", issuer.URL, issuer.Error))
		}
		// Such a URL in a discovery document is not refused, since that would lock out every user of the issuer.
		if err := auth.CheckURL(issuer.KeysURL, exampleKeysURL); err != nil && issuer.KeysURL != "" {
			warnings = append(warnings, fmt.Sprintf("the jwks_uri of the issuer %s is unsafe, so set its jwks_url: %v", issuer.URL, err))
		}
	}
	f.reloading.Lock()
	_, issuers := f.reloaded.Auth.issuers()
	f.reloading.Unlock()
	granted := door.Grants.Direct()
	for _, issuer := range issuers {
		if issuer.ScopeClaims == nil && len(granted) > 0 {
			warnings = append(warnings, fmt.Sprintf(
				"whoever asks the issuer %s for %s and gets it needs no grant; set its scope_claims, to [] if only grants should count",
				issuer.Issuer, strings.Join(granted, " or ")))
		}
	}
	return warnings
}
