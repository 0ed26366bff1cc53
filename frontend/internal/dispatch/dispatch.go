// Package dispatch carries out the requests of revision 2026-07-28, whatever their transport.
package dispatch

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/cancels"
	"github.com/mcpfront/mcpfront/frontend/internal/listen"
	"github.com/mcpfront/mcpfront/frontend/internal/observe"
	"github.com/mcpfront/mcpfront/frontend/internal/ratelimit"
	"github.com/mcpfront/mcpfront/frontend/internal/registry"
	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/seal"
	"github.com/mcpfront/mcpfront/pagination"
)

// Dispatcher is safe for concurrent use. Its fields are set once, before that.
type Dispatcher struct {
	Registry *registry.Registry
	Listens  *listen.Service
	Cancels  *cancels.Table
	Observer *observe.Observer
	Limiter  *ratelimit.Limiter
	Rates    atomic.Pointer[[]ratelimit.Limit]
	Pager    *pagination.Pager
	Keys     *seal.Keys
	Logger   *slog.Logger

	// ServerInfo is MCP's Implementation, encoded.
	ServerInfo   []byte
	Instructions string
	// Versions are the revisions that are spoken, newest first.
	Versions []string

	CacheTTL, CallTimeout, StateTTL time.Duration
	MaxCalls, MaxMessageBytes       int
}

// Serve checks, carries out and records a request. It returns nil if the client gave it up.
func (d *Dispatcher) Serve(ctx context.Context, r *request.Request) *wire.Response {
	response := &wire.Response{ID: r.ID, ServerInfo: d.ServerInfo, Err: d.admit(r)}
	switch {
	case response.Err != nil:
		d.Observer.Refused(ctx, r, response.Err)
	case r.Method == wire.Listen:
		response.Result, response.Err = d.listen(ctx, r)
	default:
		ctx = d.Observer.Begin(ctx, r)
		response.Result, response.Err = d.Do(ctx, r)
		d.Observer.End(ctx, r, response.Result, response.Err)
	}
	if response.Err == wire.ErrCancelled {
		return nil
	}
	return response
}

// Do carries out a request whose revision has been checked. It does not listen.
func (d *Dispatcher) Do(ctx context.Context, r *request.Request) (wire.Result, *wire.Error) {
	if r.BadParams != nil {
		return wire.Result{}, r.BadParams
	}
	switch r.Method {
	case wire.CallTool:
		return d.callTool(ctx, r)
	case wire.ReadResource:
		return d.readResource(ctx, r)
	case wire.GetPrompt:
		return d.getPrompt(ctx, r)
	case wire.Complete:
		return d.complete(ctx, r)
	case wire.Discover:
		return d.discover(r), nil
	}
	if list, ok := lists[r.Method]; ok {
		return d.list(r, list)
	}
	return wire.Result{}, wire.MethodNotFound(r.Method)
}
