package legacy

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/ratelimit"
	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

var (
	errStoreDown     = wire.Unavailable("redis_down", "this needs Redis, which does not answer")
	errSessionNeeded = wire.InvalidRequest(http.StatusBadRequest, "no_session",
		"this needs the Mcp-Session-Id header that initialize returns")
)

func (l *Layer) setLevel(ctx context.Context, r request) *wire.Error {
	if _, err := wire.ParseLogLevel(r.Params.Level); err != nil || r.Params.Level == "" {
		return cmp.Or(err, wire.Malformed(`params needs "level"`))
	}
	return l.setField(ctx, r.session, levelField, r.Params.Level)
}

// subscribe also returns the entry that owns the resource, if there is one.
func (l *Layer) subscribe(ctx context.Context, r request) (*catalog.Entry, *wire.Error) {
	uri, s := r.Params.URI, r.session
	target, refusal := l.find(r.Call)
	if refusal == nil {
		refusal = l.Limiter.Allow(ctx, target.Rates, ratelimit.Use{Entry: target.Entry, URI: uri, Caller: r.Identity()})
	}
	if refusal != nil {
		return target.Entry, refusal
	}
	if len(uri) > topic.MaxURI {
		return target.Entry, wire.InvalidParams("the URI is too long to subscribe to")
	}
	return target.Entry, l.change(ctx, s, func(ctx context.Context) error {
		return l.Store.subscribe(ctx, s.ID, s.lifetime(), uri, l.Listens.MaxURIs)
	})
}

func (l *Layer) unsubscribe(ctx context.Context, r request) *wire.Error {
	uri, s := r.Params.URI, r.session
	if uri == "" {
		return wire.Malformed(`params needs "uri"`)
	}
	if len(uri) > topic.MaxURI {
		// No session can have subscribed to it, and the store must not note it.
		return nil
	}
	return l.change(ctx, s, func(ctx context.Context) error {
		return l.Store.unsubscribe(ctx, s.ID, s.lifetime(), uri, l.Listens.MaxURIs)
	})
}

func (l *Layer) setField(ctx context.Context, s *session, name, value string) *wire.Error {
	return l.change(ctx, s, func(ctx context.Context) error { return l.Store.set(ctx, s.ID, s.lifetime(), name, value) })
}

// change calls write, which changes the session's state, and waits until the
// session's stream, if it has one, has acted on the change.
func (l *Layer) change(ctx context.Context, s *session, write func(context.Context) error) *wire.Error {
	if s.ID == "" {
		return errSessionNeeded
	}
	// A client that hangs up after the write must not keep the session from being counted.
	ctx = context.WithoutCancel(ctx)
	if err := write(ctx); errors.Is(err, errTooManyURIs) {
		return wire.TooManyURIs(l.Listens.MaxURIs)
	} else if err != nil {
		return errStoreDown
	}
	// A stream that opens just now writes its id before it reads the state.
	// So either it finds this change, or this finds its id.
	fields, unread := l.Store.load(ctx, s.ID, closedField, streamField, endedField)
	var err error
	switch {
	case unread != nil || fields.streaming() || l.holdsStream(s):
		err = l.reloadStream(ctx, s)
	case fields[streamField] == "":
		// There may be a stream whose state was lost. Mostly there is no stream, so no reply is awaited.
		err = l.tellStream(ctx, s, kindReload, nil)
	}
	if fields.idle() {
		err = errors.Join(err, l.retire(ctx, s))
	}
	if err != nil {
		return errStoreDown
	}
	return nil
}

// retire counts a session whose state no open stream needs towards max_sessions_per_caller.
func (l *Layer) retire(ctx context.Context, s *session) error {
	// The store forgets first the session whose count expires first. Counting each for the longest lifetime
	// makes that the one changed least recently. A closed HTTP+SSE session is counted briefly, and so goes sooner.
	longest := max(l.SessionTTL+lifetimeMargin, s.lifetime())
	countedFor := longest
	if s.EndsWithStream {
		countedFor = s.lifetime()
	}
	return l.Store.retire(ctx, s.owner, s.ID, time.Now().Add(countedFor), longest, l.MaxSessionsPerCaller)
}
