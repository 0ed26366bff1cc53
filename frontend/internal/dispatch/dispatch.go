// Package dispatch carries out the requests of revision 2026-07-28, whatever their transport.
// [Dispatcher.Serve] is the whole way of a call, and each of its four steps has a file.
package dispatch

import (
	"context"
	"log/slog"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/cancels"
	"github.com/mcpfront/mcpfront/frontend/internal/confirm"
	"github.com/mcpfront/mcpfront/frontend/internal/handoff"
	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/frontend/internal/listen"
	"github.com/mcpfront/mcpfront/frontend/internal/live"
	"github.com/mcpfront/mcpfront/frontend/internal/observe"
	"github.com/mcpfront/mcpfront/frontend/internal/ratelimit"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/seal"
	"github.com/mcpfront/mcpfront/pagination"
)

// Options set a dispatcher up. None has a default.
type Options struct {
	Live     *live.Builder
	Listens  *listen.Service
	Cancels  *cancels.Table
	Observer *observe.Observer
	Limiter  *ratelimit.Limiter
	Callers  *ratelimit.Callers
	Budget   *budget.Budget
	Pager    *pagination.Pager
	Keys     *seal.Keys
	Logger   *slog.Logger
	// Confirmations holds the rounds that a policy's confirmation still admits.
	Confirmations *confirm.Ledger
	// Handoff is nil for a single replica.
	Handoff *handoff.Desk

	// Description is the whole server's. A view may replace its instructions.
	Description Description

	CacheTTL, CallTimeout, StateTTL               time.Duration
	MaxCallsPerBackend, MaxMessageBytes, MaxDepth int
}

// Dispatcher is safe for concurrent use.
type Dispatcher struct{ options Options }

// New returns a dispatcher.
func New(options Options) *Dispatcher { return &Dispatcher{options} }

// Serve carries out and records any request but a listen, once its terms are known. Whatever
// comes before the answer goes to out. A panic fails this request alone.
func (d *Dispatcher) Serve(ctx context.Context, c *call.Call, out *call.Outlet) (outcome call.Outcome) {
	var record observe.Record
	var target Target
	defer call.Recover(ctx, d.options.Logger, func(failure *wire.Error) { outcome = record.End(c, c.Failed(target.Entry, failure)) })
	ctx, record = d.options.Observer.Begin(ctx, c)

	switch c.Method {
	case wire.CallTool, wire.ReadResource, wire.GetPrompt, wire.Complete:
	default:
		return record.End(c, d.answerFromCatalog(c))
	}

	var request proto.Message
	var reply instances.Reply
	target, failure := d.resolve(c)
	record.Case = target.policies
	if failure == nil {
		request, failure = d.admit(ctx, c, &target, out)
	}
	if failure == nil && target.question == nil {
		reply, failure = d.invoke(ctx, c, &target, request, out)
	}
	outcome = record.End(c, d.finish(ctx, c, &target, reply, failure, out))
	target.policies.Close()
	return outcome
}
