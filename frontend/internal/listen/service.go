// Package listen sends change notifications to the open streams of clients. Each
// stream gets the changes that its client asked for, and that its caller may see.
package listen

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/auth"
	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/live"
	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/subscribe"
)

// These are the causes with which the frontend itself ends a watch.
var (
	errShutdown = errors.New("the server is shutting down")
	errExpired  = errors.New("the token has expired")
	errAccess   = errors.New("the caller's access has changed")
)

// Service holds a replica's watches. Its exported fields are set once, before use.
type Service struct {
	Hub  *subscribe.Hub
	Live *live.Builder

	// These are the settings max_listeners, max_listeners_per_caller and max_listener_uris.
	MaxListeners, MaxPerCaller, MaxURIs int

	delivered atomic.Uint64

	mu        sync.Mutex
	watches   map[*Watch]struct{}
	perCaller map[string]int
	// shuttingDown says that [Service.End] has been called.
	shuttingDown bool
}

// Open starts a watch that writes to a sender's stream. It refuses when the replica
// or the caller is at its limit of listeners. The watch must be closed.
func (s *Service) Open(ctx context.Context, to call.Sender, stream wire.Stream) (*Watch, *wire.Error) {
	if to.OverHTTP() {
		to.Header = auth.Credentials(to.Header)
	}
	w, refusal := s.add(ctx, to, stream)
	if refusal == nil {
		// The settings may have changed while the request's body was on its way.
		s.endIfDisallowed(w)
	}
	return w, refusal
}

func (s *Service) add(ctx context.Context, to call.Sender, stream wire.Stream) (*Watch, *wire.Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.watches) >= s.MaxListeners {
		return nil, wire.Unavailable("listener_limit", "this replica is at its limit of %d listeners (max_listeners)", s.MaxListeners)
	}
	if to.Caller.Key != "" && s.perCaller[to.Caller.Key] >= s.MaxPerCaller {
		refusal := wire.Refuse(http.StatusTooManyRequests, "listener_limit",
			"this caller is at the limit of %d listeners (max_listeners_per_caller)", s.MaxPerCaller)
		refusal.RetryAfter = time.Second
		return nil, refusal
	}
	if s.watches == nil {
		s.watches, s.perCaller = map[*Watch]struct{}{}, map[string]int{}
	}
	w := &Watch{service: s, to: to, stream: stream, listener: s.Hub.NewListener(), request: ctx}
	w.lifetime, w.end = context.WithCancelCause(ctx)
	if !to.Caller.Expires.IsZero() {
		w.expiry = time.AfterFunc(time.Until(to.Caller.Expires), func() { w.end(errExpired) })
	}
	if s.shuttingDown {
		w.end(errShutdown)
	}
	s.watches[w] = struct{}{}
	s.perCaller[to.Caller.Key]++
	return w, nil
}

func (s *Service) remove(w *Watch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.watches, w)
	key := w.to.Caller.Key
	if s.perCaller[key]--; s.perCaller[key] == 0 {
		delete(s.perCaller, key)
	}
}

// Accept returns the filter without the URIs that the sender cannot listen to: those that
// are repeated, too long, unknown in its view, or need a scope that its caller lacks.
func (s *Service) Accept(to call.Sender, asked wire.Filter) wire.Filter {
	view, seen := s.Live.Catalog().View(to.Endpoint.View), map[string]bool{}
	asked.URIs = slices.DeleteFunc(asked.URIs, func(uri string) bool {
		if seen[uri] || len(uri) > topic.MaxURI {
			return true
		}
		seen[uri] = true
		return !view.MayListen(uri, to.Caller.May)
	})
	return asked
}

// End ends all watches for a shutdown. A watch that is opened later ends at once.
func (s *Service) End() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shuttingDown = true
	for w := range s.watches {
		w.end(errShutdown)
	}
}

// Recheck is for after a reload. It ends each watch whose view is gone, or whose
// credentials no longer stand for the same caller with the same scopes.
func (s *Service) Recheck() {
	s.mu.Lock()
	watches := slices.Collect(maps.Keys(s.watches))
	s.mu.Unlock()
	for _, w := range watches {
		s.endIfDisallowed(w)
	}
}

func (s *Service) endIfDisallowed(w *Watch) {
	now, to := s.Live.Current(), w.to
	if !now.Catalog.HasView(to.Endpoint.View) || to.OverHTTP() && !now.Door.Confirms(to.Header, to.Address, to.Endpoint, to.Caller) {
		w.end(errAccess)
	}
}

// Count counts the open watches.
func (s *Service) Count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.watches)
}

// Delivered counts the notifications that were written.
func (s *Service) Delivered() uint64 { return s.delivered.Load() }
