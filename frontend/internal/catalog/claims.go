package catalog

import pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"

// Claims returns only the names of a manifest, which may be nil. It compiles
// nothing, and the result is good for nothing but [Inherit].
func Claims(declared *pb.Manifest) *Manifest {
	m := &Manifest{}
	addClaims(m, Tool, declared.GetTools(), (*pb.Tool).GetName)
	addClaims(m, Prompt, declared.GetPrompts(), (*pb.Prompt).GetName)
	addClaims(m, Resource, declared.GetResources(), (*pb.Resource).GetUri)
	addClaims(m, Template, declared.GetResourceTemplates(), (*pb.ResourceTemplate).GetUriTemplate)
	addClaims(m, Prefix, declared.GetUriPrefixes(), (*pb.UriPrefix).GetPrefix)
	return m
}

func addClaims[D declaration](m *Manifest, kind Kind, all []D, name func(D) string) {
	for _, declared := range all {
		m.offers = append(m.offers, &Offer{Kind: kind, Declared: name(declared)})
	}
}

// IsEmpty reports whether the manifest claims nothing.
func (s Source) IsEmpty() bool { return len(s.Manifest.offers) == 0 }

// standing orders the claims to a name before their ages do: a backend that has
// an entry in the config comes before one that came by itself.
func (o *Overlay) standing(entry *Entry) int {
	if settings, configured := o.Backends[entry.Backend]; configured && !settings.Yields {
		return 0
	}
	return 1
}
