package legacy

import (
	"context"
	"net/http"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// The methods of this file serve the Streamable HTTP transport. Each writes its
// response to the responder, or else returns a refusal for its caller to write.

// Post serves a POST of a message, or else of a batch.
func (l *Layer) Post(ctx context.Context, c call.Call, batchBody []byte, out *call.Outlet, responder *wire.Responder) *wire.Error {
	s, terms, refusal := l.sessionOf(ctx, c)
	c.Terms = terms
	r := request{c, out, s, ctx.Done()}
	switch {
	case refusal != nil:
		return refusal
	case batchBody != nil:
		b, refusal := l.takeBatch(ctx, r, batchBody)
		if refusal != nil {
			return refusal
		}
		responder.KeepAlive()
		responder.RespondBatch(l.serveBatch(b, out))
	case !c.IsRequest():
		return respondAccepted(responder, l.takeOneWay(ctx, c, s))
	case c.Method == wire.Initialize:
		response := l.serve(l.track(ctx, r))
		if response.Err == nil {
			responder.Header().Set(wire.SessionHeader, l.sealSession(c.Sender, s))
		}
		responder.Respond(response)
	default:
		responder.KeepAlive()
		responder.Respond(l.serve(l.track(ctx, r)))
	}
	return nil
}

// respondAccepted responds with 202 if refusal is nil, and returns refusal.
func respondAccepted(responder *wire.Responder, refusal *wire.Error) *wire.Error {
	if refusal == nil {
		responder.RespondEmpty(http.StatusAccepted)
	}
	return refusal
}

// Get serves the session's stream.
func (l *Layer) Get(ctx context.Context, c call.Call, responder *wire.Responder) *wire.Error {
	s, _, refusal := l.sessionOf(ctx, c)
	if refusal != nil {
		return refusal
	}
	ctx, cancel := context.WithDeadline(ctx, s.ends())
	defer cancel()
	st, refusal := l.openStream(ctx, c.Sender, responder, s)
	if refusal != nil {
		return refusal
	}
	defer st.close(ctx)
	// The Go SDK closes its session for good once six streams in a row have brought no new event id.
	responder.SetEventID(st.id, openingMessage(s, st.id))
	st.reopened = c.Header.Get("Last-Event-ID") != ""
	if st.refresh(ctx) == nil && responder.Send() == nil {
		responder.KeepAlive()
		st.run(ctx)
	}
	responder.Abandon()
	return nil
}

// openingMessage returns the data of the event that carries a stream's id. Clients
// of the older revisions may fail on an event without data, so they get a ping.
// Their answer is dropped, because no question has its id.
func openingMessage(s *session, streamID string) wire.Outgoing {
	if s.Negotiated.Version >= emptyEventRevision {
		return nil
	}
	return wire.Call{ID: wire.Marshal("ping-" + streamID), Method: wire.Ping}
}

// Delete closes the session.
func (l *Layer) Delete(ctx context.Context, c call.Call, responder *wire.Responder) *wire.Error {
	s, _, refusal := l.sessionOf(ctx, c)
	if refusal == nil {
		refusal = l.setField(ctx, s, closedField, "1")
	}
	if refusal == nil {
		l.announceGone(ctx, s)
		responder.RespondEmpty(http.StatusOK)
	}
	return refusal
}

// sessionOf returns the session of a request: a new one for initialize, and
// otherwise the one that its header names, if any.
func (l *Layer) sessionOf(ctx context.Context, c call.Call) (s *session, terms call.Terms, refusal *wire.Error) {
	if c.Method == wire.Initialize {
		return l.newSession(c.Sender), terms, nil
	}
	s = &session{Negotiated: negotiated{Version: wire.First(c.Header, wire.VersionHeader)}}
	if token := wire.First(c.Header, wire.SessionHeader); token != "" {
		if s, refusal = l.openSession(c.Sender, token); refusal != nil {
			return nil, terms, refusal
		}
	}
	terms, refusal = l.resume(ctx, c.Sender, s)
	return s, terms, refusal
}
