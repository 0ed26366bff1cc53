package call

import (
	"cmp"
	"slices"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// IsLegacy decides the era of a message: whether it is of a revision that opens
// with initialize, rather than of 2026-07-28 or later. For a batch, or a request
// without a body, the transport and the headers decide alone.
func (c *Call) IsLegacy() bool {
	meta, header := &c.Params.Meta, wire.First(c.Header, wire.VersionHeader)
	switch {
	case c.Endpoint.SSE:
		return true
	case meta.Version != "" || len(meta.Capabilities) > 0 || c.Method == wire.Discover:
		return false
	default:
		// The revision of initialize is negotiated from its body, whatever the header says.
		return header == "" || c.Method == wire.Initialize || slices.Contains(wire.LegacyVersions, header)
	}
}

// ModernTerms makes the checks that 2026-07-28 asks of every request, in the order
// that decides which error a request with several faults gets. spoken lists the
// server's revisions.
func (c *Call) ModernTerms(spoken []string) (terms Terms, refusal *wire.Error) {
	meta, versionHeader := &c.Params.Meta, wire.First(c.Header, wire.VersionHeader)
	if c.Method == wire.Discover && versionHeader == "" && (c.OverHTTP() || meta.Version == "") {
		// This is how a client learns the version.
		return Terms{Version: wire.Version}, nil
	}
	if refusal = c.checkVersion(versionHeader, spoken); refusal != nil {
		return terms, refusal
	}
	terms.Version = wire.Version
	if meta.Capabilities.Kind() != '{' {
		return terms, cmp.Or(c.BadParams, wire.Malformed(`params._meta needs the object "io.modelcontextprotocol/clientCapabilities"`))
	}
	if refusal = c.checkMirrored(wire.MethodHeader, c.Method); refusal != nil {
		return terms, refusal
	}
	if target, _ := c.Target(); target != "" {
		if refusal = c.checkMirrored(wire.NameHeader, target); refusal != nil {
			return terms, refusal
		}
	}
	terms.LogLevel, refusal = wire.ParseLogLevel(meta.LogLevel)
	return terms, refusal
}

func (c *Call) checkVersion(versionHeader string, spoken []string) *wire.Error {
	version := c.Params.Meta.Version
	if version == "" {
		switch {
		case c.Method == wire.Initialize && versionHeader != wire.Version:
			return wire.UnsupportedVersion(c.Params.ProtocolVersion, spoken)
		case versionHeader != "" && versionHeader != wire.Version:
			return wire.UnsupportedVersion(versionHeader, spoken)
		}
		return cmp.Or(c.BadParams, wire.Malformed(`params._meta needs "io.modelcontextprotocol/protocolVersion": %q`, wire.Version))
	}
	if refusal := c.checkMirrored(wire.VersionHeader, version); refusal != nil || version == wire.Version {
		return refusal
	}
	return wire.UnsupportedVersion(version, spoken)
}

func (c *Call) checkMirrored(name, want string) *wire.Error {
	if !c.OverHTTP() {
		return nil
	}
	return wire.CheckMirrored(c.Header, name, want)
}
