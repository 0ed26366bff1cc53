// Package legacy serves the revisions that open with initialize, by translating
// them to and from 2026-07-28. Nothing below it knows of them.
//
// Any replica serves any request of a session. What was negotiated is sealed
// into the session id, and what changes later is in a [Store]. The one replica
// that holds the session's stream is reached over the bus.
package legacy

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/auth"
	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/cancels"
	"github.com/mcpfront/mcpfront/frontend/internal/dispatch"
	"github.com/mcpfront/mcpfront/frontend/internal/listen"
	"github.com/mcpfront/mcpfront/frontend/internal/observe"
	"github.com/mcpfront/mcpfront/frontend/internal/ratelimit"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/seal"
	"github.com/mcpfront/mcpfront/subscribe"
)

// Options set a layer up. None has a default.
type Options struct {
	Dispatcher *dispatch.Dispatcher
	Listens    *listen.Service
	Cancels    *cancels.Table
	Observer   *observe.Observer
	Limiter    *ratelimit.Limiter
	Budget     *budget.Budget
	Hub        *subscribe.Hub
	Store      Store
	Site       *auth.Site
	Keys       *seal.Keys
	Logger     *slog.Logger
	// Go runs a request in a goroutine that the frontend waits for when it drains.
	Go func(func())
	// Aborted is closed when the frontend can wait no longer for its requests.
	Aborted <-chan struct{}

	SessionTTL, StateTTL, CallTimeout time.Duration
	MaxDepth, MaxMessageBytes         int
}

// Layer is safe for concurrent use.
type Layer struct {
	Options
	// questions counts the calls that wait for a client's answer.
	questions atomic.Int64
	// connected holds, by session id, the wire.Stream of each HTTP+SSE client of this replica.
	connected sync.Map
}

// New returns a layer.
func New(options Options) *Layer { return &Layer{Options: options} }

// accept takes in a message that gets no response.
func (l *Layer) accept(ctx context.Context, c call.Call, s *session) *wire.Error {
	if c.Method == wire.Cancelled {
		l.Cancels.Cancel(ctx, &c, s.ID)
	} else if c.Method == "" && l.answer(ctx, s, string(c.ID), reply{Result: c.Result, Error: c.Error}) != nil {
		return errStoreDown
	}
	return nil
}

// exchange is one request of a session.
type exchange struct {
	call.Call
	out     *call.Outlet
	session *session
	// gone is closed once the client can no longer answer a question. It may be nil.
	gone <-chan struct{}
}

// tracked is a request that its client can cancel. It must be served.
type tracked struct {
	exchange
	ctx     context.Context
	untrack func()
}

// track lets notifications/cancelled end a request. Losing the connection does not, as these revisions ask.
func (l *Layer) track(ctx context.Context, x exchange) tracked {
	ctx, untrack := l.Cancels.Track(context.WithoutCancel(ctx), &x.Call, x.session.ID)
	return tracked{x, ctx, untrack}
}

// serve returns a request's response, or nil if the request was cancelled.
func (l *Layer) serve(request tracked) (response *wire.Response) {
	defer request.untrack()
	ctx, x := request.ctx, request.exchange
	defer call.Recover(ctx, l.Logger, func(failure *wire.Error) { response = &wire.Response{ID: x.ID, Err: failure} })
	var outcome call.Outcome
	switch x.Method {
	case wire.Initialize:
		if x.BadParams == nil {
			x.session.Hello = negotiate(x.Call)
			x.Version = x.session.Hello.Version
		}
		fallthrough
	case wire.Ping, wire.SetLevel, wire.Subscribe, wire.Unsubscribe, wire.Discover, wire.Listen:
		traced, record := l.Observer.Begin(ctx, &x.Call)
		outcome = record.End(&x.Call, l.serveSession(traced, x))
	default:
		outcome = l.playRounds(ctx, x)
	}
	if outcome.Err == wire.ErrCancelled {
		return nil
	}
	return &wire.Response{ID: x.ID, Result: downgrade(outcome.Result, x.Version), Err: downgradeError(outcome.Err, x.Method)}
}

// serveSession serves the methods that are about the session, and never reach the dispatcher.
func (l *Layer) serveSession(ctx context.Context, x exchange) (outcome call.Outcome) {
	if x.BadParams != nil {
		return call.Outcome{Err: x.BadParams}
	}
	switch x.Method {
	case wire.Initialize:
		outcome.Result = l.initialize(ctx, x)
	case wire.Ping:
	case wire.SetLevel:
		outcome.Err = l.setLevel(ctx, x)
	case wire.Subscribe:
		outcome.Entry, outcome.Err = l.subscribe(ctx, x)
	case wire.Unsubscribe:
		outcome.Err = l.unsubscribe(ctx, x)
	default:
		// An answer to server/discover would keep an HTTP+SSE client from falling back to initialize.
		outcome.Err = wire.MethodNotFound(x.Method)
	}
	return outcome
}

func (l *Layer) initialize(ctx context.Context, x exchange) wire.Result {
	if x.session.Streamed {
		// Without Redis the session goes on with the defaults.
		_ = l.change(ctx, x.session, state{helloField: string(wire.Marshal(x.session.Hello))})
	}
	server := l.Dispatcher.Describe(x.Endpoint.View)
	return wire.Result{Body: wire.Object(wire.Marshal(struct {
		Version      string         `json:"protocolVersion"`
		Capabilities jsontext.Value `json:"capabilities"`
		ServerInfo   jsontext.Value `json:"serverInfo"`
		Instructions string         `json:"instructions,omitempty"`
	}{x.Version, server.Capabilities, server.ServerInfo, server.Instructions}))}
}

// find is the dispatcher's Find, for which subscribing to a resource is like reading it.
func (l *Layer) find(c call.Call) (dispatch.Target, *wire.Error) {
	if c.Method == wire.Subscribe {
		c.Message = &wire.Message{Method: wire.ReadResource, Params: wire.Params{URI: c.Params.URI}}
	}
	return l.Dispatcher.Find(&c)
}
