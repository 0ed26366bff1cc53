package legacy

import (
	"crypto/rand"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

const (
	// batchRevision is the only revision with batches. It is also assumed for a request that names no revision.
	batchRevision = "2025-03-26"
	// linksRevision is the first revision with resource links.
	linksRevision = "2025-06-18"
	// emptyEventRevision is the first revision whose clients must accept an SSE event without data.
	emptyEventRevision = "2025-11-25"
	// sseRevision is the revision of the HTTP+SSE transport.
	sseRevision = "2024-11-05"

	// maxCapabilities is the most bytes of a client's capabilities that are kept as
	// they came. They are sealed into the session id, which must fit in a header.
	maxCapabilities = 512

	// lifetimeMargin is how long the state of a Streamable HTTP session outlives the session's id.
	lifetimeMargin = time.Second
)

// negotiated is what the client and the frontend agreed on in initialize.
type negotiated struct {
	Version      string         `json:"version"`
	Capabilities jsontext.Value `json:"capabilities,omitzero"`
}

// session is what a session id holds. A request that has no session id gets a
// session whose ID is empty.
type session struct {
	ID         string     `json:"id"`
	Negotiated negotiated `json:"hello,omitzero"`
	// Ends is when the session expires, in Unix seconds.
	Ends int64 `json:"ends"`
	// EndsWithStream marks a session that has exactly one stream, as with HTTP+SSE
	// and stdio. Its id is issued before initialize, so Negotiated cannot be sealed
	// into the id, and is kept in the store instead.
	EndsWithStream bool `json:"streamed,omitzero"`
	// BusVersion is the busVersion of the replica that issued the id, or zero for
	// version 1. Over HTTP+SSE, that is the replica which holds the stream.
	BusVersion int `json:"bus,omitzero"`

	// owner is the caller whose max_sessions_per_caller the session counts towards.
	owner string
}

// newSession starts a session over HTTP.
func (l *Layer) newSession(from call.Sender) *session {
	return &session{
		ID: rand.Text(), Ends: time.Now().Add(l.SessionTTL).Unix(),
		EndsWithStream: from.Endpoint.SSE, BusVersion: busVersion, owner: from.Identity(),
	}
}

func (s *session) ends() time.Time { return time.Unix(s.Ends, 0) }

// lifetime is how long the store keeps the session's state from now on.
func (s *session) lifetime() time.Duration {
	if s.EndsWithStream {
		return 3 * longestCheckInterval
	}
	return max(time.Until(s.ends()), 0) + lifetimeMargin
}

func (l *Layer) sealSession(from call.Sender, s *session) string {
	return l.Keys.SealText(wire.Marshal(s), s.ends(), "session", from.Caller.Key, from.Endpoint.View, l.Store.identity())
}

// openSession unseals a session id. Another caller's id gets the same refusal as
// a forged one, so the refusal reveals nothing.
func (l *Layer) openSession(from call.Sender, token string) (*session, *wire.Error) {
	s := &session{owner: from.Identity()}
	payload, err := l.Keys.OpenText(token, "session", from.Caller.Key, from.Endpoint.View, l.Store.identity())
	if err != nil || json.Unmarshal(payload, s) != nil || s.EndsWithStream != from.Endpoint.SSE {
		return nil, errNoSession
	}
	return s, nil
}

var errNoSession = wire.InvalidRequest(http.StatusNotFound, "unknown_session",
	"the session is unknown, closed or expired; start a new one")

func negotiate(c call.Call) negotiated {
	agreed := negotiated{Version: wire.LegacyVersions[0]}
	for _, version := range wire.LegacyVersions {
		if version == c.Params.ProtocolVersion {
			agreed.Version = version
		}
	}
	if c.Params.Capabilities.Kind() == '{' {
		agreed.Capabilities = wire.Marshal(c.Params.Capabilities)
	}
	if len(agreed.Capabilities) > maxCapabilities {
		agreed.Capabilities = wire.Marshal(wire.ParseCapabilities(agreed.Capabilities))
	}
	return agreed
}
