// Package legacy serves the revisions that open with initialize, by translating
// them to and from 2026-07-28. Nothing below it knows of them.
//
// Any replica serves any request of a session. What was negotiated is sealed
// into the session id, and what changes later is in a [Store]. The one replica
// that holds the session's stream is reached over the bus.
//
// In this package, a question is a request that the frontend sends to the client
// on a backend's behalf, such as an elicitation. An answer is the client's
// reaction to a question, and a response is the frontend's reaction to a request.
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
	"github.com/mcpfront/mcpfront/frontend/internal/parcel"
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
	// Parcels is nil for a single replica.
	Parcels *parcel.Post
	// Go runs a request in a goroutine that the frontend waits for when it drains.
	Go func(func())
	// Aborted is closed when the frontend can wait no longer for its requests.
	Aborted <-chan struct{}

	SessionTTL, StateTTL, CallTimeout, Lease        time.Duration
	MaxDepth, MaxMessageBytes, MaxSessionsPerCaller int
}

// Layer is safe for concurrent use.
type Layer struct {
	Options
	// questions counts the calls that wait for a client's answer.
	questions atomic.Int64
	// sseClients maps the session id of each HTTP+SSE client of this replica to its wire.Stream.
	sseClients sync.Map
}

// New returns a layer.
func New(options Options) *Layer { return &Layer{Options: options} }

// longestCheckInterval is a third of the time for which the state of an HTTP+SSE session outlives its replica.
const longestCheckInterval = 30 * time.Second

// checkInterval is how often a stream looks for a lost state or a silent call,
// and how often a call on another replica reminds the stream that it is running.
func (l *Layer) checkInterval() time.Duration {
	return min(max(l.Lease, time.Second), longestCheckInterval)
}

var errAnswerNotPassedOn = wire.Unavailable("redis_down",
	"the answer was not passed on, because Redis or the call that asked does not respond")

// takeOneWay handles a message that gets no response: a notification, or the
// client's answer to a question.
func (l *Layer) takeOneWay(ctx context.Context, c call.Call, s *session) *wire.Error {
	if c.Method == wire.Cancelled {
		l.Cancels.Cancel(ctx, &c, s.ID)
	} else if c.Method == "" && l.sendReply(ctx, s, string(c.ID), reply{Result: c.Result, Error: c.Error}) != nil {
		return errAnswerNotPassedOn
	}
	return nil
}

// request is a call together with its session and the way back to its client.
type request struct {
	call.Call
	out     *call.Outlet
	session *session
	// gone is closed once the client can no longer answer a question. It may be nil.
	gone <-chan struct{}
}

// cancellable is a request that its client can cancel. It must be passed to
// [Layer.serve], which stops tracking it.
type cancellable struct {
	request
	ctx     context.Context
	untrack func()
}

// track lets notifications/cancelled end a request. Losing the connection does
// not end it, because the legacy revisions say that this is no cancellation.
func (l *Layer) track(ctx context.Context, r request) cancellable {
	ctx, untrack := l.Cancels.Track(context.WithoutCancel(ctx), &r.Call, r.session.ID)
	return cancellable{r, ctx, untrack}
}

// serve returns a request's response, or nil if the request was cancelled.
func (l *Layer) serve(r cancellable) (response *wire.Response) {
	defer r.untrack()
	ctx := r.ctx
	defer call.Recover(ctx, l.Logger, func(failure *wire.Error) { response = &wire.Response{ID: r.ID, Err: failure} })
	var outcome call.Outcome
	switch r.Method {
	case wire.Initialize:
		if r.BadParams == nil {
			r.session.Negotiated = negotiate(r.Call)
			r.Version = r.session.Negotiated.Version
		}
		fallthrough
	case wire.Ping, wire.SetLevel, wire.Subscribe, wire.Unsubscribe, wire.Discover, wire.Listen:
		traced, record := l.Observer.Begin(ctx, &r.Call)
		outcome = record.End(&r.Call, l.serveSession(traced, r.request))
	default:
		outcome = l.playRounds(ctx, r.request)
	}
	if outcome.Err == wire.ErrCancelled {
		return nil
	}
	return &wire.Response{ID: r.ID, Result: downgrade(outcome.Result, r.Version), Err: downgradeError(outcome.Err, r.Method)}
}

// serveSession serves the methods that are about the session, and never reach the dispatcher.
func (l *Layer) serveSession(ctx context.Context, r request) (outcome call.Outcome) {
	if r.BadParams != nil {
		return call.Outcome{Err: r.BadParams}
	}
	switch r.Method {
	case wire.Initialize:
		outcome.Result = l.initialize(ctx, r)
	case wire.Ping:
	case wire.SetLevel:
		outcome.Err = l.setLevel(ctx, r)
	case wire.Subscribe:
		outcome.Entry, outcome.Err = l.subscribe(ctx, r)
	case wire.Unsubscribe:
		outcome.Err = l.unsubscribe(ctx, r)
	default:
		// An answer to server/discover would keep an HTTP+SSE client from falling back to initialize.
		outcome.Err = wire.MethodNotFound(r.Method)
	}
	return outcome
}

func (l *Layer) initialize(ctx context.Context, r request) wire.Result {
	if r.session.EndsWithStream {
		// If this cannot be stored, the session goes on with the default revision and no capabilities.
		_ = l.setField(ctx, r.session, negotiatedField, string(wire.Marshal(r.session.Negotiated)))
	}
	server := l.Dispatcher.Describe(&r.Call)
	return wire.Result{Body: wire.Object(wire.Marshal(struct {
		Version      string         `json:"protocolVersion"`
		Capabilities jsontext.Value `json:"capabilities"`
		ServerInfo   jsontext.Value `json:"serverInfo"`
		Instructions string         `json:"instructions,omitempty"`
	}{r.Version, server.Capabilities, server.ServerInfo, server.Instructions}))}
}

// find looks up the entry that a call names. The dispatcher does not know
// resources/subscribe, so that is looked up as a read of the same resource.
func (l *Layer) find(c call.Call) (dispatch.Target, *wire.Error) {
	if c.Method == wire.Subscribe {
		c.Message = &wire.Message{Method: wire.ReadResource, Params: wire.Params{URI: c.Params.URI}}
	}
	return l.Dispatcher.Find(&c)
}
