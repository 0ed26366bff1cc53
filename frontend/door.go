package frontend

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/auth"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/setting"
)

func (a *Auth) enabled() bool {
	return a.Tokens != nil || a.OIDC != nil || a.Issuers != nil || a.Verify != nil
}

func (f *Frontend) compileDoor(config Auth, inUse *auth.Issuers) (*auth.Door, error) {
	if config.None && config.enabled() {
		return nil, setting.Wrap("auth", errors.New("none leaves no room for tokens, oidc or issuers"))
	}
	if err := contract.CheckScopes(config.LoginScopes); err != nil {
		return nil, setting.Wrap("auth.login_scopes", err)
	}
	grants, err := f.compileGrants(config)
	if err != nil {
		return nil, err
	}
	door := &auth.Door{Site: f.site, Grants: grants, LoginScopes: slices.Clone(config.LoginScopes)}
	// An empty list, of tokens or of issuers, admits nobody.
	if config.enabled() {
		if door.Tokens, err = compileTokens(config.Tokens, grants); err != nil {
			return nil, err
		}
	}
	if config.Verify != nil {
		door.Verify = func(r *http.Request) (*auth.Caller, error) {
			caller, err := config.Verify(r)
			if err != nil {
				return nil, err
			}
			verified := auth.NewCaller(caller.Issuer, caller.Subject, caller.Scopes, caller.Expires)
			verified.Claims = convertClaims[jsontext.Value](caller.Claims)
			for name, value := range verified.Claims {
				if !value.IsValid() {
					return nil, fmt.Errorf("the claim %q that Verify gave is not JSON", name)
				}
			}
			return grants.ForToken(verified), nil
		}
	}
	door.Issuers, err = f.compileIssuers(config, grants, inUse)
	return door, err
}

// convertClaims goes between the exported type for JSON and the one inside.
func convertClaims[To, From ~[]byte](claims map[string]From) map[string]To {
	if claims == nil {
		return nil
	}
	converted := make(map[string]To, len(claims))
	for name, value := range claims {
		converted[name] = To(value)
	}
	return converted
}

func compileTokens(tokens []Token, grants *auth.Grants) (map[[sha256.Size]byte]*auth.Caller, error) {
	callers := map[[sha256.Size]byte]*auth.Caller{}
	for i, token := range tokens {
		hash := sha256.Sum256([]byte(token.Token))
		err := cmp.Or(checkToken(token.Token), contract.CheckScopes(token.Scopes))
		if token.Name == "" {
			err = errors.New("it has no name")
		} else if other := callers[hash]; other != nil {
			err = fmt.Errorf("its token is also that of %q", other.Subject)
		}
		if err != nil {
			return nil, setting.Wrap(fmt.Sprintf("auth.tokens[%d]", i), err)
		}
		callers[hash] = grants.ForToken(auth.NewCaller("", token.Name, token.Scopes, time.Time{}))
	}
	return callers, nil
}

func checkToken(token string) error {
	if token == "" {
		return errors.New("the token is empty")
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return errors.New("the token holds a space, a line break or another character that cannot be sent in a header")
	}
	return nil
}

// stayClosed keeps the removal of the last token from letting everybody in.
func (f *Frontend) stayClosed(next *Config) {
	if f.reloaded.Auth.enabled() && !next.Auth.enabled() && !next.Auth.None {
		next.Auth.Tokens = []Token{}
		f.config.Logger.Warn(`no token or issuer is left, so no client gets in; "auth: none" lets everybody in`)
	}
	if f.reloaded.RegistryTokens != nil && next.RegistryTokens == nil {
		next.RegistryTokens = []RegistryToken{}
		f.config.Logger.Warn("no registry token is left, so no backend gets in until there is one, or a restart (registry_tokens)")
	}
}

// exposure holds the addresses of the listeners that other machines can reach.
type exposure struct{ mcp, registry net.Addr }

func beyondLoopback(listener net.Listener) net.Addr {
	if listener != nil {
		if address, ok := listener.Addr().(*net.TCPAddr); ok && !address.IP.IsLoopback() {
			return address
		}
	}
	return nil
}

// check refuses a config that would leave an exposed listener open to all.
func (e exposure) check(config Config) error {
	if e.mcp != nil && !config.Auth.enabled() && !config.Auth.None {
		return fmt.Errorf(`listening on %s, beyond loopback, needs auth; set auth.tokens or auth.issuers, or "auth: none" to let everybody in`, e.mcp)
	}
	if e.registry != nil && config.RegistryTokens == nil {
		return fmt.Errorf("a registry on %s, beyond loopback, needs a token for backends; set registry_tokens", e.registry)
	}
	return nil
}
