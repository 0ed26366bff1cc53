// Package oauth gets tokens for services from an OAuth provider, and keeps them until they expire.
// Frontends use it for calls, and adapters for the requests that have no caller.
package oauth

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// These are the values of [Config.Grant].
const (
	clientCredentials = "client_credentials"
	tokenExchange     = "token_exchange"
	onBehalfOf        = "on_behalf_of"
)

// Config says how to get the tokens that a service is called with. The yaml tags are the keys of the config file.
type Config struct {
	// Grant is "client_credentials" for one token that all callers share. For a token
	// of each caller's own it is "token_exchange" (RFC 8693) or "on_behalf_of" (Entra).
	Grant string `yaml:"grant"`
	// TokenURL is the provider's token endpoint. Default: the one in the metadata of Issuer.
	TokenURL string `yaml:"token_url"`
	// Issuer is the provider's name. If both are empty, an MCP adapter asks its server.
	Issuer string `yaml:"issuer"`

	ClientID string `yaml:"client_id"`
	// The client proves who it is with either ClientSecret or PrivateKey. PrivateKey is the PEM
	// text of an RSA, ECDSA or Ed25519 key, and for Entra also that of its certificate.
	ClientSecret string `yaml:"client_secret"`
	PrivateKey   string `yaml:"private_key"`
	// KeyID is the name under which the provider knows PrivateKey, if it needs one.
	KeyID string `yaml:"key_id"`

	// Audience, Resource (RFC 8707) and Scopes say what the token is for. Each is sent only if it is set.
	Audience string   `yaml:"audience"`
	Resource string   `yaml:"resource"`
	Scopes   []string `yaml:"scopes"`

	// TLS secures the connection to the provider. Nil: the system's certificate authorities.
	TLS *tls.Config `yaml:"-"`
}

// PerCaller reports whether each caller gets a token of their own. The config may be nil.
func (c *Config) PerCaller() bool { return c != nil && c.Grant != clientCredentials }

// check never repeats a value, since any may be a misplaced secret. hasServer says that a server can name the provider.
func (c *Config) check(hasServer bool) error {
	switch {
	case !slices.Contains([]string{clientCredentials, tokenExchange, onBehalfOf}, c.Grant):
		return fmt.Errorf("grant must be %s, %s or %s", clientCredentials, tokenExchange, onBehalfOf)
	case c.TokenURL == "" && c.Issuer == "" && (!hasServer || c.PerCaller()):
		return errors.New("set token_url, or the issuer whose metadata has it")
	case c.ClientID == "":
		return errors.New("client_id is missing")
	case (c.ClientSecret == "") == (c.PrivateKey == ""):
		return errors.New("set either client_secret or private_key")
	case c.KeyID != "" && c.PrivateKey == "":
		return errors.New("key_id goes with private_key")
	case c.Grant == onBehalfOf && (len(c.Scopes) == 0 || c.Audience != ""):
		return errors.New(`on_behalf_of takes no audience, and names the service in scopes, such as ["api://billing/.default"]`)
	case slices.ContainsFunc(c.Scopes, func(scope string) bool { return scope == "" || strings.ContainsAny(scope, " \t\r\n") }):
		return errors.New("scopes is a list, whose items are not empty and have no spaces")
	}
	for _, setting := range [][2]string{{"token_url", c.TokenURL}, {"issuer", c.Issuer}} {
		if err := checkURL(setting[1]); setting[1] != "" && err != nil {
			return fmt.Errorf("%s %w", setting[0], err)
		}
	}
	return nil
}

func checkURL(text string) error {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" || parsed.User != nil || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return errors.New(`must be a URL that starts with "https://", with no password`)
	}
	if address, _ := netip.ParseAddr(parsed.Hostname()); parsed.Scheme == "http" && parsed.Hostname() != "localhost" && !address.IsLoopback() {
		return errors.New("needs https, or anyone on the way could read the secret and the tokens; http is for loopback only")
	}
	return nil
}

// asksForSame reports whether a token that was got under one config is good under the other.
func (c *Config) asksForSame(other *Config) bool {
	return c.Grant == other.Grant && c.TokenURL == other.TokenURL && c.Issuer == other.Issuer && c.ClientID == other.ClientID &&
		c.Audience == other.Audience && c.Resource == other.Resource && slices.Equal(c.Scopes, other.Scopes)
}
