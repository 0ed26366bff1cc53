package frontend

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/auth"
	"github.com/mcpfront/mcpfront/frontend/internal/legacy"
	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// ServeHTTP serves MCP at the config's Path and below it, HTTP+SSE at "sse"
// beside it, and OAuth's metadata under /.well-known.
func (f *Frontend) ServeHTTP(w http.ResponseWriter, httpRequest *http.Request) {
	out := wire.NewResponder(w, httpRequest, wire.Timing{KeepAlive: f.config.Limits.KeepAlive, WriteTimeout: f.config.Limits.WriteTimeout})
	defer out.Close()
	if isClosed(f.draining) {
		w.Header().Set("Connection", "close")
	}
	r := &request.Request{HTTP: httpRequest, Address: f.proxies.Source(httpRequest), Guard: f.guard.Load(), Stream: out, Started: time.Now()}
	answered, refusal := f.admit(w, r)
	if !answered && refusal == nil {
		refusal = f.route(httpRequest.Context(), w, r, out)
	}
	if refusal != nil {
		out.Respond(f.refuse(httpRequest.Context(), r, refusal))
	}
}

// refuse records a refusal, and returns it as a response.
func (f *Frontend) refuse(ctx context.Context, r *request.Request, refusal *wire.Error) *wire.Response {
	f.dispatcher.Observer.Refused(ctx, r, refusal)
	response := &wire.Response{Err: refusal}
	if r.Message != nil {
		response.ID = r.ID
	}
	return response
}

// admit finds the endpoint and the caller. It answers a preflight and a request for metadata itself.
func (f *Frontend) admit(w http.ResponseWriter, r *request.Request) (answered bool, refusal *wire.Error) {
	if !f.foreignHosts.Load() {
		if refusal = f.site.CheckHost(r.HTTP); refusal != nil {
			return false, refusal
		}
	}
	if answered, refusal = f.origins.Check(w, r.HTTP); answered || refusal != nil {
		return answered, refusal
	}
	if at, found := f.site.LocateMetadata(r.HTTP.URL.Path); found && r.Guard.Enabled() && r.HTTP.Method == http.MethodGet {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(r.Guard.Metadata(r.HTTP, at, f.config.Name, f.registry.Catalog().View(at.View).Scopes())) // The client has gone.
		return true, nil
	}
	at, found := f.site.Locate(r.HTTP.URL.Path)
	if at == (auth.Endpoint{View: auth.MessageName}) {
		at = auth.Endpoint{View: r.HTTP.URL.Query().Get(legacy.ViewParameter), SSE: true}
	}
	if !found || at.SSE && f.legacy == nil {
		return false, wire.Refuse(http.StatusNotFound, "unknown_path", "nothing is served at this path; MCP is at %s (path)", f.config.Path)
	}
	r.Endpoint = at
	if r.Caller, refusal = r.Guard.Authenticate(r.HTTP, at); refusal != nil {
		return false, refusal
	}
	if !f.registry.Catalog().HasView(at.View) {
		return false, wire.Refuse(http.StatusNotFound, "unknown_path", "there is no view %s (views)", wire.Quote(at.View))
	}
	return false, f.awaitReady(r.HTTP.Context())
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

func (f *Frontend) route(ctx context.Context, w http.ResponseWriter, r *request.Request, out *wire.Responder) *wire.Error {
	at, _ := f.site.Locate(r.HTTP.URL.Path)
	version := wire.First(r.HTTP.Header, wire.VersionHeader)
	isLegacy := f.legacy != nil && (version == "" || slices.Contains(wire.LegacyVersions, version))
	inSession := isLegacy && !r.Endpoint.SSE && wire.First(r.HTTP.Header, wire.SessionHeader) != ""
	switch method := r.HTTP.Method; {
	case method == http.MethodPost && !at.SSE:
		return f.post(ctx, w, r, out, isLegacy)
	case method == http.MethodDelete && inSession:
		return f.legacy.Delete(ctx, r, out)
	case method == http.MethodGet && (inSession || at.SSE):
		if refusal := out.Accept.Check(true); refusal != nil {
			return refusal
		}
		f.streams.Add(1)
		defer f.streams.Add(-1)
		if at.SSE {
			return f.legacy.Connect(ctx, r, out)
		}
		return f.legacy.Get(ctx, r, out)
	}
	allowed := http.MethodPost
	if at.SSE {
		allowed = http.MethodGet
	}
	w.Header().Set("Allow", allowed)
	return wire.Refuse(http.StatusMethodNotAllowed, "http_method", "this path takes %s", allowed)
}
