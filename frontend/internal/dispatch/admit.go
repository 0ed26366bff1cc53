package dispatch

import (
	"cmp"

	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// admit makes the checks that the revision asks of every request, in the order
// that decides which error a request with several faults gets.
func (d *Dispatcher) admit(r *request.Request) *wire.Error {
	meta, header := &r.Params.Meta, r.Header()
	versionHeader := wire.First(header, wire.VersionHeader)
	if r.Method == wire.Discover && versionHeader == "" && (r.HTTP != nil || meta.Version == "") {
		// This is how a client learns the version.
		r.Version = wire.Version
		return nil
	}
	if err := d.checkVersion(r, versionHeader); err != nil {
		return err
	}
	r.Version, r.Capabilities = wire.Version, meta.Capabilities
	if meta.Capabilities.Kind() != '{' {
		return cmp.Or(r.BadParams, wire.Malformed(`params._meta needs the object "io.modelcontextprotocol/clientCapabilities"`))
	}
	if r.HTTP != nil {
		if err := wire.CheckMirrored(header, wire.MethodHeader, r.Method); err != nil {
			return err
		}
		if target, named := r.Target(); named && target != "" {
			if err := wire.CheckMirrored(header, wire.NameHeader, target); err != nil {
				return err
			}
		}
	}
	var err *wire.Error
	r.LogLevel, err = wire.ParseLogLevel(meta.LogLevel)
	return err
}

func (d *Dispatcher) checkVersion(r *request.Request, versionHeader string) *wire.Error {
	version := r.Params.Meta.Version
	if version == "" {
		switch {
		case r.Method == wire.Initialize && versionHeader != wire.Version:
			return wire.UnsupportedVersion(r.Params.ProtocolVersion, d.Versions)
		case versionHeader != "" && versionHeader != wire.Version:
			return wire.UnsupportedVersion(versionHeader, d.Versions)
		}
		return cmp.Or(r.BadParams, wire.Malformed(`params._meta needs "io.modelcontextprotocol/protocolVersion": %q`, wire.Version))
	}
	if r.HTTP != nil {
		if err := wire.CheckMirrored(r.HTTP.Header, wire.VersionHeader, version); err != nil {
			return err
		}
	}
	if version != wire.Version {
		return wire.UnsupportedVersion(version, d.Versions)
	}
	return nil
}
