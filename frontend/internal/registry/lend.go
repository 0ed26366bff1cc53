package registry

import (
	"cmp"
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/membership"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// lendTimeout bounds the wait for a manifest in Redis, for which an instance waits in turn.
const lendTimeout = time.Second

// lend returns the newest manifest with entries that the fleet has of a backend, or nil.
// An adapter whose service is down lists it as its own, and can so pass it on in turn.
func (r *Registry) lend(ctx context.Context, backend string) *pb.Manifest {
	var newest *membership.Manifest
	var elsewhere []membership.ManifestKey
	r.report(func(table *membership.Table) {
		if held := slices.DeleteFunc(table.ManifestsOf(backend), catalog.Source.IsEmpty); len(held) > 0 {
			source := slices.MaxFunc(held, func(a, b catalog.Source) int { return cmp.Compare(a.Created, b.Created) })
			newest = table.Manifest(membership.ManifestKey{Backend: backend, Digest: source.Digest})
		}
		elsewhere = table.Elsewhere(backend)
	})
	if newest == nil {
		declared, _ := r.mirror.firstWithEntries(ctx, elsewhere)
		return declared
	}
	declared := &pb.Manifest{}
	_ = proto.Unmarshal(newest.Body, declared) // It was decoded once before, to be compiled.
	return declared
}

// inherit returns the ages of the claims that a new manifest takes over from its backend's other
// manifests. Those that the table holds come first; without any, one inside another replica counts.
func (r *Registry) inherit(manifest *catalog.Manifest, held []catalog.Source, elsewhere []membership.ManifestKey) map[string]int64 {
	if inherited := catalog.Inherit(manifest, held); len(inherited) > 0 {
		return inherited
	}
	declared, age := r.mirror.firstWithEntries(context.Background(), elsewhere)
	return catalog.Inherit(manifest, []catalog.Source{{Manifest: catalog.Claims(declared), Age: age}})
}

// firstWithEntries reads manifests from Redis until one has entries. It returns nil if none has, or Redis does not say.
func (m *mirror) firstWithEntries(ctx context.Context, keys []membership.ManifestKey) (*pb.Manifest, catalog.Age) {
	if len(keys) == 0 || !m.worthTrying(hurried) {
		return nil, catalog.Age{}
	}
	ctx, cancel := context.WithTimeout(ctx, lendTimeout)
	defer cancel()
	for _, key := range keys {
		declared := &pb.Manifest{}
		if body, age, err := m.store.manifest(ctx, key); err == nil && proto.Unmarshal(body, declared) == nil && catalog.Size(declared) > 0 {
			return declared, age
		}
	}
	return nil, catalog.Age{}
}
