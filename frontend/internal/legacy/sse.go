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
	ctx, cancel := context.WithDeadline(ctx, s.ends())
	defer cancel()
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
	if r.Message != nil {
		if !r.IsRequest() {
			return acknowledge(out, l.accept(ctx, r, s))
		}
		// A client asks for more scope only on seeing the status.
		if _, refusal := l.Dispatcher.Find(r); refusal != nil && refusal.Status == http.StatusForbidden {
			return refusal
		}
	}
	// This also keeps a call from running whose answer could not be delivered.
	if l.tell(ctx, s, begun, nil) != nil {
		return errStoreDown
	}
	done := func() { _ = l.tell(ctx, s, finished, nil) } // The stream's wait for it has a limit.
	r.Stream, r.HTTP = relay{l, s}, r.HTTP.Clone(ctx)
	return acknowledge(out, l.start(ctx, exchange{Request: r, session: s}, body, done))
}
