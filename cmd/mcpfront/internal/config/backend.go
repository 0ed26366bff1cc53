package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/grpcadapter"
	"github.com/mcpfront/mcpfront/backends/mcpadapter"
	"github.com/mcpfront/mcpfront/backends/openapiadapter"
	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/certs"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/hosting"
)

// Backend is an entry of "backends": an adapter, or the settings for a backend
// that registers itself.
type Backend struct {
	Name     string                   `yaml:"name"`
	Settings frontend.BackendSettings `yaml:",inline"`
	Service  Service                  `yaml:",inline"`
	// Credentials concern both the frontend and the adapter.
	Credentials *Credentials `yaml:"credentials"`
	// flag is the one that added the entry, if the file did not.
	flag string
	// ofService says that the entry adds to what a Kubernetes Service says of itself.
	ofService bool
}

// Service is what an adapter stands in for. When it changes, the adapter is replaced.
type Service struct {
	GRPC    *grpcadapter.Config    `yaml:"grpc"`
	OpenAPI *openapiadapter.Config `yaml:"openapi"`
	MCP     *mcpadapter.Config     `yaml:"mcp"`
	Options adapter.Options        `yaml:",inline"`
	TLS     *certs.Client          `yaml:"tls"`
	// providerTLS stands in for the TLS of Options.Credentials, which cannot be compared.
	providerTLS *certs.Client
	// Tenancy is set for a Kubernetes Service.
	Tenancy hosting.Tenancy `yaml:"-"`
}

// hasAddress reports whether the settings say where the service is. A document may say that by itself.
func (s Service) hasAddress() bool {
	return s.GRPC != nil && s.GRPC.Target != "" || s.OpenAPI != nil || s.MCP != nil && (s.MCP.URL != "" || len(s.MCP.Command) > 0)
}

func (s Service) kinds() (n int) {
	for _, set := range []bool{s.GRPC != nil, s.OpenAPI != nil, s.MCP != nil} {
		if set {
			n++
		}
	}
	return n
}

// Adapter is an adapter that has not started, with the entry that made it.
type Adapter struct {
	*adapter.Adapter
	Name    string
	Service Service
	// Rotated says that the config file is unchanged, and that a file which it refers to has changed.
	Rotated bool
	// Brought says that it comes from backends_from, so that no fault of its own may end the process.
	Brought bool
	// Home is set for a Kubernetes Service. When it changes, the old address may be another's, and must get no more calls.
	Home string
	// Created is a Kubernetes Service's time of creation. At a start, the older of two registers first.
	Created time.Time
	// Tell is given what the adapter's owner is to learn. It is nil unless that is a Kubernetes Service.
	Tell func(context.Context, Finding)
	// Again makes another adapter with the same settings, since each runs only once.
	Again func() (*adapter.Adapter, error)
}

// Finding is news of an adapter. It replaces the last one on its topic.
type Finding struct {
	Topic Topic
	// Text is empty if there is nothing to say any longer.
	Text string
}

// Topic is what a [Finding] is about. It is the reason of a Kubernetes Event.
type Topic string

// The topics. All but Published are mistakes.
const (
	Published      Topic = "Published"
	InvalidService Topic = "InvalidService"
	Unreadable     Topic = "Unreadable"
	UnusedOption   Topic = "UnusedOption"
	NotPublished   Topic = "NotPublished"
)

// Adapters makes the adapters. It dials nothing.
func (s *Settings) Adapters() ([]Adapter, error) {
	var adapters []Adapter
	for i, backend := range s.Backends {
		if !backend.IsAdapter() {
			continue
		}
		made, err := s.adapterOf(backend)
		if err != nil {
			return nil, s.errorAt(cmp.Or(backend.flag, backendPath(i)), err)
		}
		adapters = append(adapters, made)
	}
	return adapters, nil
}

