package adapter

import (
	"crypto/tls"
	"log/slog"
	"time"
)

// Options are the settings that every adapter has. The zero value publishes all
// that the service offers. The yaml tags are the keys of the config file.
//
// An option may name a tool by its published name, or as the service does, such
// as "routeguide.RouteGuide/GetFeature" or "GET /pets/{id}".
type Options struct {
	// Include, if set, publishes only the tools, prompts and resources that match
	// one of its patterns, in which "*" stands for any text. Exclude beats it.
	Include []string `yaml:"include"`
	Exclude []string `yaml:"exclude"`
	// ReadOnly publishes only the tools that the service declares free of side effects.
	ReadOnly bool `yaml:"read_only"`
	// Rename gives tools other names, and Descriptions other descriptions.
	Rename       map[string]string `yaml:"rename"`
	Descriptions map[string]string `yaml:"descriptions"`
	// Headers go with every request to the service, in place of forwarded ones of the same name.
	Headers map[string]string `yaml:"headers"`
	// Refresh is how often the service is asked again what it offers. Default: 30 s.
	Refresh time.Duration `yaml:"refresh"`

	// TLS secures the connection. Nil: plaintext for gRPC, and the system's
	// certificate authorities for an https URL.
	TLS *tls.Config `yaml:"-"`
	// MaxMessageBytes bounds an answer of the service. Default: 16 MiB.
	MaxMessageBytes int `yaml:"-"`
	// Logger defaults to [slog.Default].
	Logger *slog.Logger `yaml:"-"`
}
