// Package listen tells open streams of the changes that they asked for and may see.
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
	"github.com/mcpfront/mcpfront/frontend/internal/observe"
	"github.com/mcpfront/mcpfront/frontend/internal/registry"
	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/subscribe"
)

// The causes with which the frontend itself ends a watch.
var (
	errShutdown = errors.New("the server is shutting down")
	errExpired  = errors.New("the token has expired")
	errChanged  = errors.New("the caller's access has changed")
)

// Service holds a replica's watches. Its exported fields are set once, before use.
type Service struct {
	Hub      *subscribe.Hub
	Registry *registry.Registry
	Observer *observe.Observer

	MaxListeners, MaxPerCaller, MaxURIs int

	delivered atomic.Uint64

	mu        sync.Mutex
	watches   map[*Watch]struct{}
	perCaller map[string]int
	ended     bool
	// guard is that of the last Recheck.
	guard *auth.Guard
}

// Open starts a watch for r's stream, unless there are too many. It must be closed.
func (s *Service) Open(ctx context.Context, r *request.Request) (*Watch, *wire.Error) {
	w, refusal := s.add(ctx, r)
	s.mu.Lock()
	guard := s.guard
	s.mu.Unlock()
	// The settings may have changed while the request's body was on its way.
	if refusal == nil && guard != nil && guard != r.Guard {
		s.recheck(w, guard)
	}
	return w, refusal
}

func (s *Service) add(ctx context.Context, r *request.Request) (*Watch, *wire.Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.watches) >= s.MaxListeners {
		return nil, wire.Unavailable("listener_limit", "this replica is at its limit of %d listeners (max_listeners)", s.MaxListeners)
	}
	if r.Caller.Key != "" && s.perCaller[r.Caller.Key] >= s.MaxPerCaller {
		refusal := wire.Refuse(http.StatusTooManyRequests, "listener_limit", "this caller is at the limit of %d listeners (max_listeners_per_caller)", s.MaxPerCaller)
		refusal.RetryAfter = time.Second
		return nil, refusal
	}
	if s.watches == nil {
		s.watches, s.perCaller = map[*Watch]struct{}{}, map[string]int{}
	}
	w := &Watch{service: s, request: r, listener: s.Hub.NewListener(), opening: ctx}
	w.ctx, w.end = context.WithCancelCause(ctx)
	if !r.Caller.Expires.IsZero() {
		w.expiry = time.AfterFunc(time.Until(r.Caller.Expires), func() { w.end(errExpired) })
	}
	if s.ended {
		w.end(errShutdown)
	}
	s.watches[w] = struct{}{}
	s.perCaller[r.Caller.Key]++
	return w, nil
}

func (s *Service) remove(w *Watch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.watches, w)
	key := w.request.Caller.Key
	if s.perCaller[key]--; s.perCaller[key] == 0 {
		delete(s.perCaller, key)
	}
}

// Accept returns the part of a filter that r's caller gets.
func (s *Service) Accept(r *request.Request, asked wire.Filter) (wire.Filter, *wire.Error) {
	if len(asked.URIs) > s.MaxURIs {
		return asked, s.TooManyURIs()
	}
	view, seen := s.Registry.Catalog().View(r.Endpoint.View), map[string]bool{}
	asked.URIs = slices.DeleteFunc(asked.URIs, func(uri string) bool {
		if seen[uri] || len(uri) > topic.MaxURI {
			return true
		}
		seen[uri] = true
		entry, scopes := view.Resolve(uri)
		return entry == nil || !r.Caller.May(scopes)
	})
	return asked, nil
}

// TooManyURIs refuses a listener over the limit.
func (s *Service) TooManyURIs() *wire.Error {
	return wire.InvalidParams("a listener may name at most %d resources (max_listener_uris)", s.MaxURIs)
}

// End ends all watches, and those that are opened later.
func (s *Service) End() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
	for w := range s.watches {
		w.end(errShutdown)
	}
}

// Recheck ends the watches that the new settings would not have opened as they are.
func (s *Service) Recheck(guard *auth.Guard) {
	s.mu.Lock()
	s.guard = guard
	watches := slices.Collect(maps.Keys(s.watches))
	s.mu.Unlock()
	for _, w := range watches {
		s.recheck(w, guard)
	}
}

func (s *Service) recheck(w *Watch, guard *auth.Guard) {
	r := w.request
	if !s.Registry.Catalog().HasView(r.Endpoint.View) {
		w.end(errChanged)
	}
	// A program's own check has seen the request once, and may not expect it again.
	if r.HTTP == nil || guard.Verify != nil {
		return
	}
	caller, refusal := guard.Authenticate(r.HTTP, r.Endpoint)
	if refusal != nil || caller.Key != r.Caller.Key || !slices.Equal(caller.Scopes, r.Caller.Scopes) {
		w.end(errChanged)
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
