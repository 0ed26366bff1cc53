package raw

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc"

	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/hosting"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	defaultDrain = 25 * time.Second
	// linger is how long frontends take to hear that an instance has left.
	linger = time.Second
	// flushTime bounds the wait for a frontend once the last call has ended.
	flushTime = 3 * time.Second
)

// Instance is one run of a backend, with an identity of its own.
type Instance struct {
	backend      *Backend
	identity     *pb.Instance
	logger       *slog.Logger
	tracer       trace.Tracer
	interceptors interceptors
	drain        time.Duration
	// maxMessageBytes is zero for the default.
	maxMessageBytes int
	// budget is that of the process, if it runs frontends or adapters. Otherwise it is nil.
	budget *budget.Budget

	// reusesStreams says that the instance's server has StreamService.
	reusesStreams bool
	// Witnessed says that the contexts of its calls may hold a [Witness].
	Witnessed bool

	// kept is nil unless the frontends have refused the backend's manifest.
	kept    atomic.Pointer[keptVersion]
	leaving atomic.Bool
	calls   gate
	tasks   *taskTable
	// left is called once the lease is given up.
	left func()
}

// NewInstance prepares an instance. Zero arguments have their defaults.
func NewInstance(b *Backend, logger *slog.Logger, traces trace.TracerProvider, drain time.Duration) *Instance {
	logger = cmp.Or(logger, slog.Default()).With("backend", b.name)
	if traces == nil {
		traces = otel.GetTracerProvider()
	}
	return &Instance{
		backend:      b,
		identity:     &pb.Instance{Backend: b.name, Id: rand.Text(), Secret: rand.Text()},
		logger:       logger,
		tracer:       traces.Tracer("github.com/mcpfront/mcpfront/backends"),
		interceptors: newInterceptors(logger),
		drain:        cmp.Or(drain, defaultDrain),
		calls:        gate{empty: make(chan struct{})},
		tasks:        newTaskTable(),
		left:         func() {},
	}
}

// Attach adds the services that take an RPC for each call to a server. Only [Instance.Serve] adds StreamService too.
func (i *Instance) Attach(server grpc.ServiceRegistrar) {
	pb.RegisterBackendServiceServer(server, service{Instance: i})
	pb.RegisterListServiceServer(server, service{Instance: i})
}

// Run keeps the instance registered under address until ctx ends. Then it
// leaves, finishes its calls, finishes or hands over its tasks, and publishes its last changes. It closes frontends.
func (i *Instance) Run(ctx context.Context, frontends *Frontends, address string) error {
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer frontends.close()
	frontends.watch(&watchers)
	reporting, stopReporting := context.WithCancel(context.WithoutCancel(ctx))
	defer stopReporting()
	watchers.Go(func() { (&reporter{Instance: i, frontends: frontends.all}).run(reporting) })
	if remarks := hosting.From(ctx).Remarks; remarks != nil {
		watchers.Go(func() { i.backend.showRemarks(reporting, remarks) })
	}

	l := &lease{Instance: i, frontends: frontends, address: address, changes: i.backend.audience.join(), reported: map[string]bool{}, warned: map[warning]bool{}}
	defer i.backend.audience.leave(l.changes)
	if err := l.keep(ctx); err != nil {
		return err
	}
	i.leave(context.WithoutCancel(ctx), l)
	return nil
}

func (i *Instance) leave(ctx context.Context, l *lease) {
	draining, cancel := context.WithTimeout(ctx, i.drain)
	defer cancel()
	i.leaving.Store(true)
	// A registration may have landed although its answer never came.
	known := l.deregister(draining) || l.term > 0
	i.left()
	if !known {
		i.finishCalls(draining)
		return
	}

	flushing, stopFlushing := context.WithCancel(ctx)
	defer stopFlushing()
	drained, flushed := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(flushed)
		l.flush(flushing, drained)
	}()
	if !l.frontends.inProcess {
		sleep(draining, linger)
	}
	i.finishCalls(draining)
	close(drained)
	defer time.AfterFunc(min(flushTime, i.drain), stopFlushing).Stop()
	<-flushed
	if waiting := l.changes.waiting(); waiting > 0 {
		i.logger.Error("changes were not published: no frontend took them before the shutdown", "count", waiting)
	}
}

func (i *Instance) finishCalls(ctx context.Context) {
	i.calls.close()
	i.tasks.beginLeaving()
	defer i.finishTasks(ctx)
	select {
	case <-i.calls.empty:
	case <-ctx.Done():
		if running := i.calls.count(); running > 0 {
			i.logger.Warn("calls outlasted the drain", "count", running, "drain", i.drain)
		}
	}
}

// gate counts the calls in flight, and admits none once it is closed.
type gate struct {
	// empty is closed once the gate is, and the last call has left.
	empty chan struct{}

	mu     sync.Mutex
	inside int
	closed bool
}

func (g *gate) enter() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.closed {
		g.inside++
	}
	return !g.closed
}

func (g *gate) leave() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.inside--; g.closed && g.inside == 0 {
		close(g.empty)
	}
}

func (g *gate) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.closed && g.inside == 0 {
		close(g.empty)
	}
	g.closed = true
}

func (g *gate) count() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.inside
}
