package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpfront/mcpfront/backends/grpcadapter"
	"github.com/mcpfront/mcpfront/backends/openapiadapter"
	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/certs"
	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/yamlfile"
	"github.com/mcpfront/mcpfront/internal/setting"
)

const envPrefix = "MCPFRONT_"

// Source is where settings come from, besides the environment.
type Source struct {
	// File may be empty.
	File string
	// Flags holds the text of flags by key. An empty one was not given.
	Flags map[string]string
	// GRPC and OpenAPI each add adapters.
	GRPC, OpenAPI []string
	// BaseURL is that of the one document in OpenAPI.
	BaseURL string
}

// Load reads the settings: flags over the environment over the file.
func (source Source) Load() (*Settings, error) {
	content, err := source.read()
	if err != nil {
		return nil, err
	}
	return source.parse(content, readValue)
}

func (source Source) read() ([]byte, error) {
	if source.File == "" {
		return nil, nil
	}
	content, err := os.ReadFile(source.File)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read the config file %s: %w", source.File, cause.Err)
	}
	return content, err
}

// parse gets the files of ${file:PATH} from read.
func (source Source) parse(content []byte, read func(path string) reading) (_ *Settings, err error) {
	s := defaults()
	s.file, s.content, s.files = source.File, content, files{}
	folder, err := filepath.Abs(filepath.Dir(s.file))
	if err != nil {
		return nil, err
	}
	if s.lines, err = yamlfile.Decode(content, s, s.files.lookup(folder, read)); err != nil {
		return nil, fmt.Errorf("%s: %w", s.file, err)
	}
	s.resolvePaths(folder)
	s.BackendsFrom.resolvePatterns(folder)
	if err := s.override(source.Flags); err != nil {
		return nil, err
	}
	s.ReadyTimeout = cmp.Or(s.ReadyTimeout, defaultReadyTimeout)
	for _, target := range source.GRPC {
		s.addService("grpc", Service{GRPC: &grpcadapter.Config{Target: target}})
	}
	if source.BaseURL != "" && len(source.OpenAPI) != 1 {
		return nil, errors.New("--base-url goes with exactly one --openapi")
	}
	for _, spec := range source.OpenAPI {
		s.addService("openapi", Service{OpenAPI: &openapiadapter.Config{Spec: spec, BaseURL: source.BaseURL}})
	}
	return s, s.check()
}

func (s *Settings) override(flags map[string]string) error {
	for _, key := range yamlfile.Keys[Settings]() {
		variable := envPrefix + strings.ToUpper(key)
		origin, text := "--"+strings.ReplaceAll(key, "_", "-"), flags[key]
		if text == "" {
			origin, text = variable, os.Getenv(variable)
		}
		if text == "" {
			continue
		}
		if err := yamlfile.Set(s, key, text); err != nil {
			return fmt.Errorf("%s: %w", origin, err)
		}
		// No line of the file is to blame for this key any longer.
		maps.DeleteFunc(s.lines, func(path string, _ int) bool { return path == key || strings.HasPrefix(path, key+"[") })
	}
	return nil
}

// resolvePaths makes the file's paths relative to its folder.
func (s *Settings) resolvePaths(folder string) {
	var paths []*string
	clients := []*certs.Client{s.BackendTLS, s.RedisTLS, s.RegisterTLS}
	for _, issuer := range s.Auth.issuers() {
		clients = append(clients, issuer.TLS)
	}
	for _, backend := range s.Backends {
		service := backend.Service
		clients = append(clients, service.TLS)
		if backend.Credentials != nil {
			clients = append(clients, backend.Credentials.TLS)
		}
		if file := service.file(); file != nil {
			paths = append(paths, file)
		}
		if service.MCP != nil && len(service.MCP.Command) > 0 {
			service.MCP.Dir = cmp.Or(service.MCP.Dir, folder)
			paths = append(paths, &service.MCP.Dir)
		}
	}
	for _, client := range clients {
		if client != nil {
			paths = append(paths, &client.Cert, &client.Key, &client.CA)
		}
	}
	for _, server := range []*certs.Server{s.TLS, s.RegistryTLS, s.BackendListenTLS} {
		if server != nil {
			paths = append(paths, &server.Cert, &server.Key, &server.ClientCA)
		}
	}
	for _, path := range paths {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(folder, *path)
		}
	}
}

