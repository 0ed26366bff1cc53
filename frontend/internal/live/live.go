// Package live builds the snapshot that requests read: the operator's settings, the
// catalog, and the routes to the instances. It tells listeners when the catalog has changed.
package live

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/frontend/internal/settings"
	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/subscribe"
)

// Snapshot is what a replica serves at one moment. It is never changed.
type Snapshot struct {
	*settings.Settings
	Catalog *catalog.Snapshot
	// Routes has every backend of Catalog.
	Routes map[string]instances.Route
}

// Options set a builder up.
type Options struct {
	Hub    *subscribe.Hub
	Logger *slog.Logger
	// Fleet says that there are other replicas.
	Fleet    bool
	PageSize int
}

// Builder makes a new snapshot whenever the settings or the instances change. It is safe for concurrent use.
type Builder struct {
	options   Options
	current   atomic.Pointer[Snapshot]
	announcer *announcer
	// whole says that the catalog has been filled, so that a setting which matches nothing is worth a warning.
	whole atomic.Bool

	// mu orders the swaps of current, and guards the rest.
	mu sync.Mutex
	// sources are the manifests of the current catalog, as the backends declared them.
	sources map[*catalog.Manifest]catalog.Source
	// prefixed holds each of them under its backend's prefix.
	prefixed map[prefixing]*catalog.Manifest
}

type prefixing struct {
	manifest *catalog.Manifest
	prefix   string
}

// New returns a builder whose catalog is empty.
func New(options Options, first *settings.Settings) *Builder {
	b := &Builder{options: options}
	b.current.Store(&Snapshot{Settings: first, Catalog: catalog.Merge(nil, nil, first.Overlay)})
	b.announcer = newAnnouncer(options.Hub, b.Catalog(), options.Fleet)
	return b
}

// Run announces changes of the catalog until ctx ends.
func (b *Builder) Run(ctx context.Context) error { return b.announcer.run(ctx) }

// Configure replaces the operator's settings and the catalog in one step.
func (b *Builder) Configure(next *settings.Settings) {
	// Other replicas may have had the new settings for any length of time.
	b.swap(time.Time{}, func(s *Snapshot) { s.Settings, s.Catalog = next, b.merge(next.Overlay) })
}

// Update replaces the listed manifests and the routes in one step. Other
// replicas may have shown this change since the given time.
func (b *Builder) Update(listed []catalog.Source, routes map[string]instances.Route, since time.Time) {
	sources := make(map[*catalog.Manifest]catalog.Source, len(listed))
	for _, source := range listed {
		sources[source.Manifest] = source
	}
	b.swap(since, func(s *Snapshot) {
		s.Routes = routes
		if !maps.EqualFunc(sources, b.sources, func(x, y catalog.Source) bool { return x.Created == y.Created }) {
			b.sources = sources
			s.Catalog = b.merge(s.Overlay)
		}
	})
}

// swap replaces the snapshot with an edited copy, and logs the warnings that are new.
func (b *Builder) swap(since time.Time, edit func(*Snapshot)) {
	b.mu.Lock()
	previous := b.Current()
	next := *previous
	edit(&next)
	b.current.Store(&next)
	if next.Catalog != previous.Catalog {
		b.announcer.changed(previous.Catalog, next.Catalog, since)
	}
	b.mu.Unlock()
	if next.Catalog == previous.Catalog {
		return
	}
	known := previous.Catalog.Warnings(b.options.PageSize)
	for _, warning := range next.Catalog.Warnings(b.options.PageSize) {
		if !slices.Contains(known, warning) {
			b.options.Logger.Warn(warning)
		}
	}
	if !b.whole.Load() {
		return
	}
	var logged []catalog.Mistake
	if next.Settings == previous.Settings {
		logged = previous.Catalog.Mistakes()
	}
	b.logMistakes(next.Catalog, logged)
}

// WatchMistakes logs the settings that do not fit the catalog: all of them now and at each reload, and new ones as they arise.
func (b *Builder) WatchMistakes() {
	b.whole.Store(true)
	b.logMistakes(b.Catalog(), nil)
}

// IgnoreMistakes ends that for a shutdown, in which the replica's own backends leave.
func (b *Builder) IgnoreMistakes() { b.whole.Store(false) }

func (b *Builder) logMistakes(now *catalog.Snapshot, known []catalog.Mistake) {
	for _, mistake := range now.Mistakes() {
		if mistake.Doubt != catalog.IfAwaited && !slices.Contains(known, mistake) {
			b.options.Logger.Warn(mistake.Text)
		}
	}
}

// merge builds the catalog that follows the current one. The caller holds mu.
func (b *Builder) merge(overlay *catalog.Overlay) *catalog.Snapshot {
	prefixed := make(map[prefixing]*catalog.Manifest, len(b.sources))
	sources := make([]catalog.Source, 0, len(b.sources))
	for manifest, source := range b.sources {
		key := prefixing{manifest, overlay.Backends[source.Backend].Prefix}
		if source.Manifest = b.prefixed[key]; source.Manifest == nil {
			source.Manifest = manifest.WithPrefix(key.prefix)
		}
		prefixed[key], sources = source.Manifest, append(sources, source)
	}
	b.prefixed = prefixed
	return catalog.Merge(b.Catalog(), sources, overlay)
}

// Current returns the current snapshot.
func (b *Builder) Current() *Snapshot { return b.current.Load() }

// Catalog returns the current catalog.
func (b *Builder) Catalog() *catalog.Snapshot { return b.Current().Catalog }

// Announced returns the latest catalog that listeners are to know of.
func (b *Builder) Announced() *catalog.Snapshot { return b.announcer.announced.Load() }

// Listing returns the catalog from which a client is about to get a list.
func (b *Builder) Listing(list catalog.List) *catalog.Snapshot {
	b.announcer.listed[list].Store(time.Now().UnixMicro())
	return b.Catalog()
}

// Settle returns once the current catalog has been announced, or ctx has ended.
func (b *Builder) Settle(ctx context.Context) {
	listener := b.options.Hub.NewListener()
	defer listener.Close()
	_ = listener.Listen(ctx, topic.Catalog) // It fails only when ctx ends.
	for wanted := b.Catalog().Generation(); b.Announced().Generation() < wanted && ctx.Err() == nil; listener.Take() {
		select {
		case <-listener.Wake():
		case <-ctx.Done():
		}
	}
}

// CountCall adds a request to the figures of a backend, unless that has left meanwhile.
func (b *Builder) CountCall(backend string, took time.Duration, failed bool) {
	if route, found := b.Current().Routes[backend]; found {
		route.Backend.Record(took, failed)
	}
}
