package legacy

import (
	"cmp"
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// restoreTime is how long a request waits for an HTTP+SSE stream to put back a state that Redis has lost.
const restoreTime = 3 * time.Second

// resume returns the terms of a session's requests. It also fills in s.Negotiated if that is in the store.
func (l *Layer) resume(ctx context.Context, from call.Sender, s *session) (terms call.Terms, refusal *wire.Error) {
	fields, refusal := l.readState(ctx, s, from.Endpoint.SSE)
	if refusal != nil {
		return terms, refusal
	}
	if fields[negotiatedField] != "" {
		// If the field cannot be read, the defaults below apply.
		_ = json.Unmarshal([]byte(fields[negotiatedField]), &s.Negotiated)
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

// readState returns the fields that a request needs. If the session is known to have
// a stream which the state does not name, the state was lost, and the stream is
// asked to put it back. A request goes on without a state that cannot be had,
// unless its response has to reach an HTTP+SSE stream on another replica.
func (l *Layer) readState(ctx context.Context, s *session, overSSE bool) (state, *wire.Error) {
	if s.ID == "" {
		return nil, nil
	}
	here := l.holdsStream(s)
	elsewhere := overSSE && !here
	load := func() (state, error) {
		return l.Store.load(ctx, s.ID, closedField, levelField, negotiatedField, streamField)
	}
	fields, err := load()
	missing := func() bool { return err == nil && !fields.closed() && fields[streamField] == "" }
	deadline := time.Now().Add(restoreTime)
	if missing() && (here || elsewhere) {
		_ = l.reloadStream(ctx, s) // The state shows whether this has worked.
		fields, err = load()
	}
	// The stream's replica may be later than this one in finding that Redis is back.
	for elsewhere && missing() && time.Now().Before(deadline) {
		time.Sleep(restoreTime / 30)
		fields, err = load()
	}
	switch {
	case fields.closed() || elsewhere && missing():
		return nil, errNoSession
	case elsewhere && err != nil:
		return nil, errStoreDown
	}
	return fields, nil
}

// holdsStream reports whether this replica holds the session's stream.
func (l *Layer) holdsStream(s *session) bool { return l.Hub.Heard(sessionTopic(s)) }
