package registry

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/frontend/internal/settings"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// manifest is a manifest that some member has.
type manifest struct {
	catalog.Source
	// body is the encoded manifest.
	body []byte
	// provisional says that Created is by this replica's clock, and gives way to Redis's.
	provisional bool
	listed      bool
}

// held returns a copy of a manifest.
func (r *Registry) held(key string) (manifest, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m := r.manifests[key]; m != nil {
		return *m, true
	}
	return manifest{}, false
}

// compile compiles a manifest that is new to this replica. Its claims are as
// old as the same claims in the backend's other manifests.
func (r *Registry) compile(a announcement, body []byte) (*manifest, error) {
	declared := &pb.Manifest{}
	if err := proto.Unmarshal(body, declared); err != nil {
		return nil, fmt.Errorf("decode the manifest: %w", err)
	}
	var others []*catalog.Manifest
	var sources []catalog.Source
	r.mu.Lock()
	prefix := r.settings.Policy.Backends[a.backend].Prefix
	for _, other := range r.manifests {
		if other.Backend.Name == a.backend {
			others, sources = append(others, other.Manifest), append(sources, other.Source)
		}
	}
	r.mu.Unlock()

	compiled := catalog.Compile(declared, prefix, others)
	since := map[string]int64{}
	for _, source := range sources {
		for _, claim := range source.Manifest.Claims() {
			since[claim] = min(cmp.Or(since[claim], source.Since(claim)), source.Since(claim))
		}
	}
	inherited := map[string]int64{}
	for _, claim := range compiled.Claims() {
		if since[claim] != 0 {
			inherited[claim] = since[claim]
		}
	}
	source := catalog.Source{Manifest: compiled, Digest: a.digest, Pool: &instances.Pool{}, Inherited: inherited}
	return &manifest{Source: source, body: body}, nil
}

// hold keeps a manifest, unless it is held already, and returns the one that
// is. It needs mu, and a member must have the manifest by the next rebuild.
func (r *Registry) hold(a announcement, m *manifest) *manifest {
	if held := r.manifests[a.manifestKey()]; held != nil {
		return held
	}
	if r.backends[a.backend] == nil {
		r.backends[a.backend] = &instances.Backend{Name: a.backend}
	}
	m.Backend, m.listed = r.backends[a.backend], false
	if m.Created == 0 {
		m.Created, m.provisional = time.Now().UnixMicro(), true
	}
	r.manifests[a.manifestKey()] = m
	return m
}

// rebuild brings the pools and the catalog in line with the members. Other
// replicas may have shown the change since the given time. It needs mu.
func (r *Registry) rebuild(since time.Time) {
	conns, alive, backendAlive := map[string][]*instances.Instance{}, map[string]bool{}, map[string]bool{}
	for _, m := range r.members {
		key := m.manifestKey()
		conns[key] = append(conns[key], m.conn)
		alive[key] = alive[key] || !m.dead
		backendAlive[m.backend] = backendAlive[m.backend] || !m.dead
	}
	var sources []catalog.Source
	for key, m := range r.manifests {
		// A crashed instance keeps its offers listed only while no other has taken over.
		listed := len(conns[key]) > 0 && (alive[key] || !backendAlive[m.Backend.Name])
		r.stale = r.stale || listed != m.listed
		if m.listed = listed; len(conns[key]) == 0 {
			delete(r.manifests, key)
			continue
		}
		m.Pool.Set(conns[key])
		if prefix := r.settings.Policy.Backends[m.Backend.Name].Prefix; prefix != m.Manifest.Prefix {
			declared := &pb.Manifest{}
			_ = proto.Unmarshal(m.body, declared) // It was decoded before.
			m.Manifest, r.stale = catalog.Compile(declared, prefix, nil), true
		}
		if listed {
			sources = append(sources, m.Source)
		}
	}
	for name := range r.backends {
		if _, hasMembers := backendAlive[name]; !hasMembers {
			delete(r.backends, name)
		}
	}
	if r.stale {
		r.stale = false
		r.publish(catalog.Merge(r.Catalog(), sources, r.settings.Policy), since)
	}
}

func (r *Registry) publish(next *catalog.Snapshot, since time.Time) {
	r.announcer.changed(r.current.Swap(&settings.Snapshot{Settings: r.settings, Catalog: next}).Catalog, next, since)
	warnings := next.Warnings(r.options.PageSize)
	for _, warning := range warnings {
		if !slices.Contains(r.warnings, warning) {
			r.options.Logger.Warn(warning)
		}
	}
	r.warnings = warnings
}