func (s *Settings) adapterOf(backend Backend) (made Adapter, err error) {
	backend.Service.Options.Prefix = backend.Settings.Prefix
	backend.Service.Options.CallerHeaders = slices.Sorted(maps.Keys(backend.Settings.CallerHeaders))
	limit := s.Core.Limits.MaxMessageBytes
	made = Adapter{Name: backend.Name, Service: backend.Service.with(backend.Credentials), Rotated: s.rotated}
	made.Again = func() (*adapter.Adapter, error) {
		return backend.Service.adapter(backend.Name, backend.Credentials, limit)
	}
	made.Adapter, err = made.Again()
	return made, err
}

func (s Service) adapter(name string, credentials *Credentials, maxMessageBytes int) (_ *adapter.Adapter, err error) {
	// Unlike a service that is down, a missing file is a mistake.
	if file := s.file(); file != nil && *file != "" {
		if info, err := os.Stat(*file); err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", *file, errors.Unwrap(err))
		} else if info.IsDir() {
			return nil, fmt.Errorf("%s is a folder", *file)
		}
	}
	if s.TLS != nil && s.isPlainHTTP() {
		return nil, errors.New("tls has no effect on an http:// URL; write https://")
	}
	options := s.Options
	options.MaxMessageBytes, options.Logger, options.Credentials = maxMessageBytes, slog.Default(), credentials.settings()
	if options.TLS, err = s.TLS.Config(s.hosts()...); err != nil {
		return nil, fmt.Errorf("tls: %w", err)
	}
	switch {
	case s.GRPC != nil:
		return grpcadapter.New(name, *s.GRPC, options)
	case s.OpenAPI != nil:
		return openapiadapter.New(name, *s.OpenAPI, options)
	}
	return mcpadapter.New(name, *s.MCP, options)
}

// file is the setting that names the service's description on disk, if there is one.
func (s Service) file() *string {
	switch {
	case s.GRPC != nil:
		return &s.GRPC.DescriptorSet
	case s.OpenAPI != nil && !strings.Contains(s.OpenAPI.Spec, "://"):
		return &s.OpenAPI.Spec
	}
	return nil
}

func (s Service) isPlainHTTP() bool {
	if s.OpenAPI != nil {
		return strings.HasPrefix(s.OpenAPI.BaseURL, "http://") && !strings.HasPrefix(s.OpenAPI.Spec, "https://")
	}
	return s.MCP != nil && strings.HasPrefix(s.MCP.URL, "http://")
}

func (s Service) hosts() []string {
	switch {
	case s.GRPC != nil:
		return []string{hostOf(s.GRPC.Target[strings.LastIndex(s.GRPC.Target, "/")+1:])}
	case s.OpenAPI != nil:
		return []string{hostOf(s.OpenAPI.Spec), hostOf(s.OpenAPI.BaseURL)}
	}
	return []string{hostOf(s.MCP.URL)}
}

func backendPath(i int) string { return fmt.Sprintf("backends[%d]", i) }

// check looks at an entry that comes after earlier ones.
func (b Backend) check(earlier []Backend) error {
	if b.Name == "" {
		return errors.New("name is missing")
	}
	if err := contract.CheckName(b.Name, contract.MaxBackendName); err != nil {
		return fmt.Errorf("name: %w", err)
	}
	switch kinds := b.Service.kinds(); {
	case slices.ContainsFunc(earlier, func(other Backend) bool { return other.Name == b.Name }):
		return fmt.Errorf("the name %q is used twice", b.Name)
	case kinds > 1:
		return errors.New("an entry takes only one of grpc, openapi and mcp")
	case kinds == 0 && !b.ofService && !reflect.ValueOf(b.Service).IsZero():
		return errors.New("without grpc, openapi or mcp, an entry takes only prefix, forward_headers, timeout, caller_headers, forward_claims and credentials")
	}
	return nil
}

// addService adds an adapter under the first free name of: kind, kind-2, kind-3 and so on.
func (s *Settings) addService(kind string, service Service) {
	name := kind
	for n := 2; slices.ContainsFunc(s.Backends, func(b Backend) bool { return b.Name == name }); n++ {
		name = fmt.Sprintf("%s-%d", kind, n)
	}
	s.Backends = append(s.Backends, Backend{Name: name, Service: service, flag: "--" + kind})
}
