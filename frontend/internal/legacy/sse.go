package legacy

import (
	"context"
	"net/http"
	"net/url"

	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// The methods of this file serve the HTTP+SSE transport. Each answers through
// out, or else returns the refusal.

// The query parameters of the message endpoint.
const (
	sessionParameter = "sessionId"
	// ViewParameter names the view for which the stream was opened.
	ViewParameter = "view"
)

// Connect opens a session, and serves its stream.
func (l *Layer) Connect(ctx context.Context, r *request.Request, out *wire.Responder) *wire.Error {
	s := l.newSession(true)
	st, refusal := l.openStream(ctx, r, s)
	if refusal != nil {
		return refusal
	}
	defer st.close(ctx)
	endpoint := l.Site.MessagePath() + "?" + sessionParameter + "=" + l.sealSession(r, s)
	if r.Endpoint.View != "" {
		endpoint += "&" + ViewParameter + "=" + url.QueryEscape(r.Endpoint.View)
	}
	if st.load(ctx) == nil && out.SendEndpoint(endpoint) == nil {
		out.KeepAlive()
		st.run(ctx)
	}
	return nil
}

// PostMessage takes a message, or with r.Message nil the batch in body. This
// replica carries it out, and sends the answer to the one with the stream.
func (l *Layer) PostMessage(ctx context.Context, r *request.Request, body []byte, out *wire.Responder) *wire.Error {
	s, refusal := l.openSession(r, r.HTTP.URL.Query().Get(sessionParameter))
	if refusal == nil {
		refusal = l.resume(ctx, r, s)
	}
	if refusal != nil {
		return refusal
	}
	if r.Message != nil && r.IsRequest() {
		// A client asks for more scope only on seeing the status.
		if _, refusal := l.Dispatcher.Find(r); refusal != nil && refusal.Status == http.StatusForbidden {
			return refusal
		}
	}
	r.Stream, r.HTTP = relay{l, s}, r.HTTP.Clone(ctx)
	if refusal := l.start(ctx, exchange{Request: r, session: s}, body); refusal != nil {
		return refusal
	}
	out.RespondEmpty(http.StatusAccepted)
	return nil
}

// start takes a message of a streamed session, or with x.Message nil the batch
// in body. It waits only for a request on which later ones depend.
func (l *Layer) start(ctx context.Context, x exchange, body []byte) *wire.Error {
	var run func()
	switch {
	case x.Message == nil:
		serve, refusal := l.prepareBatch(ctx, x, body)
		if refusal != nil {
			return refusal
		}
		run = func() {
			if batch := serve(); len(batch) > 0 {
				l.deliver(ctx, x, batch)
			}
		}
	case x.IsRequest():
		serve := l.prepare(ctx, x)
		run = func() {
			if response := serve(); response != nil {
				l.deliver(ctx, x, response)
			}
		}
	default:
		l.accept(ctx, x.Request, x.session)
		return nil
	}
	if x.Message != nil && changesSession(x.Method) {
		run()
	} else {
		l.Go(run)
	}
	return nil
}

func (l *Layer) deliver(ctx context.Context, x exchange, answer wire.Outgoing) {
	if err := x.Stream.Send(answer); err != nil {
		l.Dispatcher.Logger.WarnContext(ctx, "an answer did not reach its session's stream", "error", err)
	}
}
