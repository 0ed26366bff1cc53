package frontend

import (
	"context"
	"io"
	"net/http"

	"github.com/mcpfront/mcpfront/frontend/internal/auth"
	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/legacy"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// ServeHTTP serves MCP at the config's Path and below it, HTTP+SSE at "sse"
// beside it, and OAuth's metadata under /.well-known.
func (f *Frontend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	responder := wire.NewResponder(w, r, wire.Timing{KeepAlive: f.config.Limits.KeepAlive, WriteTimeout: f.config.Limits.WriteTimeout})
	defer responder.Close()
	if isClosed(f.draining) {
		w.Header().Set("Connection", "close")
	}
	c := call.New(call.Sender{Address: f.proxies.Source(r), Authority: auth.AuthorityOf(r), Header: r.Header})
	answered, refusal := f.checkBrowser(w, r)
	if answered || refusal == nil && f.serveMetadata(w, r) {
		return
	}
	if refusal == nil {
		refusal = f.identify(r, &c.Sender)
	}
	if refusal == nil {
		refusal = f.awaitReady(r.Context())
	}
	if refusal == nil {
		refusal = f.route(r, c, responder)
	}
	if refusal != nil {
		f.refuseUnread(r, c, responder, refusal)
	}
}

// refuseUnread refuses a request whose body may still be on its way. Over HTTP/1 it then takes the
// body, since closing the connection would reset it before many clients have read the answer.
func (f *Frontend) refuseUnread(r *http.Request, c *call.Call, responder *wire.Responder, refusal *wire.Error) {
	response := f.refuse(r.Context(), c, refusal)
	if r.ProtoMajor > 1 || r.ContentLength == 0 || refusal.Status == 0 {
		responder.Respond(response)
		return
	}
	responder.RespondEarly(response)
	_, _ = io.CopyN(io.Discard, r.Body, int64(f.config.Limits.MaxMessageBytes)) // read_timeout ends it.
}

// checkBrowser refuses a foreign host or origin, and answers a preflight.
func (f *Frontend) checkBrowser(w http.ResponseWriter, r *http.Request) (answered bool, refusal *wire.Error) {
	if !f.foreignHosts.Load() {
		if refusal = f.site.CheckHost(r); refusal != nil {
			return false, refusal
		}
	}
	return f.origins.Check(w, r)
}

// serveMetadata answers a request for OAuth's metadata, and reports whether this was one.
func (f *Frontend) serveMetadata(w http.ResponseWriter, r *http.Request) bool {
	now := f.live.Current()
	at, found := f.site.LocateMetadata(r.URL.Path)
	if !found || !now.Door.UsesOAuth() || r.Method != http.MethodGet {
		return false
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(now.Door.Metadata(r, at, f.config.Name, now.Catalog.View(at.View).Scopes())) // The client has gone.
	return true
}

// identify adds the endpoint and the caller to what is known of a sender.
func (f *Frontend) identify(r *http.Request, from *call.Sender) (refusal *wire.Error) {
	at, found := f.site.Locate(r.URL.Path)
	if at == (auth.Endpoint{View: auth.MessageName}) {
		at = auth.Endpoint{View: r.URL.Query().Get(legacy.ViewParameter), SSE: true}
	}
	if !found || at.SSE && f.legacy == nil {
		return wire.Refuse(http.StatusNotFound, "unknown_path", "nothing is served at this path; MCP is at %s (path)", f.config.Path)
	}
	now := f.live.Current()
	from.Endpoint, from.Authenticated = at, now.Door.Enabled()
	if from.Caller, refusal = now.Door.Authenticate(r, from.Address, at); refusal == nil && !now.Catalog.HasView(at.View) {
		refusal = wire.Refuse(http.StatusNotFound, "unknown_path", "there is no view %s (views)", wire.Quote(at.View))
	}
	return refusal
}

// awaitReady holds a request for a while, as a list served before that would be short.
func (f *Frontend) awaitReady(ctx context.Context) *wire.Error {
	if isClosed(f.stopped) {
		return wire.Unavailable("stopped", "this replica has shut down")
	}
	if refuse, cause := f.health(); refuse && cause != nil {
		return wire.Unavailable("unhealthy", "this replica takes no requests: %v", cause)
	}
	if isClosed(f.ready) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, f.config.Limits.Lease)
	defer cancel()
	select {
	case <-f.ready:
		return nil
	case <-ctx.Done():
		return wire.Unavailable("not_ready", "this replica is starting, and does not have the catalog yet")
	}
}

// route serves a request by its method, or returns the refusal.
func (f *Frontend) route(r *http.Request, c *call.Call, responder *wire.Responder) *wire.Error {
	// Unlike c.Endpoint, this tells the path of an HTTP+SSE stream from that of its messages.
	at, _ := f.site.Locate(r.URL.Path)
	if r.Method == http.MethodPost && !at.SSE {
		f.post(r, c, responder)
		return nil
	}
	return f.routeSession(r, c, at, responder)
}

// routeSession serves the methods by which a legacy client opens a stream or ends its session.
func (f *Frontend) routeSession(r *http.Request, c *call.Call, at auth.Endpoint, responder *wire.Responder) *wire.Error {
	inSession := !c.Endpoint.SSE && wire.First(r.Header, wire.SessionHeader) != "" && f.isLegacy(c)
	switch {
	case r.Method == http.MethodDelete && inSession:
		return f.legacy.Delete(r.Context(), *c, responder)
	case r.Method == http.MethodGet && (inSession || at.SSE):
		if refusal := responder.Accept.Check(true); refusal != nil {
			return refusal
		}
		f.streams.Add(1)
		defer f.streams.Add(-1)
		if at.SSE {
			return f.legacy.Connect(r.Context(), *c, responder)
		}
		return f.legacy.Get(r.Context(), *c, responder)
	}
	allowed := http.MethodPost
	if at.SSE {
		allowed = http.MethodGet
	}
	responder.Header().Set("Allow", allowed)
	return wire.Refuse(http.StatusMethodNotAllowed, "http_method", "this path takes %s", allowed)
}
