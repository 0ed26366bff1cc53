package legacy

import (
	"context"
	"net/http"

	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// The methods of this file serve the Streamable HTTP transport. Each answers
// through out, or else returns the refusal.

// Post serves a POST of one message.
func (l *Layer) Post(ctx context.Context, r *request.Request, out *wire.Responder) *wire.Error {
	s, refusal := l.sessionOf(ctx, r)
	if refusal != nil {
		return refusal
	}
	if !r.IsRequest() {
		return acknowledge(out, l.accept(ctx, r, s))
	}
	if r.Method != wire.Initialize {
		out.KeepAlive()
	}
	response := l.prepare(ctx, exchange{r, s, ctx.Done()})()
	if response == nil {
		out.Abandon()
		return nil
	}
	if r.Method == wire.Initialize && response.Err == nil {
		out.Header().Set(wire.SessionHeader, l.sealSession(r, s))
	}
	out.Respond(response)
	r.Loan.Return()
	return nil
}

// acknowledge answers a POST that was taken, unless it was refused.
func acknowledge(out *wire.Responder, refusal *wire.Error) *wire.Error {
	if refusal == nil {
		out.RespondEmpty(http.StatusAccepted)
	}
	return refusal
}

// PostBatch serves a POST of a JSON array.
func (l *Layer) PostBatch(ctx context.Context, r *request.Request, body []byte, out *wire.Responder) *wire.Error {
	s, refusal := l.sessionOf(ctx, r)
	if refusal != nil {
		return refusal
	}
	serve, refusal := l.prepareBatch(ctx, exchange{r, s, ctx.Done()}, body)
	if refusal != nil {
		return refusal
	}
	out.KeepAlive()
	if batch := serve(); len(batch) > 0 {
		out.RespondBatch(batch)
	} else {
		out.RespondEmpty(http.StatusAccepted)
	}
	return nil
}

// Get serves the session's stream.
func (l *Layer) Get(ctx context.Context, r *request.Request, out *wire.Responder) *wire.Error {
	s, refusal := l.sessionOf(ctx, r)
	if refusal != nil {
		return refusal
	}
	ctx, cancel := context.WithDeadline(ctx, s.ends())
	defer cancel()
	st, refusal := l.openStream(ctx, r, s)
	if refusal != nil {
		return refusal
	}
	defer st.close(ctx)
	if st.load(ctx) == nil && out.Send() == nil {
		out.KeepAlive()
		st.run(ctx)
	}
	out.Abandon()
	return nil
}

// Delete closes the session.
func (l *Layer) Delete(ctx context.Context, r *request.Request, out *wire.Responder) *wire.Error {
	s, refusal := l.sessionOf(ctx, r)
	if refusal == nil {
		refusal = l.change(ctx, s, state{closedField: "1"})
	}
	if refusal == nil {
		l.dismissQuestions(ctx, s)
		out.RespondEmpty(http.StatusOK)
	}
	return refusal
}

func (l *Layer) sessionOf(ctx context.Context, r *request.Request) (*session, *wire.Error) {
	if r.Message != nil && r.Method == wire.Initialize {
		return l.newSession(false), nil
	}
	s := &session{Hello: hello{Version: wire.First(r.Header(), wire.VersionHeader)}}
	if token := wire.First(r.Header(), wire.SessionHeader); token != "" {
		var refusal *wire.Error
		if s, refusal = l.openSession(r, token); refusal != nil {
			return nil, refusal
		}
	}
	return s, l.resume(ctx, r, s)
}
