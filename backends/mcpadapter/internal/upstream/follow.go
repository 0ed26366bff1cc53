package upstream

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcpfront/mcpfront/backends/mcpadapter/internal/rpc"
)

const (
	maxFollowed = 1000
	// maxListedForCaller is how many of the listed resources a caller's own session follows before they are read.
	maxListedForCaller = 100
	// maxFollowedURI is the longest URI that a client can listen to.
	maxFollowedURI = 2048
	// parallelSubscribes is how many resources/subscribe go to a server at once.
	parallelSubscribes = 8
)

// followed holds the resources whose changes a seat's sessions ask for. A backend
// does not learn what clients listen to, so it has to follow all that they might.
type followed struct {
	// count is the length of uris.
	count counter

	mu sync.Mutex
	// uris only grows, so a session need only remember how many it has asked for.
	uris []string
	has  map[string]bool
	full bool
}

// add returns how many resources are followed now, and reports whether the limit has just been reached.
func (f *followed) add(uris []string) (count int, overflowed bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.has == nil {
		f.has = map[string]bool{}
	}
	for _, uri := range uris {
		switch {
		case f.has[uri] || len(uri) > maxFollowedURI:
		case len(f.uris) < maxFollowed:
			f.has[uri], f.uris = true, append(f.uris, uri)
		case !f.full:
			f.full, overflowed = true, true
		}
	}
	f.count.raise(len(f.uris))
	return len(f.uris), overflowed
}

func (f *followed) all() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.uris
}

// Follow asks the server, if it can, to report the changes of more resources to the shared session.
func (s *Server) Follow(ctx context.Context, uris ...string) {
	if current := s.shared.current(); current != nil {
		current.follow(ctx, uris...)
	}
}

// follow waits a short while for the server to take the subscriptions.
func (s *session) follow(ctx context.Context, uris ...string) {
	count, overflowed := s.seat.followed.add(uris)
	if overflowed {
		s.seat.server.config.Logger.Warn("changes are reported for only so many of the server's resources", "limit", maxFollowed)
	}
	ctx, cancel := context.WithTimeout(ctx, shortRequest)
	defer cancel()
	for s.greeting.canSubscribe && s.usable() && ctx.Err() == nil {
		subscribed, more := s.subscribed.get()
		if subscribed >= count {
			return
		}
		select {
		case <-more:
		case <-ctx.Done():
		}
	}
}

// missed is for after a time in which the server could not report its changes. Anything may have changed.
func (s *session) missed() {
	s.relist()
	s.changedUnheard(s.seat.followed.all())
}

func (s *session) changedUnheard(uris []string) {
	for _, uri := range uris {
		s.seat.server.config.Updated(uri)
	}
}

// subscribe sends a server from before 2026-07-28 a subscription for each followed resource, now and later.
func (s *session) subscribe(ctx context.Context) {
	// What the seat followed before this session may have changed in between.
	inherited := s.inherited
	if !s.greeting.canSubscribe {
		s.changedUnheard(inherited)
		return
	}
	for done := 0; ; inherited = nil {
		_, more := s.seat.followed.count.get()
		uris := s.seat.followed.all()
		var group errgroup.Group
		group.SetLimit(parallelSubscribes)
		for _, uri := range uris[done:] {
			group.Go(func() error {
				ctx, cancel := context.WithTimeout(ctx, shortRequest)
				defer cancel()
				_, err := s.ask(ctx, "resources/subscribe", params{URI: uri})
				return err
			})
		}
		if err := group.Wait(); err != nil && s.usable() {
			s.seat.server.config.Logger.Warn("the server did not take a subscription, so some changes will not be reported", "error", err)
		}
		done = len(uris)
		s.subscribed.raise(done)
		s.changedUnheard(inherited)
		select {
		case <-more:
		case <-s.retired.Done():
			return
		case <-ctx.Done():
			return
		}
	}
}

// filter is what a subscriptions/listen asks for.
type filter struct {
	Tools     bool     `json:"toolsListChanged,omitzero"`
	Prompts   bool     `json:"promptsListChanged,omitzero"`
	Resources bool     `json:"resourcesListChanged,omitzero"`
	URIs      []string `json:"resourceSubscriptions,omitempty"`
}

func (s *session) filter() (f filter) {
	if can := s.greeting.capabilities.can; !s.seat.private {
		f = filter{Tools: can("tools", "listChanged"), Prompts: can("prompts", "listChanged"), Resources: can("resources", "listChanged")}
	}
	if s.greeting.canSubscribe {
		f.URIs = s.seat.followed.all()
	}
	return f
}

// listen keeps one subscriptions/listen open with a server of 2026-07-28. When more
// resources are followed, it opens a new one, and closes the old one after that.
func (s *session) listen(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.retired, cancel)()
	var open *rpc.Pending
	defer func() { open.Close() }()
	var pacer rpc.Pacer
	for unheard := s.inherited; ctx.Err() == nil; {
		_, more := s.seat.followed.count.get()
		wanted := s.filter()
		var ended <-chan struct{}
		acknowledged := false
		if wanted.Tools || wanted.Prompts || wanted.Resources || len(wanted.URIs) > 0 {
			previous := open
			if open, acknowledged = s.openListen(ctx, wanted); previous.Ended() {
				unheard = wanted.URIs
			}
			previous.Close()
			ended = open.Done()
		}
		s.subscribed.raise(len(wanted.URIs))
		if ended != nil && !open.Ended() {
			s.relist()
			s.changedUnheard(unheard)
			unheard = nil
		}
		if !s.greeting.canSubscribe {
			more = nil
		}
		select {
		case <-more:
		case <-ctx.Done():
		case <-ended:
			if _, err := open.Result(); isMethodNotFound(err) {
				s.subscribed.raise(maxFollowed)
				return
			} else if acknowledged {
				s.relist()
			}
			pacer.Wait(ctx, acknowledged, 0)
		}
	}
}

// openListen waits a short while for the acknowledgement, and reports whether it came.
func (s *session) openListen(ctx context.Context, wanted filter) (_ *rpc.Pending, acknowledged bool) {
	select {
	case <-s.acknowledged: // It is left from an earlier stream.
	default:
	}
	open := s.conn.Start(rpc.Request{
		Method: "subscriptions/listen", Params: params{Notifications: &wanted, Meta: modernMeta(meta{}, ownCapabilities)}, Repeatable: true,
	})
	select {
	case <-s.acknowledged:
		return open, true
	case <-open.Done():
	case <-time.After(shortRequest):
	case <-ctx.Done():
	}
	return open, len(s.acknowledged) > 0
}

// counter is a number that only grows, and for whose growth goroutines can wait.
type counter struct {
	mu    sync.Mutex
	value int
	grown chan struct{}
}

// get returns the number, and a channel that is closed when it next grows.
func (c *counter) get() (int, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.grown == nil {
		c.grown = make(chan struct{})
	}
	return c.value, c.grown
}

func (c *counter) raise(value int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if value <= c.value {
		return
	}
	if c.value = value; c.grown != nil {
		close(c.grown)
		c.grown = nil
	}
}
