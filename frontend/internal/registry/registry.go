// Package registry knows the instances of the fleet, and keeps the catalog in
// step with them.
//
// An instance stays for as long as something vouches for it: its own renewal
// here, its lease in Redis, or its answer to a probe. So neither a lost
// frontend nor a lost Redis withdraws a tool that can still be called.
package registry

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/frontend/internal/settings"
	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/internal/seal"
	"github.com/mcpfront/mcpfront/internal/status"
	"github.com/mcpfront/mcpfront/subscribe"
)

// Options set a registry up. None has a default.
type Options struct {
	Hub    *subscribe.Hub
	Keys   *seal.Keys
	Dialer instances.Dialer
	Logger *slog.Logger
	// Redis is nil for a single replica.
	Redis       redis.UniversalClient
	RedisPrefix string

	Lease, CrashGrace    time.Duration
	MaxEntries, PageSize int
}

// Registry is safe for concurrent use.
type Registry struct {
	options Options
	// shared is nil for a single replica.
	shared *store
	// tick is the interval of reconciling and probing.
	tick      time.Duration
	announcer *announcer
	current   atomic.Pointer[settings.Snapshot]
	synced    chan struct{}
	connected atomic.Bool
	published atomic.Uint64

	// changing is held across a change of the members and its trip to Redis, so
	// that what a reconciliation read earlier never undoes it. It guards cursor.
	changing sync.Mutex
	cursor   cursor

	// mu guards the rest, and is never held across the network.
	mu        sync.Mutex
	settings  *settings.Settings
	members   map[string]*member
	manifests map[string]*manifest
	backends  map[string]*instances.Backend
	// departed holds the instances that have just deregistered. The calls that
	// they are finishing may still change resources.
	departed map[string]departure
	// stale says that the catalog must be merged again.
	stale bool
	// leaving holds retired connections, which may still carry calls.
	leaving  []*instances.Instance
	closed   bool
	lastSync time.Time
	syncErr  error
	refusals []status.Refusal
	warnings []string
}

// New returns an empty registry.
func New(options Options, first *settings.Settings) *Registry {
	r := &Registry{
		options:   options,
		tick:      min(time.Second/2, options.Lease/4),
		synced:    make(chan struct{}),
		settings:  first,
		members:   map[string]*member{},
		departed:  map[string]departure{},
		manifests: map[string]*manifest{},
		backends:  map[string]*instances.Backend{},
	}
	r.current.Store(&settings.Snapshot{Settings: first, Catalog: catalog.Merge(nil, nil, first.Policy)})
	r.announcer = newAnnouncer(options.Hub, r.Catalog(), options.Redis != nil)
	if options.Redis == nil {
		close(r.synced)
	} else {
		r.shared = newStore(options)
	}
	return r
}

// Run keeps the registry current until ctx ends, then closes its connections.
func (r *Registry) Run(ctx context.Context) error {
	defer r.Disconnect()
	var group errgroup.Group
	group.Go(func() error { return r.announcer.run(ctx) })
	group.Go(func() error { return r.probeLoop(ctx) })
	if r.shared != nil {
		group.Go(func() error { return r.syncLoop(ctx) })
	}
	return group.Wait()
}

// Synced is closed once the catalog can be trusted to be the fleet's.
func (r *Registry) Synced() <-chan struct{} { return r.synced }

// Connected reports whether the last reconciliation with Redis succeeded.
func (r *Registry) Connected() bool { return r.connected.Load() }

// Current returns the settings and the catalog that was built under them.
func (r *Registry) Current() *settings.Snapshot { return r.current.Load() }

// Catalog returns the current catalog.
func (r *Registry) Catalog() *catalog.Snapshot { return r.Current().Catalog }

// Announced returns the latest catalog that listeners are to know of.
func (r *Registry) Announced() *catalog.Snapshot { return r.announcer.announced.Load() }

// Settle returns once the current catalog has been announced, or ctx has ended.
func (r *Registry) Settle(ctx context.Context) {
	listener := r.options.Hub.NewListener()
	defer listener.Close()
	_ = listener.Listen(ctx, topic.Catalog) // It fails only when ctx ends.
	for wanted := r.Catalog().Generation(); r.Announced().Generation() < wanted && ctx.Err() == nil; listener.Take() {
		select {
		case <-listener.Wake():
		case <-ctx.Done():
		}
	}
}

// Listing returns the catalog from which a client is about to get a list.
func (r *Registry) Listing(list catalog.List) *catalog.Snapshot {
	r.announcer.listed[list].Store(time.Now().UnixMicro())
	return r.Catalog()
}

// Published counts the changes that backends reported here.
func (r *Registry) Published() uint64 { return r.published.Load() }

// Configure replaces the operator's settings and the catalog in one step.
func (r *Registry) Configure(next *settings.Settings) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.settings, r.stale = next, true
	// Other replicas may have had the new settings for a while.
	r.rebuild(time.Time{})
}

// Disconnect closes all connections to instances for good, which fails the calls in flight.
func (r *Registry) Disconnect() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	for _, m := range r.members {
		m.conn.Close()
	}
	for _, conn := range r.leaving {
		conn.Close()
	}
}
