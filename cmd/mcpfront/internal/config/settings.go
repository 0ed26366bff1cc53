// Package config merges flags, the environment and the config file into the
// settings of a process, and follows the file.
package config

import (
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/certs"
	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/yamlfile"
	"github.com/mcpfront/mcpfront/frontend"
)

// Off is the address of a port that is not opened.
const Off = "off"

const defaultReadyTimeout = time.Minute

// Settings are the keys of the config file.
type Settings struct {
	Core           frontend.Config `yaml:",inline"`
	Listen         string          `yaml:"listen"`
	RegistryListen string          `yaml:"registry_listen"`
	AdminListen    string          `yaml:"admin_listen"`
	LegacyClients  bool            `yaml:"legacy_clients"`
	ReuseStreams   bool            `yaml:"reuse_streams"`
	Auth           Auth            `yaml:"auth"`
	Backends       []Backend       `yaml:"backends"`
	BackendsFrom   BackendsFrom    `yaml:"backends_from"`
	ReadyTimeout   time.Duration   `yaml:"ready_timeout"`

	TLS         *certs.Server `yaml:"tls"`
	RegistryTLS *certs.Server `yaml:"registry_tls"`
	BackendTLS  *certs.Client `yaml:"backend_tls"`
	RedisTLS    *certs.Client `yaml:"redis_tls"`

	Audit     bool      `yaml:"audit"`
	LogLevel  LogLevel  `yaml:"log_level"`
	LogFormat LogFormat `yaml:"log_format"`

	// These are for a process that runs only backends.
	Register         []string      `yaml:"register"`
	RegisterToken    string        `yaml:"register_token"`
	RegisterTLS      *certs.Client `yaml:"register_tls"`
	BackendListen    string        `yaml:"backend_listen"`
	BackendListenTLS *certs.Server `yaml:"backend_listen_tls"`
	AdvertiseHost    string        `yaml:"advertise_host"`

	file    string
	content []byte
	lines   yamlfile.Lines
	files   files
	// rotated says that these settings differ from the ones before only in the contents of files.
	rotated bool
}

func defaults() *Settings {
	return &Settings{
		Listen: "127.0.0.1:9000", RegistryListen: "127.0.0.1:9001", AdminListen: "127.0.0.1:9002",
		BackendListen: "127.0.0.1", LegacyClients: true, ReuseStreams: true, Audit: true, LogFormat: "text",
	}
}

// LogLevel is the least level that is logged.
type LogLevel slog.Level

// UnmarshalText takes a level's name.
func (l *LogLevel) UnmarshalText(text []byte) error {
	if (*slog.Level)(l).UnmarshalText(text) != nil {
		return errors.New("expected debug, info, warn or error")
	}
	return nil
}

// LogFormat is "text" or "json".
type LogFormat string

// UnmarshalText takes a format's name.
func (f *LogFormat) UnmarshalText(text []byte) error {
	if *f = LogFormat(strings.ToLower(string(text))); *f != "text" && *f != "json" {
		return errors.New("expected text or json")
	}
	return nil
}

// Reloadable is [Settings.Frontend] for a reload. Of the certificates, it reads only the issuers'.
func (s *Settings) Reloadable() (config frontend.Config, err error) {
	config = s.Core
	if config.Auth, err = s.auth(); err != nil {
		return config, err
	}
	config.NoLegacyClients, config.NoStreamReuse = !s.LegacyClients, !s.ReuseStreams
	config.RegistryTokens = keepEmpty(s, "registry_tokens", config.RegistryTokens)
	config.Backends = s.BackendSettings()
	return config, nil
}

// BackendSettings returns what a frontend needs of each entry of "backends".
func (s *Settings) BackendSettings() map[string]frontend.BackendSettings {
	settings := map[string]frontend.BackendSettings{}
	for _, backend := range s.Backends {
		settings[backend.Name] = backend.frontendSettings()
	}
	return settings
}

// Frontend reads the certificates, and returns a frontend's settings.
func (s *Settings) Frontend() (frontend.Config, error) {
	config, err := s.Reloadable()
	if err != nil {
		return config, err
	}
	var errs [4]error
	config.TLS, errs[0] = s.TLS.Config()
	config.RegistryTLS, errs[1] = s.RegistryTLS.Config()
	config.BackendTLS, errs[2] = s.BackendTLS.Config()
	config.RedisTLS, errs[3] = s.RedisTLS.Config(hostOf(s.Core.Redis))
	for i, key := range []string{"tls", "registry_tls", "backend_tls", "redis_tls"} {
		if errs[i] != nil {
			return config, s.errorAt(key, errs[i])
		}
	}
	return config, nil
}

// BackendCertificates reads the certificates of a process that runs only backends.
func (s *Settings) BackendCertificates() (listen, register *tls.Config, err error) {
	if listen, err = s.BackendListenTLS.Config(); err != nil {
		return nil, nil, s.errorAt("backend_listen_tls", err)
	}
	var hosts []string
	for _, address := range s.Register {
		hosts = append(hosts, hostOf(address))
	}
	if register, err = s.RegisterTLS.Config(hosts...); err != nil {
		return nil, nil, s.errorAt("register_tls", err)
	}
	return listen, register, nil
}

// hostOf returns the host of a URL or of a "host:port".
func hostOf(address string) string {
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
		return parsed.Hostname()
	}
	host, _, _ := net.SplitHostPort(address)
	return host
}

// reloadable are the keys that take effect in a running process.
var reloadable = []string{"auth", "registry_tokens", "search", "views", "rate_limits", "policies", "backends", "backends_from", "log_level", "register_token"}

// needRestart names the keys that differ in next, and that only a start reads.
func (s *Settings) needRestart(next *Settings) []string {
	var keys []string
	for key, field := range yamlfile.Fields(reflect.TypeFor[Settings]()) {
		value := func(of *Settings) any { return reflect.ValueOf(of).Elem().FieldByIndex(field.Index).Interface() }
		if !slices.Contains(reloadable, key) && !reflect.DeepEqual(value(s), value(next)) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}
