package config

import (
	"errors"
	"slices"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/yamlfile"
)

// adaptKeys are the top-level keys that "mcpfront adapt" reads.
var adaptKeys = []string{
	"backends", "backends_from", "register", "register_token", "register_tls", "backend_listen", "backend_listen_tls", "advertise_host",
	"log_level", "log_format", "drain", "max_message_bytes", "ready_timeout", "max_bytes_in_flight", "max_calls_per_backend",
}

var errFrontendsOnly = errors.New("it counts only in the frontends' config, and adapt ignores it")

// IsForAdapt reports whether the settings have what "mcpfront adapt" needs: adapters or a source of them, and where to register it.
func (s *Settings) IsForAdapt() bool {
	return len(s.Register) > 0 && (slices.ContainsFunc(s.Backends, Backend.IsAdapter) || s.BackendsFrom.IsSet())
}

// IsAdapter reports whether the entry has grpc, openapi or mcp, with an address of its own.
func (b Backend) IsAdapter() bool { return b.Service.kinds() > 0 && !b.ofService }

// IgnoredByAdapt returns a warning for each key of the file that has no effect in "mcpfront adapt", in the file's order.
func (s *Settings) IgnoredByAdapt() (warnings []string) {
	paths := slices.DeleteFunc(yamlfile.Keys[Settings](), func(key string) bool { return slices.Contains(adaptKeys, key) })
	for i, backend := range s.Backends {
		if entry := backendPath(i); !backend.IsAdapter() && !backend.ofService {
			paths = append(paths, entry)
		} else {
			paths = append(paths, entry+".prefix", entry+".forward_headers", entry+".timeout")
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return s.lines[path] == 0 })
	slices.SortStableFunc(paths, func(a, b string) int { return s.lines[a] - s.lines[b] })
	for _, path := range paths {
		warnings = append(warnings, s.errorAt(path, errFrontendsOnly).Error())
	}
	return warnings
}

// NeedsCaller reports whether the entry has keys by which a frontend tells the service who is calling.
func (b Backend) NeedsCaller() bool {
	return len(b.Settings.CallerHeaders) > 0 || len(b.Settings.ForwardClaims) > 0 || b.Credentials.arePerCaller()
}