func (s *Settings) check() error {
	addresses := map[string]string{"listen": s.Listen}
	for key, address := range map[string]string{"registry_listen": s.RegistryListen, "admin_listen": s.AdminListen} {
		if address != Off {
			addresses[key] = address
		}
	}
	for i, address := range s.Register {
		addresses[fmt.Sprintf("register[%d]", i)] = address
	}
	for _, key := range slices.Sorted(maps.Keys(addresses)) {
		example := cmp.Or(map[string]string{"listen": defaults().Listen, "admin_listen": defaults().AdminListen}[key], defaults().RegistryListen)
		if _, _, err := splitAddress(addresses[key], example); err != nil {
			return s.errorAt(key, err)
		}
	}
	if _, _, err := s.BackendAddress(); err != nil {
		return s.errorAt("backend_listen", err)
	}
	for i, policy := range s.Core.Policies {
		// The frontend would take it for a policy without a rule.
		if path := fmt.Sprintf("policies[%d].require", i); policy.Require == "" && s.lines[path] > 0 {
			return s.errorAt(path, errors.New("the expression is empty"))
		}
	}
	if err := s.checkBackendsFrom(); err != nil {
		return err
	}
	return s.checkBackends()
}

func (s *Settings) checkBackends() error {
	for i := range s.Backends {
		backend := &s.Backends[i]
		backend.ofService = s.BackendsFrom.Kubernetes.mayHave(backend.Name) && !backend.Service.hasAddress()
		if err := backend.check(s.Backends[:i]); err != nil {
			return s.errorAt(backendPath(i), err)
		}
		if err := backend.Credentials.complete(); err != nil {
			return s.errorAt(backendPath(i)+".credentials", err)
		}
	}
	return nil
}

func splitAddress(address, example string) (host string, port int, err error) {
	host, digits, err := net.SplitHostPort(address)
	number, portErr := strconv.ParseUint(digits, 10, 16)
	if err != nil || portErr != nil {
		return "", 0, fmt.Errorf("%q is not HOST:PORT, such as %s", address, example)
	}
	return host, int(number), nil
}

// BackendAddress returns the host and the first port of backend_listen. Port 0 is any.
func (s *Settings) BackendAddress() (host string, port int, err error) {
	if host := strings.Trim(s.BackendListen, "[]"); host != "" && !strings.Contains(host, ":") || net.ParseIP(host) != nil {
		return host, 0, nil
	}
	return splitAddress(s.BackendListen, "0.0.0.0:9100")
}

// FileIsEmpty reports whether there is a file, and it sets nothing.
func (s *Settings) FileIsEmpty() bool { return s.file != "" && s.lines == nil }

// errorAt blames the value at a path such as "backends[0]".
func (s *Settings) errorAt(path string, err error) error {
	if line, ok := s.lines[path]; ok {
		return fmt.Errorf("%s: line %d: %s: %w", s.file, line, path, err)
	}
	return fmt.Errorf("%s: %w", path, err)
}

// Locate adds the file and line to each of a frontend's errors that blames a setting.
func (s *Settings) Locate(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var located []error
		for _, each := range joined.Unwrap() {
			located = append(located, s.Locate(each))
		}
		return errors.Join(located...)
	}
	if mistake, ok := errors.AsType[*setting.Error](err); ok {
		if renamed := s.Auth.asWritten(mistake); renamed != mistake {
			mistake, err = renamed, renamed
		}
		if line, ok := s.lineOf(mistake); ok {
			return fmt.Errorf("%s: line %d: %w", s.file, line, err)
		}
	}
	return err
}

// lineOf finds the line of a setting, or else that of the nearest one around it.
func (s *Settings) lineOf(mistake *setting.Error) (int, bool) {
	path := mistake.Key + "." + mistake.Name
	if i := slices.IndexFunc(s.Backends, func(b Backend) bool { return b.Name == mistake.Name }); mistake.Key == "backends" && i >= 0 {
		path = backendPath(i) + "." + mistake.Inner
	}
	for ; path != ""; path = path[:max(strings.LastIndexAny(path, ".["), 0)] {
		if line, ok := s.lines[path]; ok {
			return line, true
		}
	}
	return 0, false
}
