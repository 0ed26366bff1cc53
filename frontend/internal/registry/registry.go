// Package registry keeps one replica's [membership.Table] current, and does the I/O that the table asks for.
//
// One goroutine owns the table and the connections to the instances. Around it stand the gRPC
// service, the mirror in Redis and the prober. They wait for the network in goroutines
// of their own, and then hand the outcome to the owner through [Registry.withTable].
package registry

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/semaphore"

	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/frontend/internal/live"
	"github.com/mcpfront/mcpfront/frontend/internal/membership"
	"github.com/mcpfront/mcpfront/frontend/internal/notify"
	"github.com/mcpfront/mcpfront/frontend/internal/task"
	"github.com/mcpfront/mcpfront/internal/seal"
	"github.com/mcpfront/mcpfront/internal/status"
	"github.com/mcpfront/mcpfront/subscribe"
)

const (
	// minRefill lets other replicas reach a Redis that was down: their client redials only once a second.
	minRefill = 2 * time.Second
	// maxBatch bounds the requests whose changes go into one new catalog.
	maxBatch = 256
)

var errStopped = errors.New("the frontend is shutting down")

// Options set a registry up. None has a default.
type Options struct {
	// Live is told of every change of the members, and Changes publishes what they notify.
	Live    *live.Builder
	Changes *notify.Publisher
	// Tasks takes the members' reports of their tasks.
	Tasks  *task.Keeper
	Hub    *subscribe.Hub
	Keys   *seal.Keys
	Dialer instances.Dialer
	Logger *slog.Logger
	// Redis is nil for a single replica.
	Redis       redis.UniversalClient
	RedisPrefix string

	Lease, CrashGrace time.Duration
	MaxEntries        int
}

// Registry is safe for concurrent use.
type Registry struct {
	options Options
	timing  membership.Timing
	// tick is the interval of probing, and of reading Redis.
	tick time.Duration
	// mirror is nil for a single replica.
	mirror   *mirror
	compiler compiler
	refusals refusals
	probing  *semaphore.Weighted

	requests chan request
	// stopped is closed when the owner has ended, and synced as [Registry.Synced] says.
	stopped, synced chan struct{}
	// triedRedis is closed once the first reading has ended, well or not.
	triedRedis chan struct{}
	// roster is the owner's latest list of the routed members, for the status page.
	roster atomic.Pointer[[]rosterEntry]

	// Only the owner uses these two.
	table       *membership.Table
	connections connections
}

// request is work for the owner, which closes done once requests see what the work has changed.
type request struct {
	work func(*membership.Table)
	done chan struct{}
}

// New returns an empty registry.
func New(options Options) *Registry {
	timing := membership.Timing{Lease: options.Lease, CrashGrace: options.CrashGrace, Refill: max(options.Lease/2, minRefill)}
	r := &Registry{
		options: options, timing: timing, tick: min(time.Second/2, options.Lease/4),
		probing: semaphore.NewWeighted(parallelProbes), refusals: refusals{logger: options.Logger},
		requests: make(chan request), stopped: make(chan struct{}), synced: make(chan struct{}), triedRedis: make(chan struct{}),
		table: membership.New(timing), connections: newConnections(&options.Dialer),
	}
	r.roster.Store(new([]rosterEntry))
	if options.Redis == nil {
		close(r.synced)
		close(r.triedRedis)
	} else {
		r.mirror = newMirror(options)
	}
	return r
}

// Run is the table's owner until ctx ends. It then closes the connections.
func (r *Registry) Run(ctx context.Context) error {
	var workers sync.WaitGroup
	defer workers.Wait()
	defer r.connections.close()
	defer close(r.stopped)
	if r.mirror != nil {
		workers.Go(func() { r.follow(ctx) })
	}
	ticker := time.NewTicker(r.tick)
	defer ticker.Stop()
	for {
		var batch []request
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			r.startDue(ctx, &workers)
		case first := <-r.requests:
			batch = r.serve(first)
		}
		r.carryOut(ctx, &workers)
		for _, served := range batch {
			close(served.done)
		}
	}
}

// serve does the work of a request, and of those that wait behind it.
func (r *Registry) serve(next request) (batch []request) {
	for {
		next.work(r.table)
		if batch = append(batch, next); len(batch) == maxBatch {
			return batch
		}
		select {
		case next = <-r.requests:
		default:
			return batch
		}
	}
}

// startDue starts the probes and erasures that the table asks for.
func (r *Registry) startDue(ctx context.Context, workers *sync.WaitGroup) {
	probes, erasures := r.table.Due()
	for _, question := range probes {
		conn := r.connections.of(question.Instance)
		workers.Go(func() { r.probe(ctx, question, conn) })
	}
	for _, erasure := range erasures {
		workers.Go(func() { r.erase(ctx, erasure, unhurried) })
	}
}

// carryOut acts on what has changed in the table.
func (r *Registry) carryOut(ctx context.Context, workers *sync.WaitGroup) {
	changes := r.table.TakeChanges()
	if changes.Reroute {
		unused := r.connections.match(r.table)
		r.options.Live.Update(r.table.Listed(), r.connections.routes, changes.Since)
		r.updateRoster()
		r.connections.retire(unused)
	}
	r.logMoves(changes.Moves)
	if r.mirror != nil && len(changes.Superseded) > 0 {
		workers.Go(func() { r.mirror.discard(ctx, changes.Superseded) })
	}
	if changes.Urgent {
		r.startDue(ctx, workers)
	}
}

// withTable has the owner run work, which must not wait. It returns once requests see what that has changed.
func (r *Registry) withTable(ctx context.Context, work func(*membership.Table)) error {
	asked := request{work, make(chan struct{})}
	select {
	case r.requests <- asked:
		<-asked.done
		return nil
	case <-r.stopped:
		return errStopped
	case <-ctx.Done():
		return ctx.Err()
	}
}

// report is withTable for an outcome that the table waits for, and so must get although its request has ended.
func (r *Registry) report(work func(*membership.Table)) {
	_ = r.withTable(context.Background(), work) // It fails only when the owner has ended.
}

// Synced is closed once the catalog can be trusted to be the fleet's.
func (r *Registry) Synced() <-chan struct{} { return r.synced }

// Disconnect closes all connections to instances for good, which fails the calls in flight.
func (r *Registry) Disconnect() {
	r.report(func(*membership.Table) { r.connections.close() })
}

// Redis is nil for a single replica.
func (r *Registry) Redis() *status.Redis {
	if r.mirror == nil {
		return nil
	}
	state := *r.mirror.state.Load()
	return &state
}
