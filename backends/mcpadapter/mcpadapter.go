// Package mcpadapter offers the tools, resources and prompts of an existing MCP
// server, of any revision, that has a URL or is started as a command.
package mcpadapter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/backends/internal/source"
	"github.com/mcpfront/mcpfront/backends/mcpadapter/internal/upstream"
	"github.com/mcpfront/mcpfront/internal/contract"
)

// Config says how to reach the server: by URL or by Command. The yaml tags are
// the keys of the config file.
type Config struct {
	// URL is the server's endpoint.
	URL string `yaml:"url"`
	// Transport is "http" for Streamable HTTP, or "sse" for the older HTTP+SSE.
	// Empty: try them in that order.
	Transport string `yaml:"transport"`

	// Command is a program that speaks MCP on its standard input and output, and
	// its arguments. No shell is involved. It is restarted whenever it ends.
	Command []string `yaml:"command"`
	// Env is the command's whole environment: it inherits nothing, not even PATH.
	Env map[string]string `yaml:"env"`
	// Dir is its working directory. Empty: that of this process.
	Dir string `yaml:"dir"`
}

// New returns an adapter for a server. It dials and starts nothing before it runs.
func New(name string, config Config, options adapter.Options) (*adapter.Adapter, error) {
	if err := config.validate(options); err != nil {
		return nil, fmt.Errorf("mcp: %w", err)
	}
	s := &server{name: name, options: options, dial: upstream.Config{
		URL: config.URL, Transport: config.Transport, Headers: options.Headers, TLS: options.TLS,
		Command: config.Command, Env: config.Env, Dir: config.Dir,
		MaxMessageBytes: cmp.Or(options.MaxMessageBytes, contract.MaxMessageBytes),
		Logger:          cmp.Or(options.Logger, slog.Default()).With("backend", name),
	}}
	adapted, err := adapter.New(name, options, source.Source{Watch: s.watch})
	if err != nil {
		return nil, err
	}
	s.backend = raw.Handle(*adapted.Backend()).Backend()
	s.dial.Updated = func(uri string) { s.backend.NotifyResource(context.Background(), uri) }
	return adapted, nil
}

func (c Config) validate(options adapter.Options) error {
	switch {
	case (c.URL == "") == (len(c.Command) == 0):
		return errors.New("set either url or command")
	case c.URL != "":
		return c.validateURL()
	case c.Command[0] == "":
		return errors.New("command starts with an empty name")
	case c.Transport != "", len(options.Headers) > 0, options.TLS != nil:
		return errors.New("transport, headers and tls go with url; give a command its secrets in env")
	}
	for name, value := range c.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			return fmt.Errorf("env: %q cannot be set: a name is not empty and has no = sign, and nothing has a NUL", name)
		}
	}
	return nil
}

func (c Config) validateURL() error {
	// The URL may hold a secret, so no message repeats it.
	switch endpoint, err := url.Parse(c.URL); {
	case err != nil, endpoint.Host == "", endpoint.Scheme != "http" && endpoint.Scheme != "https":
		return errors.New(`url must be an http or https URL, such as "https://example.com/mcp"`)
	case c.Transport != "" && c.Transport != "http" && c.Transport != "sse":
		return fmt.Errorf(`transport is "http" or "sse", not %q`, c.Transport)
	case len(c.Env) > 0, c.Dir != "":
		return errors.New("env and dir go with command, not with url")
	default:
		return nil
	}
}

// server is the adapted MCP server.
type server struct {
	name    string
	options adapter.Options
	dial    upstream.Config
	backend *raw.Backend
	// session is nil while the server is down.
	session atomic.Pointer[upstream.Session]
	// followed holds the resources whose changes the last session reported.
	followed []string
}

// watch lasts as long as one session.
func (s *server) watch(ctx context.Context, publish func(source.Offer)) error {
	session, err := upstream.Open(ctx, s.dial)
	if err != nil {
		return s.redact(err)
	}
	defer session.Close()
	s.session.Store(session)
	defer s.session.Store(nil)

	// What changed between sessions is unknown.
	session.Follow(ctx, s.followed...)
	for _, uri := range s.followed {
		s.dial.Updated(uri)
	}
	defer func() { s.followed = session.Followed() }()

	var last *source.Offer
	load := func(ctx context.Context) (source.Offer, error) {
		offer, err := s.load(ctx, session)
		if err != nil && last != nil && session.Survives(err) {
			return *last, nil
		}
		last = &offer
		return offer, err
	}
	return s.redact(source.Follow(ctx, s.options.Refresh, load, publish, func(waiting context.Context) error {
		session.Follow(ctx, s.published()...)
		return session.AwaitChange(waiting)
	}))
}

func (s *server) published() (uris []string) {
	manifest, _ := s.backend.Manifest()
	for _, resource := range manifest.GetResources() {
		uris = append(uris, resource.GetUri())
	}
	return uris
}

// redact removes the URL's query, which often holds a key, from an error that is logged or shown.
func (s *server) redact(err error) error {
	if _, query, _ := strings.Cut(s.dial.URL, "?"); err != nil && query != "" {
		return errors.New(strings.ReplaceAll(err.Error(), "?"+query, ""))
	}
	return err
}
