// Package adapters keeps the adapters that a process runs equal to a list that may change.
//
// A [Set] has one owner, the goroutine of [Set.Run]. It keeps a table that does
// no I/O, and starts and stops the adapters as that table says.
package adapters

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/config"
	"github.com/mcpfront/mcpfront/internal/hosting"
)

// overlap is how long a replaced adapter goes on after its successor has
// registered, for the calls that were already on their way to it.
const overlap = 500 * time.Millisecond

// servicesPatience is how long a start waits for the next of its Kubernetes Services to join. One team's must not keep the others from their callers.
const servicesPatience = 10 * time.Second

// Options set a [Set] up.
type Options struct {
	// ReadyTimeout is how long an adapter may read its service before it joins without tools.
	ReadyTimeout time.Duration
	// InOrder makes the first adapters register one after the other, so that a name that two have goes to the earlier.
	InOrder bool
	// Incomplete says that more adapters belong to the start, and that an update will say when all are known.
	Incomplete bool
}

// ServeFunc keeps a backend registered, and serves its calls, until ctx ends.
type ServeFunc func(context.Context, *backends.Backend) error

// Set runs adapters. It is safe for concurrent use.
type Set struct {
	options Options
	first   []config.Adapter
	joined  chan struct{}
	// updates holds the latest list, until the owner takes it.
	updates latest[update]
}

type update struct {
	wanted   []config.Adapter
	complete bool
}

// New returns a set that will start with these adapters.
func New(first []config.Adapter, options Options) *Set {
	return &Set{options: options, first: first, joined: make(chan struct{}), updates: newLatest[update]()}
}

// Update replaces the list of adapters, and does not wait. An adapter whose name and Service
// are unchanged is left alone, so a caller with several sources hands over all that they have.
// complete says that the list has all that belong to the start.
func (s *Set) Update(wanted []config.Adapter, complete bool) { s.updates.put(update{wanted, complete}) }

// MembersJoined is closed once each of the first adapters, or its replacement, has registered or been removed.
func (s *Set) MembersJoined() <-chan struct{} { return s.joined }

// Run runs the adapters until ctx ends, and waits for them. It fails if one of the first
// ones cannot be served, which is a mistake in the settings. A later one is only logged.
func (s *Set) Run(ctx context.Context, serve ServeFunc) error {
	o := &owner{readyTimeout: s.options.ReadyTimeout, serve: serve, events: make(chan func()), controls: map[*member]*control{}}
	defer o.running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	o.table = newTable(s.first, s.options.InOrder)
	markJoined := sync.OnceFunc(func() { close(s.joined) })
	// enough ends the wait for Services, of which awaited were left when it was set.
	var enough <-chan time.Time
	awaited := 0
	for complete := !s.options.Incomplete; o.failure == nil; {
		for _, order := range o.table.takeOrders() {
			o.carryOut(ctx, order)
		}
		if left := len(o.table.services); left != awaited {
			awaited, enough = left, time.After(min(o.readyTimeout, servicesPatience))
		}
		if complete && o.table.allJoined() {
			markJoined()
		}
		select {
		case <-ctx.Done():
			return nil
		case next := <-s.updates:
			if o.table.update(next.wanted); next.complete && !complete {
				o.table.awaitServices()
				complete = true
			}
		case <-enough:
			o.table.giveUpOnServices()
		case event := <-o.events:
			event()
		}
	}
	return o.failure
}

// owner is the state of [Set.Run]. Other goroutines change it only through events.
type owner struct {
	readyTimeout time.Duration
	serve        ServeFunc
	events       chan func()
	running      sync.WaitGroup

	table    *table
	controls map[*member]*control
	failure  error
}

// control is the owner's hold on the goroutines of one member.
type control struct {
	// join is closed to let the adapter register, and stop makes it leave.
	join    chan struct{}
	stop    context.CancelFunc
	notices latest[string]
	secrets latest[hosting.Secrets]
}

func (o *owner) carryOut(ctx context.Context, order order) {
	m, c := order.member, o.controls[order.member]
	switch order.kind {
	case startReading:
		c = &control{join: make(chan struct{}), notices: newLatest[string](), secrets: newLatest[hosting.Secrets]()}
		ctx, c.stop = context.WithCancel(ctx)
		o.controls[m] = c
		// The owner may change m.Service while the member runs.
		made := m.Adapter
		o.running.Go(func() { o.run(ctx, m, made, c) })
	case startServing:
		close(c.join)
	case showNotice:
		if c.notices.put(order.notice); order.notice != "" {
			slog.Warn(order.notice, "backend", m.Name)
		}
	case takeSecrets:
		c.secrets.put(m.Service.Secrets())
	case stopNow:
		c.stop()
		delete(o.controls, m)
	case stopSoon:
		time.AfterFunc(overlap, c.stop)
		delete(o.controls, m)
	}
}

// run follows a member's service until ctx ends, and serves its backend once it may join.
func (o *owner) run(ctx context.Context, m *member, made config.Adapter, c *control) {
	tell := func(event func()) {
		select {
		case o.events <- event:
		case <-ctx.Done():
		}
	}
	if !m.first {
		// A list may hold the same adapter as an earlier one did.
		var err error
		if made.Adapter, err = made.Again(); err != nil {
			tell(func() { o.failed(m, err) })
			return
		}
	}
	link := hosting.Link{
		LoadTimeout: o.readyTimeout, Notices: c.notices, Secrets: c.secrets, Tenancy: made.Service.Tenancy,
		Loaded:     func(err error) { tell(func() { o.table.loaded(m, err) }) },
		Registered: func(err error) { tell(func() { o.table.registered(m, err) }) },
	}
	if made.Tell != nil {
		link = withFindings(ctx, link, made)
	}
	ctx = hosting.With(ctx, link)
	// The connection to the service outlasts the backend's drain.
	following, stopFollowing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopFollowing()
	o.running.Go(func() { _ = made.Run(following) }) // It fails only when it is run twice.

	timeUp := time.After(o.readyTimeout)
	for {
		select {
		case <-ctx.Done():
			return
		case <-timeUp:
			tell(func() { o.table.timedOut(m) })
		case <-c.join:
			if err := o.serve(ctx, made.Backend()); err != nil {
				hosting.From(ctx).Refused([]string{err.Error()})
				tell(func() { o.failed(m, err) })
			}
			return
		}
	}
}

func (o *owner) failed(m *member, err error) {
	if m.first && !m.Brought {
		o.failure = err
		return
	}
	slog.Error("adapter stopped", "backend", m.Name, "error", err)
	o.table.ended(m, err)
}

// latest is a channel that holds only the last value that was put into it.
type latest[T any] chan T

func newLatest[T any]() latest[T] { return make(chan T, 1) }

func (l latest[T]) put(value T) {
	for {
		select {
		case l <- value:
			return
		default:
		}
		select {
		case <-l:
		default:
		}
	}
}
