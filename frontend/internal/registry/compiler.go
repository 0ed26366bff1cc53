package registry

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/membership"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// compiler shares the compilation of a manifest among all who need it before the table has it.
type compiler struct {
	mu      sync.Mutex
	pending map[membership.ManifestKey]*compilation
}

type compileFunc = func() (*membership.Manifest, error)

type compilation struct {
	result compileFunc
	users  int
}

// share returns the result of compile, or of the one that another caller gave for the same key
// and has not released yet. compile runs in a caller's goroutine, outside the lock.
func (c *compiler) share(key membership.ManifestKey, compile compileFunc) (result compileFunc, release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending == nil {
		c.pending = map[membership.ManifestKey]*compilation{}
	}
	if c.pending[key] == nil {
		c.pending[key] = &compilation{result: sync.OnceValues(compile)}
	}
	shared := c.pending[key]
	shared.users++
	return shared.result, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if shared.users--; shared.users == 0 {
			delete(c.pending, key)
		}
	}
}

// compiling returns a function that gives the compiled form of a manifest. Unless the table already
// has that, its Created is zero. The caller must release it, after it has handed it to the table.
func (r *Registry) compiling(key membership.ManifestKey, body []byte) (result compileFunc, release func()) {
	return r.compiler.share(key, func() (*membership.Manifest, error) {
		var known *membership.Manifest
		var others []catalog.Source
		var elsewhere []membership.ManifestKey
		err := r.withTable(context.Background(), func(table *membership.Table) {
			known, others, elsewhere = table.Manifest(key), table.ManifestsOf(key.Backend), table.Elsewhere(key.Backend)
		})
		if known != nil || err != nil {
			return known, err
		}
		declared := &pb.Manifest{}
		if err := proto.Unmarshal(body, declared); err != nil {
			return nil, fmt.Errorf("decode the manifest: %w", err)
		}
		source := catalog.Source{Backend: key.Backend, Digest: key.Digest, Manifest: catalog.Compile(declared, others)}
		if source.IsEmpty() || slices.Contains(elsewhere, key) {
			// It claims nothing, or Redis has its age already.
			elsewhere = nil
		}
		source.Inherited = r.inherit(source.Manifest, others, elsewhere)
		r.options.Logger.Debug("manifest compiled", "backend", key.Backend, "digest", key.Digest)
		return &membership.Manifest{Source: source, Body: body, Outage: declared.GetOutage(), ReusesStreams: declared.GetReusesStreams()}, nil
	})
}

// aged returns a copy of a manifest with another age.
func aged(manifest *membership.Manifest, age catalog.Age) *membership.Manifest {
	copied := *manifest
	copied.Age = age
	return &copied
}
