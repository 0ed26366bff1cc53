package legacy

import (
	"context"
	"net/http"
	"net/url"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// The methods of this file serve the HTTP+SSE transport. Each writes its response
// to the responder, or else returns a refusal for its caller to write.

// The query parameters of the message endpoint.
const (
	sessionParameter = "sessionId"
	// ViewParameter names the view for which the stream was opened.
	ViewParameter = "view"
)

// Connect opens a session, and serves its stream.
func (l *Layer) Connect(ctx context.Context, c call.Call, responder *wire.Responder) *wire.Error {
	s := l.newSession(c.Sender)
	ctx, cancel := context.WithDeadline(ctx, s.ends())
	defer cancel()
	st, refusal := l.openStream(ctx, c.Sender, responder, s)
	if refusal != nil {
		return refusal
	}
	defer st.close(ctx)
	l.sseClients.Store(s.ID, responder)
	defer l.sseClients.Delete(s.ID)
	endpoint := l.Site.MessagePath() + "?" + sessionParameter + "=" + l.sealSession(c.Sender, s)
	if c.Endpoint.View != "" {
		endpoint += "&" + ViewParameter + "=" + url.QueryEscape(c.Endpoint.View)
	}
	if st.refresh(ctx) == nil && responder.SendEndpoint(endpoint) == nil {
		responder.KeepAlive()
		st.run(ctx)
	}
	return nil
}

// PostMessage handles a message, or else a batch. This replica carries it out, and
// sends the response to the replica that holds the stream. query is that of the POST's URL.
func (l *Layer) PostMessage(ctx context.Context, c call.Call, batch []byte, query url.Values, out *call.Outlet, responder *wire.Responder) *wire.Error {
	s, refusal := l.openSession(c.Sender, query.Get(sessionParameter))
	if refusal == nil {
		c.Terms, refusal = l.resume(ctx, c.Sender, s)
	}
	if refusal != nil {
		return refusal
	}
	if batch == nil && !c.IsRequest() {
		return respondAccepted(responder, l.takeOneWay(ctx, c, s))
	}
	// A client asks for more scope only if the POST itself gets 403, so scopes are checked before the 202.
	if _, refusal := l.find(*l.Dispatcher.Inner(ctx, &c)); refusal != nil && refusal.Status == http.StatusForbidden {
		return refusal
	}
	stream, refusal := l.beginSSECall(ctx, s)
	if refusal != nil {
		return refusal
	}
	// The call outlives this POST, and an embedding program may use the POST's header again.
	c.Header, out.Stream = c.Header.Clone(), stream
	return respondAccepted(responder, l.startOnStream(ctx, request{Call: c, out: out, session: s}, batch))
}
