package adapter

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/mcpfront/mcpfront/backends/internal/source"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/oauth"
)

// Options are the settings that every adapter has. The zero value publishes all
// that the service offers. The yaml tags are the keys of the config file.
//
// An option may name a tool by its published name, or as the service does, such
// as "routeguide.RouteGuide/GetFeature" or "GET /pets/{id}". A pattern that starts
// with "tag:" matches the tags of an OpenAPI document.
type Options struct {
	// Include, if set, publishes only the tools, prompts and resources that match
	// one of its patterns, in which "*" stands for any text. Exclude beats it.
	Include []string `yaml:"include"`
	Exclude []string `yaml:"exclude"`
	// ReadOnly publishes only the tools that the service, or Hints, declares free of side effects.
	ReadOnly bool `yaml:"read_only"`
	// Hints says what the tools that match a pattern do, in place of what the service
	// declares: "read_only", "idempotent", "writes" or "destructive".
	Hints map[string]string `yaml:"hints"`
	// AllowSlashes has patterns of a REST API's tools whose path is sent even if its
	// values make it fit another operation. It is safe if the API does not decode "%2F" before it routes.
	AllowSlashes []string `yaml:"allow_slashes"`
	// Tasks has patterns of the tools whose calls are tasks, for operations that take longer than a client waits.
	Tasks []string `yaml:"tasks"`
	// Rename gives tools other names, and Descriptions other descriptions.
	Rename       map[string]string `yaml:"rename"`
	Descriptions map[string]string `yaml:"descriptions"`
	// Headers go with every request to the service, in place of forwarded ones of the same name.
	Headers map[string]string `yaml:"headers"`
	// ListHeaders go only with the requests that have no caller: for a handshake, the lists and documents. They beat Headers.
	ListHeaders map[string]string `yaml:"list_headers"`
	// URIPrefixes are the starts of URIs that an MCP server can read but does not list, such as "report://".
	URIPrefixes []string `yaml:"uri_prefixes"`
	// Refresh is how often the service is asked again what it offers. Default: 30 s.
	Refresh time.Duration `yaml:"refresh"`

	// Prefix is the prefix that the frontend has for this backend. The adapter does not add it, but
	// cuts a tool's name so that the two fit in 64 characters. The tool still answers to the uncut name.
	Prefix string `yaml:"-"`
	// Credentials with the grant "client_credentials" get the token for calls and lists. With another grant
	// only a frontend can get a call's token: the adapter then refuses a call that comes without one.
	Credentials *Credentials `yaml:"-"`
	// CallerHeaders are the names of the caller headers that the frontend has for this backend. The adapter
	// refuses a call that comes without one of them, and offers none as an argument.
	CallerHeaders []string `yaml:"-"`
	// TLS secures the connection. Nil: plaintext for gRPC, and the system's
	// certificate authorities for an https URL.
	TLS *tls.Config `yaml:"-"`
	// MaxMessageBytes bounds an answer of the service. Default: 16 MiB.
	MaxMessageBytes int `yaml:"-"`
	// Logger defaults to [slog.Default].
	Logger *slog.Logger `yaml:"-"`
}

// Credentials say how to get the tokens that a service is called with. It is the same type as frontend.Credentials.
type Credentials = oauth.Config

func (o Options) choices() source.Choices {
	return source.Choices{
		Include: o.Include, Exclude: o.Exclude, ReadOnly: o.ReadOnly,
		Rename: o.Rename, Descriptions: o.Descriptions, Hints: o.Hints, AllowSlashes: o.AllowSlashes, Tasks: o.Tasks, Prefix: o.Prefix,
	}
}

func (o Options) validate() error {
	if o.Refresh < 0 {
		return errors.New("refresh cannot be negative")
	}
	if o.MaxMessageBytes < 0 {
		return errors.New("max_message_bytes cannot be negative")
	}
	if o.Include != nil && len(o.Include) == 0 {
		return errors.New("include is empty; leave it out to publish everything")
	}
	if err := source.CheckHints(o.Hints); err != nil {
		return fmt.Errorf("hints: %w", err)
	}
	for _, prefix := range o.URIPrefixes {
		if err := contract.CheckURI(prefix); err != nil {
			return fmt.Errorf("uri_prefixes: %q: %w", prefix, err)
		}
	}
	owners := map[string]string{}
	for _, old := range slices.Sorted(maps.Keys(o.Rename)) {
		name := o.Rename[old]
		if err := contract.CheckName(name, contract.MaxName); err != nil {
			return fmt.Errorf("rename: %q: %w", name, err)
		}
		if owner, taken := owners[name]; taken {
			return fmt.Errorf("rename: both %q and %q would be called %q", owner, old, name)
		}
		owners[name] = old
	}
	return cmp.Or(checkHeaders("headers", o.Headers), checkHeaders("list_headers", o.ListHeaders))
}

func checkHeaders(key string, headers map[string]string) error {
	for name, value := range headers {
		if !httpguts.ValidHeaderFieldName(name) {
			return fmt.Errorf("%s: %q is not a header's name", key, name)
		}
		// The value may be a secret.
		if !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("%s: the value of %s has a line break or another control character", key, name)
		}
	}
	return nil
}
