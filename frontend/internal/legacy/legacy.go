// Package legacy serves the revisions that open with initialize, by translating
// them to and from 2026-07-28. Nothing below it knows of them.
//
// Any replica serves any request of a session. What was negotiated is sealed
// into the session id, and what changes later is in a [Store]. The one replica
// that holds the session's stream is reached over the bus.
package legacy

import (
	"cmp"
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/auth"
	"github.com/mcpfront/mcpfront/frontend/internal/dispatch"
	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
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

var errStoreDown = wire.Unavailable("redis_down", "this needs Redis, which does not answer")

// resume reads a session's state into s and r. While Redis is down, a session
// goes on as it was negotiated.
func (l *Layer) resume(ctx context.Context, r *request.Request, s *session) *wire.Error {
	var fields state
	var err error
	if s.ID != "" {
		fields, err = l.Store.load(ctx, s.ID, closedField, levelField, helloField, streamField)
	}
	if fields[closedField] != "" || r.Endpoint.SSE && err == nil && fields[streamField] == "" && !l.holds(s) {
		return errNoSession
	}
	if r.Endpoint.SSE && err != nil && !l.holds(s) {
		return errStoreDown
	}
	if fields[helloField] != "" {
		_ = json.Unmarshal([]byte(fields[helloField]), &s.Hello) // Without it the defaults hold.
	}
	r.Version, r.Capabilities = s.Hello.Version, s.Hello.Capabilities
	if r.Version == "" && r.Endpoint.SSE {
		r.Version = oldest
	}
	r.Version = cmp.Or(r.Version, batching)
	if len(r.Capabilities) == 0 {
		r.Capabilities = jsontext.Value("{}")
	}
	level, _ := wire.ParseLogLevel(fields[levelField])
	r.LogLevel = cmp.Or(level, pb.LogLevel_LOG_LEVEL_INFO)
	return nil
}

// holds reports whether this replica holds the session's stream.
func (l *Layer) holds(s *session) bool { return l.Hub.Heard(sessionTopic(s)) }

// accept takes in a message that gets no response.
func (l *Layer) accept(ctx context.Context, r *request.Request, s *session) {
	switch r.Method {
	case "":
		l.answer(ctx, s, string(r.ID), reply{Result: r.Result, Error: r.Error})
	case wire.Cancelled:
		l.Dispatcher.Cancels.Cancel(ctx, r, s.ID)
	}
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
		if _, err := wire.ParseLogLevel(x.Params.Level); err != nil || x.Params.Level == "" {
			return wire.Result{}, cmp.Or(err, wire.Malformed(`params needs "level"`))
		}
		return wire.Result{}, l.change(ctx, x.session, state{levelField: x.Params.Level})
	case wire.Subscribe:
		return wire.Result{}, l.subscribe(ctx, x)
	case wire.Unsubscribe:
		return wire.Result{}, l.change(ctx, x.session, state{subscribedField + x.Params.URI: ""})
	default:
		return l.call(ctx, x)
	}
}

// changesSession reports whether later requests depend on this one.
func changesSession(method string) bool {
	return method == wire.Initialize || method == wire.SetLevel || method == wire.Subscribe || method == wire.Unsubscribe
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

func (l *Layer) subscribe(ctx context.Context, x exchange) *wire.Error {
	if _, refusal := l.Dispatcher.Find(x.Request); refusal != nil {
		return refusal
	}
	accepted, _ := l.Dispatcher.Listens.Accept(x.Request, wire.Filter{URIs: []string{x.Params.URI}})
	if len(accepted.URIs) == 0 {
		return wire.InvalidParams("the URI is too long to subscribe to")
	}
	field := subscribedField + x.Params.URI
	fields, _ := l.Store.load(ctx, x.session.ID) // If Redis is down, saving says so.
	if fields[field] == "" && len(fields.filter().URIs) >= l.Dispatcher.Listens.MaxURIs {
		return l.Dispatcher.Listens.TooManyURIs()
	}
	return l.change(ctx, x.session, state{field: "1"})
}

var errSessionNeeded = wire.InvalidRequest(http.StatusBadRequest, "no_session", "this needs the Mcp-Session-Id header that initialize returns")

// change saves fields, and waits until the session's stream, if it has one, acts on them.
func (l *Layer) change(ctx context.Context, s *session, fields state) *wire.Error {
	if s.ID == "" {
		return errSessionNeeded
	}
	if l.Store.save(ctx, s.ID, s.lifetime(), fields) != nil {
		return errStoreDown
	}
	// A stream that opens now marks itself before it reads the state, so one side sees the other.
	if marks, _ := l.Store.load(ctx, s.ID, streamField); marks[streamField] != "" || l.holds(s) {
		l.nudge(ctx, s)
	}
	return nil
}
