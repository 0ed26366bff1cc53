package legacy

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/ratelimit"
	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// restoreTime is how long a stream gets to put its state back into a Redis that restarted empty.
const restoreTime = 3 * time.Second

var (
	errStoreDown     = wire.Unavailable("redis_down", "this needs Redis, which does not answer")
	errSessionNeeded = wire.InvalidRequest(http.StatusBadRequest, "no_session", "this needs the Mcp-Session-Id header that initialize returns")
)

// resume reads a session's state into s, and returns the terms of its requests.
func (l *Layer) resume(ctx context.Context, from call.Sender, s *session) (terms call.Terms, refusal *wire.Error) {
	fields, refusal := l.read(ctx, s, from.Endpoint.SSE && !l.holdsStream(s))
	if refusal != nil {
		return terms, refusal
	}
	if fields[negotiatedField] != "" {
		_ = json.Unmarshal([]byte(fields[negotiatedField]), &s.Negotiated) // If it cannot be read, the defaults below apply.
	}
	terms.Version, terms.SessionCapabilities = s.Negotiated.Version, s.Negotiated.Capabilities
	if terms.Version == "" && from.Endpoint.SSE {
		terms.Version = sseRevision
	}
	terms.Version = cmp.Or(terms.Version, batchRevision)
	if len(terms.SessionCapabilities) == 0 {
		terms.SessionCapabilities = jsontext.Value("{}")
	}
	level, _ := wire.ParseLogLevel(fields[levelField])
	terms.LogLevel = cmp.Or(level, pb.LogLevel_LOG_LEVEL_INFO)
	return terms, nil
}

// read returns what a request needs of the state. While Redis is down a session
// goes on without it, unless it is relayed: its answers go to another replica's stream.
func (l *Layer) read(ctx context.Context, s *session, relayed bool) (state, *wire.Error) {
	if s.ID == "" {
		return nil, nil
	}
	for deadline := time.Now().Add(restoreTime); ; time.Sleep(restoreTime / 30) {
		fields, err := l.Store.load(ctx, s.ID, closedField, levelField, negotiatedField, streamField)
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

// holdsStream reports whether this replica holds the session's stream.
func (l *Layer) holdsStream(s *session) bool { return l.Hub.Heard(sessionTopic(s)) }

func (l *Layer) setLevel(ctx context.Context, r request) *wire.Error {
	if _, err := wire.ParseLogLevel(r.Params.Level); err != nil || r.Params.Level == "" {
		return cmp.Or(err, wire.Malformed(`params needs "level"`))
	}
	return l.change(ctx, r.session, state{levelField: r.Params.Level})
}

// subscribe also returns the entry that owns the resource, if there is one.
func (l *Layer) subscribe(ctx context.Context, r request) (*catalog.Entry, *wire.Error) {
	uri := r.Params.URI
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
	fields, _ := l.Store.load(ctx, r.session.ID) // If Redis is down, saving says so.
	if fields[subscribedField+uri] == "" && len(fields.filter().URIs) >= l.Listens.MaxURIs {
		return target.Entry, wire.TooManyURIs(l.Listens.MaxURIs)
	}
	return target.Entry, l.change(ctx, r.session, state{subscribedField + uri: "1"})
}

func (l *Layer) unsubscribe(ctx context.Context, r request) *wire.Error {
	if r.Params.URI == "" {
		return wire.Malformed(`params needs "uri"`)
	}
	return l.change(ctx, r.session, state{subscribedField + r.Params.URI: ""})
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
	if (err != nil || marks.streaming() || l.holdsStream(s)) && l.nudge(ctx, s) != nil {
		return errStoreDown
	}
	return nil
}
