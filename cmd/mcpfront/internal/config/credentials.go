package config

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/certs"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/internal/hosting"
)

// Credentials are the keys of [frontend.Credentials], and the files for the connection to the provider.
type Credentials struct {
	Settings frontend.Credentials `yaml:",inline"`
	TLS      *certs.Client        `yaml:"tls"`
}

// complete reads the certificates. The credentials may be nil, as for each of their methods.
func (c *Credentials) complete() (err error) {
	if c == nil {
		return nil
	}
	if c.Settings.TLS, err = c.TLS.Config(hostOf(c.Settings.TokenURL), hostOf(c.Settings.Issuer)); err != nil {
		return fmt.Errorf("tls: %w", err)
	}
	return nil
}

func (c *Credentials) settings() *frontend.Credentials {
	if c == nil {
		return nil
	}
	return &c.Settings
}

// arePerCaller reports whether each caller gets a token of their own, which only a frontend can get.
func (c *Credentials) arePerCaller() bool { return c.settings().PerCaller() }

// frontendSettings leaves client credentials to the entry's adapter, which needs the same token for its lists.
func (b Backend) frontendSettings() frontend.BackendSettings {
	if !b.IsAdapter() && !b.ofService || b.Credentials.arePerCaller() {
		b.Settings.Credentials = b.Credentials.settings()
	}
	// The Service's owner would otherwise choose the names that have an entry's precedence.
	b.Settings.Yields = b.ofService && b.Settings.Prefix == ""
	return b.Settings
}

// with returns the service with its entry's credentials, in a form that can be compared.
func (s Service) with(c *Credentials) Service {
	if c != nil {
		plain := c.Settings
		plain.TLS = nil
		s.Options.Credentials, s.providerTLS = &plain, c.TLS
	}
	return s
}

// Secrets returns the settings that a running adapter can take over.
func (s Service) Secrets() hosting.Secrets {
	secrets := hosting.Secrets{Headers: s.Options.Headers, ListHeaders: s.Options.ListHeaders}
	if c := s.Options.Credentials; c != nil {
		secrets.ClientSecret, secrets.PrivateKey = c.ClientSecret, c.PrivateKey
	}
	return secrets
}

// DiffersInSecretsAlone reports whether next has other [Service.Secrets], and is the same in all else.
func (s Service) DiffersInSecretsAlone(next Service) bool {
	return !reflect.DeepEqual(s, next) && s.SameAs(next)
}

// SameAs reports whether one adapter can serve for both, which it can if only their secrets differ.
func (s Service) SameAs(next Service) bool {
	return reflect.DeepEqual(s.withoutSecrets(), next.withoutSecrets())
}

func (s Service) withoutSecrets() Service {
	namesOf := func(headers map[string]string) map[string]string {
		names := map[string]string{}
		for name := range headers {
			names[name] = ""
		}
		return names
	}
	s.Options.Headers, s.Options.ListHeaders = namesOf(s.Options.Headers), namesOf(s.Options.ListHeaders)
	if s.Options.Credentials != nil {
		plain := *s.Options.Credentials
		plain.ClientSecret, plain.PrivateKey = "", ""
		s.Options.Credentials = &plain
	}
	return s
}

// Cautions names the settings that are right for some services, and unsafe with others.
func (s *Settings) Cautions() (cautions []string) {
	for _, backend := range s.Backends {
		for name := range backend.Service.Options.Headers {
			if strings.EqualFold(name, "Authorization") && len(backend.Settings.CallerHeaders) > 0 && backend.Credentials == nil {
				cautions = append(cautions, fmt.Sprintf("backend %q sends a fixed Authorization beside caller_headers. If the service prefers that, "+
					"every call runs as its user; move it to list_headers, unless the service needs both", backend.Name))
			}
		}
	}
	return cautions
}
