package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"slices"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/grpcadapter"
	"github.com/mcpfront/mcpfront/backends/mcpadapter"
	"github.com/mcpfront/mcpfront/backends/openapiadapter"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/hosting"
)

// Exposed is a Kubernetes Service that is to become a backend.
type Exposed struct {
	Namespace, Name string
	// Address is its cluster address, with the port that the annotation names.
	Address    netip.AddrPort
	Annotation *Annotation
}

// AdapterFor makes the adapter of a Service. An entry of s with the backend's name adds the rest, and its keys beat the annotation's.
func (s *Settings) AdapterFor(e Exposed) (Adapter, error) {
	backend := Backend{Name: e.Namespace + "." + e.Name}
	if len(backend.Name) > contract.MaxBackendName {
		return Adapter{}, fmt.Errorf("the backend's name %s has over %d characters; expose a Service with a shorter name", backend.Name, contract.MaxBackendName)
	}
	if i := slices.IndexFunc(s.Backends, func(b Backend) bool { return b.Name == backend.Name }); i >= 0 {
		backend = s.Backends[i]
	}
	if backend.IsAdapter() {
		return Adapter{}, errors.New("the operator's config has a backend of this name with an address of its own, which is used in place of the Service")
	}
	service, a := &backend.Service, e.Annotation
	if service.TLS != nil {
		named := *service.TLS
		named.ServerName = cmp.Or(named.ServerName, e.Name+"."+e.Namespace+".svc")
		service.TLS = &named
	}
	if service.aimAt(e); service.kinds() > 1 {
		return Adapter{}, fmt.Errorf("the annotation has %s, but the operator's entry for this backend is for another kind of service", a.kinds()[0])
	}
	if c := backend.Credentials.settings(); c != nil && c.TokenURL == "" && c.Issuer == "" {
		// An MCP server would name its provider, and so choose who gets the client's secret.
		return Adapter{}, errors.New("the credentials in the operator's entry for this backend need a token_url or an issuer")
	}
	if include := service.Options.Include; include != nil && len(include) == 0 {
		return Adapter{}, errors.New("include in the operator's entry for this backend is empty")
	}
	service.Tenancy = hosting.Tenancy{Scopes: a.Scopes, Timeout: a.Timeout, Within: service.Options.Include, OwnHost: true}
	a.fillIn(&service.Options)
	if backend.Settings.Prefix == "" {
		service.Tenancy.Prefix = *cmp.Or(a.Prefix, new(e.Name+"_"))
	}
	made, err := s.adapterOf(backend)
	made.Brought = true
	return made, err
}

// aimAt sets the address of the kind that the annotation names. It changes nothing that s shares with an entry.
func (s *Service) aimAt(e Exposed) {
	a, origin := e.Annotation, "http://"+e.Address.String()
	if s.TLS != nil {
		origin = "https://" + e.Address.String()
	}
	switch {
	case a.GRPC != nil:
		s.GRPC = new(*cmp.Or(s.GRPC, &grpcadapter.Config{}))
		s.GRPC.Target = e.Address.String()
	case a.OpenAPI != nil:
		if s.OpenAPI = (&openapiadapter.Config{Spec: origin + cmp.Or(a.OpenAPI.Path, "/openapi.json")}); a.OpenAPI.BasePath != "" {
			s.OpenAPI.BaseURL = origin + a.OpenAPI.BasePath
		}
	default:
		s.MCP = new(*cmp.Or(s.MCP, &mcpadapter.Config{}))
		s.MCP.URL = origin + cmp.Or(a.MCP.Path, "/mcp")
		s.MCP.Transport, s.MCP.Sessions = cmp.Or(s.MCP.Transport, a.MCP.Transport), cmp.Or(s.MCP.Sessions, a.MCP.Sessions)
	}
}

// fillIn gives an entry's options those of the annotation that they lack. What either leaves out stays out.
func (a *Annotation) fillIn(o *adapter.Options) {
	// A new name could make a tool fit the operator's patterns, and a hint could get it past read_only.
	if o.Rename == nil && o.Hints == nil && o.AllowSlashes == nil {
		o.Rename = a.Rename
	}
	if o.Hints == nil && !o.ReadOnly {
		o.Hints = a.Hints
	}
	if o.Descriptions == nil {
		o.Descriptions = a.Descriptions
	}
	o.Include, o.Exclude, o.Tasks = a.Include, slices.Concat(o.Exclude, a.Exclude), slices.Concat(o.Tasks, a.Tasks)
	o.ReadOnly, o.Refresh = o.ReadOnly || a.ReadOnly, cmp.Or(o.Refresh, a.Refresh)
}

// AwaitsService reports whether the entry has keys that do nothing until a Kubernetes Service has its name.
func (b Backend) AwaitsService() bool { return b.ofService && !reflect.ValueOf(b.Service).IsZero() }
