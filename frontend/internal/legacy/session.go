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
	// batching is the one revision with batches, and what a request that names none is taken for.
	batching = "2025-03-26"
	// withLinks is the first revision with resource links.
	withLinks = "2025-06-18"
	// oldest is the revision of the HTTP+SSE transport.
	oldest = "2024-11-05"

	// maxCapabilities bounds what a session id, which is a header, holds of them.
	maxCapabilities = 512
)

// hello is what initialize negotiated.
type hello struct {
	Version      string         `json:"version"`
	Capabilities jsontext.Value `json:"capabilities,omitzero"`
}

// session is a client's conversation. The zero value is that of a request without one.
type session struct {
	ID    string `json:"id"`
	Hello hello  `json:"hello,omitzero"`
	// Ends is in Unix seconds.
	Ends int64 `json:"ends"`
	// Streamed marks a session that lives as long as its one stream, as with
	// HTTP+SSE and stdio. It is older than its hello, which is in the store.
	Streamed bool `json:"streamed,omitzero"`
}

func (l *Layer) newSession(streamed bool) *session {
	return &session{ID: rand.Text(), Ends: time.Now().Add(l.SessionTTL).Unix(), Streamed: streamed}
}

func (s *session) ends() time.Time { return time.Unix(s.Ends, 0) }

// lifetime is how long the store keeps the session's state from now on.
func (s *session) lifetime() time.Duration {
	if s.Streamed {
		return 3 * heartbeat
	}
	return max(time.Until(s.ends()), 0) + time.Second
}

func (l *Layer) sealSession(from call.Sender, s *session) string {
	return l.Keys.SealText(wire.Marshal(s), s.ends(), "session", from.Caller.Key, from.Endpoint.View, l.Store.identity())
}

// openSession does not tell another caller's session from one that never was.
func (l *Layer) openSession(from call.Sender, token string) (*session, *wire.Error) {
	s := &session{}
	payload, err := l.Keys.OpenText(token, "session", from.Caller.Key, from.Endpoint.View, l.Store.identity())
	if err != nil || json.Unmarshal(payload, s) != nil || s.Streamed != from.Endpoint.SSE {
		return nil, errNoSession
	}
	return s, nil
}

var errNoSession = wire.InvalidRequest(http.StatusNotFound, "unknown_session", "the session is unknown, closed or expired; start a new one")

func negotiate(c call.Call) hello {
	h := hello{Version: wire.LegacyVersions[0]}
	for _, version := range wire.LegacyVersions {
		if version == c.Params.ProtocolVersion {
			h.Version = version
		}
	}
	if c.Params.Capabilities.Kind() == '{' {
		h.Capabilities = wire.Marshal(c.Params.Capabilities)
	}
	if len(h.Capabilities) > maxCapabilities {
		h.Capabilities = wire.Marshal(wire.ParseCapabilities(h.Capabilities))
	}
	return h
}
