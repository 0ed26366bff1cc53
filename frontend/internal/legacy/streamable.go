package legacy

import (
	"context"
	"net/http"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// The methods of this file serve the Streamable HTTP transport. Each answers
// through its responder, or else returns the refusal.

// Post serves a POST of a message, or else of a batch.
func (l *Layer) Post(ctx context.Context, c call.Call, batchBody []byte, out *call.Outlet, responder *wire.Responder) *wire.Error {
	s, terms, refusal := l.sessionOf(ctx, c)
	c.Terms = terms
	x := exchange{c, out, s, ctx.Done()}
	switch {
	case refusal != nil:
		return refusal
	case batchBody != nil:
		b, refusal := l.takeBatch(ctx, x, batchBody)
		if refusal != nil {
			return refusal
		}
		responder.KeepAlive()
		responder.RespondBatch(l.serveBatch(b, out))
	case !c.IsRequest():
		return acknowledge(responder, l.accept(ctx, c, s))
	case c.Method == wire.Initialize:
		response := l.serve(l.track(ctx, x))
		if response.Err == nil {
			responder.Header().Set(wire.SessionHeader, l.sealSession(c.Sender, s))
		}
		responder.Respond(response)
	default:
		responder.KeepAlive()
		responder.Respond(l.serve(l.track(ctx, x)))
	}
	return nil
}

// acknowledge answers a POST that was taken, unless it was refused.
func acknowledge(responder *wire.Responder, refusal *wire.Error) *wire.Error {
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
	if st.load(ctx) == nil && responder.Send() == nil {
		responder.KeepAlive()
		st.run(ctx)
	}
	responder.Abandon()
	return nil
}

// Delete closes the session.
func (l *Layer) Delete(ctx context.Context, c call.Call, responder *wire.Responder) *wire.Error {
	s, _, refusal := l.sessionOf(ctx, c)
	if refusal == nil {
		refusal = l.change(ctx, s, state{closedField: "1"})
	}
	if refusal == nil {
		l.dismissQuestions(ctx, s)
		responder.RespondEmpty(http.StatusOK)
	}
	return refusal
}

func (l *Layer) sessionOf(ctx context.Context, c call.Call) (s *session, terms call.Terms, refusal *wire.Error) {
	if c.Method == wire.Initialize {
		return l.newSession(false), terms, nil
	}
	s = &session{Hello: hello{Version: wire.First(c.Header, wire.VersionHeader)}}
	if token := wire.First(c.Header, wire.SessionHeader); token != "" {
		if s, refusal = l.openSession(c.Sender, token); refusal != nil {
			return nil, terms, refusal
		}
	}
	terms, refusal = l.resume(ctx, c.Sender, s)
	return s, terms, refusal
}
