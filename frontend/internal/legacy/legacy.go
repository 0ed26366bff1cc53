// Package legacy serves the revisions that open with initialize, by translating
// them to and from 2026-07-28. Nothing below it knows of them.
//
// Any replica serves any request of a session. What was negotiated is sealed
// into the session id, and what changes later is in a [Store]. The one replica
// that holds the session's stream is reached over the bus.
package legacy

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/auth"
	"github.com/mcpfront/mcpfront/frontend/internal/dispatch"
	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/subscribe"
)

// Layer is safe for concurrent use. Its exported fields are set once, before that.
type Layer struct {
	Dispatcher *dispatch.Dispatcher
	Hub        *subscribe.Hub
	Store      Store
	Site       *auth.Site
	// Go runs a request in a goroutine that the frontend waits for when it drains.
	Go func(func())
	// Aborted is closed when the frontend can wait no longer for its requests.
	Aborted <-chan struct{}

	SessionTTL time.Duration
	MaxDepth   int

	// questions counts the calls that wait for a client's answer.
	questions atomic.Int64
}

// accept takes in a message that gets no response.
func (l *Layer) accept(ctx context.Context, r *request.Request, s *session) *wire.Error {
	if r.Method == wire.Cancelled {
		l.Dispatcher.Cancels.Cancel(ctx, r, s.ID)
	} else if r.Method == "" && l.answer(ctx, s, string(r.ID), reply{Result: r.Result, Error: r.Error}) != nil {
		return errStoreDown
	}
	return nil
}

// exchange is one request of a session.
type exchange struct {
	*request.Request
	session *session
	// gone is closed once the client can no longer answer a question. It may be nil.
	gone <-chan struct{}
}

// prepare makes a request one that can be cancelled, and returns the function
// that serves it. That gives nil for a request that was cancelled. Losing the
// connection cancels nothing, as these revisions ask.
func (l *Layer) prepare(ctx context.Context, x exchange) (serve func() *wire.Response) {
	ctx, done := l.Dispatcher.Cancels.Track(context.WithoutCancel(ctx), x.Request, x.session.ID)
	return func() *wire.Response {
		defer done()
		ctx := l.Dispatcher.Observer.Begin(ctx, x.Request)
		result, err := l.do(ctx, x)
		l.Dispatcher.Observer.End(ctx, x.Request, result, err)
		if err == wire.ErrCancelled {
			return nil
		}
		return &wire.Response{ID: x.ID, Result: downgrade(result, x.Version), Err: downgradeError(err, x.Method)}
	}
}

func (l *Layer) do(ctx context.Context, x exchange) (wire.Result, *wire.Error) {
	if x.BadParams != nil {
		return wire.Result{}, x.BadParams
	}
	switch x.Method {
	case wire.Initialize:
		return l.initialize(ctx, x)
	case wire.Ping:
		return wire.Result{}, nil
	case wire.SetLevel:
		return wire.Result{}, l.setLevel(ctx, x)
	case wire.Subscribe:
		return wire.Result{}, l.subscribe(ctx, x)
	case wire.Unsubscribe:
		return wire.Result{}, l.unsubscribe(ctx, x)
	case wire.Discover:
		// It came over HTTP+SSE. An answer would keep the client from falling back to initialize.
		return wire.Result{}, wire.MethodNotFound(x.Method)
	default:
		return l.call(ctx, x)
	}
}

func (l *Layer) initialize(ctx context.Context, x exchange) (wire.Result, *wire.Error) {
	x.session.Hello = negotiate(x.Request)
	x.Version = x.session.Hello.Version
	if x.session.Streamed {
		// Without Redis the session goes on with the defaults.
		_ = l.change(ctx, x.session, state{helloField: string(wire.Marshal(x.session.Hello))})
	}
	return wire.Result{Body: wire.Object(wire.Marshal(struct {
		Version      string         `json:"protocolVersion"`
		Capabilities jsontext.Value `json:"capabilities"`
		ServerInfo   jsontext.Value `json:"serverInfo"`
		Instructions string         `json:"instructions,omitempty"`
	}{x.Version, jsontext.Value(dispatch.Capabilities), l.Dispatcher.ServerInfo, l.Dispatcher.InstructionsFor(x.Request)}))}, nil
}
