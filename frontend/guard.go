package frontend

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/auth"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/internal/setting"
)

func (a *Auth) enabled() bool { return a.Tokens != nil || a.OIDC != nil || a.Verify != nil }

func (f *Frontend) compileGuard(config Auth, inUse *auth.Issuer) (*auth.Guard, error) {
	guard := &auth.Guard{Site: f.site}
	if config.Tokens != nil {
		guard.Tokens = map[[sha256.Size]byte]*auth.Caller{}
	}
	if config.None && config.enabled() {
		return nil, setting.Wrap("auth", errors.New("none leaves no room for tokens or oidc"))
	}
	for i, token := range config.Tokens {
		hash := sha256.Sum256([]byte(token.Token))
		err := cmp.Or(checkToken(token.Token), catalog.CheckScopes(token.Scopes))
		if token.Name == "" {
			err = errors.New("it has no name")
		} else if other := guard.Tokens[hash]; other != nil {
			err = fmt.Errorf("its token is also that of %q", other.Subject)
		}
		if err != nil {
			return nil, setting.Wrap(fmt.Sprintf("auth.tokens[%d]", i), err)
		}
		guard.Tokens[hash] = auth.NewCaller("", token.Name, token.Scopes, time.Time{})
	}
	if config.Verify != nil {
		guard.Verify = func(r *http.Request) (*auth.Caller, error) {
			caller, err := config.Verify(r)
			return auth.NewCaller(caller.Issuer, caller.Subject, caller.Scopes, caller.Expires), err
		}
	}
	var err error
	if config.OIDC != nil {
		guard.Audience = config.OIDC.Audience
		guard.Issuer, err = f.issuer(config.OIDC.Issuer, inUse)
	}
	return guard, err
}

// issuer keeps the one in use, with its keys and verified tokens, if its URL has not changed.
func (f *Frontend) issuer(url string, inUse *auth.Issuer) (*auth.Issuer, error) {
	if inUse != nil && inUse.URL == url {
		return inUse, nil
	}
	issuer, err := auth.NewIssuer(url, f.config.Logger)
	if err != nil {
		return nil, setting.Wrap("auth.oidc.issuer", err)
	}
	if f.config.PublicURL == "" {
		return nil, setting.Errorf("auth.oidc", "needs public_url, the URL for which tokens are issued")
	}
	return issuer, nil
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
		return fmt.Errorf(`listening on %s, beyond loopback, needs auth; set auth.tokens or auth.oidc, or "auth: none" to let everybody in`, e.mcp)
	}
	if e.registry != nil && config.RegistryTokens == nil {
		return fmt.Errorf("a registry on %s, beyond loopback, needs a token for backends; set registry_tokens", e.registry)
	}
	return nil
}
