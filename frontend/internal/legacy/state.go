package legacy

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// restoreTime is how long a stream gets to put its state back into a Redis that restarted empty.
const restoreTime = 3 * time.Second

var (
	errStoreDown     = wire.Unavailable("redis_down", "this needs Redis, which does not answer")
	errSessionNeeded = wire.InvalidRequest(http.StatusBadRequest, "no_session", "this needs the Mcp-Session-Id header that initialize returns")
)

// resume reads a session's state into s and r.
func (l *Layer) resume(ctx context.Context, r *request.Request, s *session) *wire.Error {
	fields, refusal := l.read(ctx, s, r.Endpoint.SSE && !l.holds(s))
	if refusal != nil {
		return refusal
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

// read returns what a request needs of the state. While Redis is down a session
// goes on without it, unless it is relayed: its answers go to another replica's stream.
func (l *Layer) read(ctx context.Context, s *session, relayed bool) (state, *wire.Error) {
	if s.ID == "" {
		return nil, nil
	}
	for deadline := time.Now().Add(restoreTime); ; time.Sleep(restoreTime / 30) {
		fields, err := l.Store.load(ctx, s.ID, closedField, levelField, helloField, streamField)
		switch {
		case fields[closedField] != "":
			return nil, errNoSession
		case !relayed || fields[streamField] != "":
			return fields, nil
		case err != nil:
			return nil, errStoreDown
		case time.Now().After(deadline):
			return nil, errNoSession
		}
	}
}

// holds reports whether this replica holds the session's stream.
func (l *Layer) holds(s *session) bool { return l.Hub.Heard(sessionTopic(s)) }

func (l *Layer) setLevel(ctx context.Context, x exchange) *wire.Error {
	if _, err := wire.ParseLogLevel(x.Params.Level); err != nil || x.Params.Level == "" {
		return cmp.Or(err, wire.Malformed(`params needs "level"`))
	}
	return l.change(ctx, x.session, state{levelField: x.Params.Level})
}

func (l *Layer) subscribe(ctx context.Context, x exchange) *wire.Error {
	if _, refusal := l.Dispatcher.Find(x.Request); refusal != nil {
		return refusal
	}
	x.Params.RequestState = "" // It is unchecked, and would choose another allowance.
	if refusal := l.Dispatcher.Limiter.Allow(ctx, *l.Dispatcher.Rates.Load(), x.Request); refusal != nil {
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

func (l *Layer) unsubscribe(ctx context.Context, x exchange) *wire.Error {
	if x.Params.URI == "" {
		return wire.Malformed(`params needs "uri"`)
	}
	return l.change(ctx, x.session, state{subscribedField + x.Params.URI: ""})
}

// change saves fields, and waits until the session's stream, if it has one, acts on them.
func (l *Layer) change(ctx context.Context, s *session, fields state) *wire.Error {
	if s.ID == "" {
		return errSessionNeeded
	}
	if l.Store.save(ctx, s.ID, s.lifetime(), fields) != nil {
		return errStoreDown
	}
	// A stream that opens now marks itself before it reads the state, so one side sees the other.
	marks, err := l.Store.load(ctx, s.ID, streamField, endedField)
	if (err != nil || marks.streaming() || l.holds(s)) && l.nudge(ctx, s) != nil {
		return errStoreDown
	}
	return nil
}
