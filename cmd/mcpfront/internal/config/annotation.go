package config

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/yamlfile"
	"github.com/mcpfront/mcpfront/internal/contract"
)

// The limits on an annotation, whose author is not the operator.
const (
	maxAnnotationBytes = 64 << 10
	shortestRefresh    = time.Second
	longestTimeout     = time.Hour
	// maxHintPatterns bounds those with a "*", since each that matches a tool is compared with each other.
	maxHintPatterns = 32
)

// Annotation is what a Kubernetes Service may say of itself. It has no key for a command, an address, a header, a credential or a file.
type Annotation struct {
	GRPC *struct {
		Port string `yaml:"port"`
	} `yaml:"grpc"`
	OpenAPI *struct {
		Port     string `yaml:"port"`
		Path     string `yaml:"path"`
		BasePath string `yaml:"base_path"`
	} `yaml:"openapi"`
	MCP *struct {
		Port      string `yaml:"port"`
		Path      string `yaml:"path"`
		Transport string `yaml:"transport"`
		Sessions  string `yaml:"sessions"`
	} `yaml:"mcp"`

	// Prefix is nil for the Service's name and "_".
	Prefix       *string           `yaml:"prefix"`
	Include      []string          `yaml:"include"`
	Exclude      []string          `yaml:"exclude"`
	ReadOnly     bool              `yaml:"read_only"`
	Rename       map[string]string `yaml:"rename"`
	Descriptions map[string]string `yaml:"descriptions"`
	Hints        map[string]string `yaml:"hints"`
	Scopes       []string          `yaml:"scopes"`
	Tasks        []string          `yaml:"tasks"`
	Timeout      time.Duration     `yaml:"timeout"`
	Refresh      time.Duration     `yaml:"refresh"`
}

// ParseAnnotation checks all that does not depend on the Service or on the operator's entry.
func ParseAnnotation(text string) (*Annotation, error) {
	if len(text) > maxAnnotationBytes {
		return nil, fmt.Errorf("it has over %d KiB", maxAnnotationBytes>>10)
	}
	a := &Annotation{}
	lines, err := yamlfile.DecodeUntrusted([]byte(text), a)
	if err != nil && strings.Contains(err.Error(), "unknown key") {
		return nil, fmt.Errorf("%w (addresses, commands, headers, credentials and files are for the operator's config alone)", err)
	} else if err != nil {
		return nil, err
	}
	if key, err := a.check(); err != nil && key != "" {
		return nil, fmt.Errorf("line %d: %s: %w", lines[key], key, err)
	} else if err != nil {
		return nil, err
	}
	return a, nil
}

// check also returns the key that is to blame, if one is.
func (a *Annotation) check() (key string, _ error) {
	switch kinds := len(a.kinds()); {
	case kinds != 1:
		return "", errors.New("it needs exactly one of grpc, openapi and mcp, such as openapi: {port: 8080, path: /openapi.json}")
	case a.Timeout < 0 || a.Timeout > longestTimeout:
		return "timeout", fmt.Errorf("it must be between 0s and %s; longer work belongs under tasks", longestTimeout)
	case a.Refresh != 0 && a.Refresh < shortestRefresh:
		return "refresh", fmt.Errorf("it must be at least %s", shortestRefresh)
	case len(slices.DeleteFunc(slices.Collect(maps.Keys(a.Hints)), func(key string) bool { return !strings.Contains(key, "*") })) > maxHintPatterns:
		return "hints", fmt.Errorf(`it has over %d patterns with "*"`, maxHintPatterns)
	case a.OpenAPI != nil && !isPath(a.OpenAPI.Path):
		return "openapi.path", errNoPath
	case a.OpenAPI != nil && !isPath(a.OpenAPI.BasePath):
		return "openapi.base_path", errNoPath
	case a.MCP != nil && !isPath(a.MCP.Path):
		return "mcp.path", errNoPath
	}
	if a.Prefix != nil && *a.Prefix != "" {
		if err := contract.CheckName(*a.Prefix, contract.MaxBackendName); err != nil {
			return "prefix", err
		}
	}
	return "scopes", contract.CheckScopes(a.Scopes)
}

var errNoPath = errors.New(`it must be a path that starts with one "/": requests go only to the Service's own address`)

// isPath also holds for the empty text, which is a key's default.
func isPath(text string) bool {
	_, err := url.ParseRequestURI(text)
	return text == "" || err == nil && strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "//")
}

func (a *Annotation) kinds() (kinds []string) {
	for kind, set := range map[string]bool{"grpc": a.GRPC != nil, "openapi": a.OpenAPI != nil, "mcp": a.MCP != nil} {
		if set {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// Port is the name or the number of one of the Service's ports, or empty.
func (a *Annotation) Port() string {
	switch {
	case a.GRPC != nil:
		return a.GRPC.Port
	case a.OpenAPI != nil:
		return a.OpenAPI.Port
	}
	return a.MCP.Port
}
