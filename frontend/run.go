package frontend

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcpfront/mcpfront/internal/hosting"
)

// maxWindUp is the end of the drain that is kept for answering the calls that outlast it.
const maxWindUp = time.Second

// lifecycle is how far a frontend has come. Each channel is closed once.
type lifecycle struct {
	started atomic.Bool
	ready   chan struct{}
	// draining is closed when the shutdown begins, aborted when it stops waiting
	// for calls, and stopped when no call is left.
	draining, aborted, stopped chan struct{}
	// calls are the requests that end by themselves, and streams the others.
	calls, streams tally
	detached       detachedListeners
	// hostWarnings returns what the command adds to the status page. It is nil until the frontend runs.
	hostWarnings atomic.Pointer[func() []string]
}

func (l *lifecycle) init() {
	l.ready, l.draining, l.aborted, l.stopped = make(chan struct{}), make(chan struct{}), make(chan struct{}), make(chan struct{})
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}

// tally counts work in progress. Unlike a WaitGroup, it may grow from zero while it is waited for.
type tally struct{ atomic.Int64 }

func (t *tally) run(work func()) {
	t.Add(1)
	go func() {
		defer t.Add(-1)
		work()
	}()
}

// wait reports whether the count reached zero before the deadline.
func (t *tally) wait(deadline time.Time) bool {
	for t.Load() > 0 && time.Now().Before(deadline) {
		time.Sleep(5 * time.Millisecond)
	}
	return t.Load() == 0
}

// Ready is closed once the frontend has the catalog, and its embedded backends have registered.
func (f *Frontend) Ready() <-chan struct{} { return f.ready }

// Run does the frontend's work in the background, for a program that mounts it
// in a server of its own. When ctx ends, it ends the listeners, waits for the
// calls in flight for up to the drain time, and returns.
func (f *Frontend) Run(ctx context.Context) error {
	return f.run(ctx, func(stop context.Context) error {
		<-stop.Done()
		deadline := f.beginDrain()
		f.listens.End()
		f.finishCalls(deadline)
		return nil
	})
}

// run keeps the background work up for as long as serve runs. serve must drain
// and return once its context ends, which a failure of that work also brings about.
func (f *Frontend) run(ctx context.Context, serve func(stop context.Context) error) error {
	if f.started.Swap(true) {
		return errors.New("the frontend has been run before")
	}
	f.hostWarnings.Store(new(hosting.Warnings(ctx)))
	stopWatching, err := f.observer.Watch(f.state)
	if err != nil {
		return err
	}
	defer stopWatching()
	stop, fail := context.WithCancel(ctx)
	defer fail()
	core, stopCore := context.WithCancel(context.WithoutCancel(ctx))
	var group, embedded errgroup.Group
	start := func(group *errgroup.Group, work func(context.Context) error) {
		group.Go(func() error {
			defer fail()
			return work(core)
		})
	}
	start(&group, f.hub.Run)
	start(&group, f.redisProbe.Run)
	start(&group, f.live.Run)
	start(&group, f.registry.Run)
	start(&group, f.cancels.Run)
	group.Go(func() error {
		// A replica that is leaving offers no runs: its own instances are leaving too.
		f.tasks.Sweep(stop, f.dispatcher)
		return nil
	})
	if f.handoff != nil {
		start(&group, f.handoff.Run)
	}
	conditions := []<-chan struct{}{f.registry.Synced()}
	for _, backend := range f.config.Embedded {
		done := make(chan struct{})
		if group, ok := backend.(hosting.Group); ok {
			conditions = append(conditions, group.MembersJoined())
		} else {
			conditions = append(conditions, done)
		}
		start(&embedded, func(ctx context.Context) error { return f.embed(ctx, backend, sync.OnceFunc(func() { close(done) })) })
	}
	group.Go(func() error {
		f.becomeReady(core, conditions)
		return nil
	})

	err = serve(stop)
	fail()
	f.tasks.Abandon()
	close(f.stopped)
	err = errors.Join(err, embedded.Wait())
	stopCore()
	err = errors.Join(err, group.Wait())
	if f.redis != nil {
		_ = f.redis.Close() // Nothing is left to lose.
	}
	return err
}

func (f *Frontend) becomeReady(ctx context.Context, conditions []<-chan struct{}) {
	for _, condition := range conditions {
		select {
		case <-condition:
		case <-ctx.Done():
			return
		}
	}
	// Otherwise the first listeners would all be told to list again.
	f.live.Settle(ctx)
	f.live.WatchMistakes()
	close(f.ready)
}

// beginDrain fails readiness, and returns when the shutdown must be over.
func (f *Frontend) beginDrain() time.Time {
	close(f.draining)
	f.live.IgnoreMistakes()
	return time.Now().Add(f.config.Limits.Drain)
}

// finishCalls waits for the requests in flight. Those that outlast the drain
// lose their backend, and are answered as having an unknown outcome.
func (f *Frontend) finishCalls(deadline time.Time) {
	windUp := min(maxWindUp, f.config.Limits.Drain/10)
	if !f.calls.wait(deadline.Add(-windUp)) {
		f.config.Logger.Warn("calls outlasted the drain, and their outcome is unknown", "calls", f.calls.Load())
		close(f.aborted)
		f.registry.Disconnect()
		f.calls.wait(deadline)
	}
	f.listens.End()
	f.streams.wait(deadline.Add(-windUp / 2))
}
