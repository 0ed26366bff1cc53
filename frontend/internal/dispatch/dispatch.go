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
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/confirm"
	"github.com/mcpfront/mcpfront/frontend/internal/handoff"
	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/frontend/internal/listen"
	"github.com/mcpfront/mcpfront/frontend/internal/live"
	"github.com/mcpfront/mcpfront/frontend/internal/observe"
	"github.com/mcpfront/mcpfront/frontend/internal/ratelimit"
	"github.com/mcpfront/mcpfront/frontend/internal/task"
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
	Tasks         *task.Keeper
	// Draining is closed when the shutdown begins, and calls stop waiting for tasks.
	Draining <-chan struct{}
	// Handoff is nil for a single replica.
	Handoff *handoff.Desk

	// Description is the whole server's. A view may replace its instructions.
	Description Description

	CacheTTL, CallTimeout, StateTTL, TaskWait     time.Duration
	MaxCallsPerBackend, MaxMessageBytes, MaxDepth int
	// ListedPageSize bounds a page that holds resources which a backend lists.
	ListedPageSize int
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
	defer call.Recover(ctx, d.options.Logger, func(failure *wire.Error) { outcome = target.end(&record, c, c.Failed(target.Entry, failure)) })
	ctx, record = d.options.Observer.Begin(ctx, c)

	if own, view := d.searchTool(c); own != nil && own.Key == catalog.SearchTools {
		return record.End(c, d.search(ctx, c, own, view))
	} else if own != nil {
		var refusal *wire.Error
		if c, refusal = d.unwrap(ctx, c, own); refusal != nil {
			return record.End(c, c.Failed(own, refusal))
		}
	}
	switch c.Method {
	case wire.CallTool:
		if tool := catalog.TaskTool(c.Params.Name); tool != nil && c.BadParams == nil {
			return target.end(&record, c, d.serveTaskTool(ctx, c, &target, tool, out))
		}
	case wire.ReadResource, wire.GetPrompt, wire.Complete:
	case wire.ListResources:
		return record.End(c, d.listResources(ctx, c, out))
	case wire.GetTask, wire.UpdateTask, wire.CancelTask:
		return target.end(&record, c, d.serveTask(ctx, c, &target, out))
	default:
		return record.End(c, d.answerFromCatalog(c))
	}

	var request proto.Message
	var reply instances.Reply
	target, failure := d.resolve(c)
	if failure == nil && target.awaited != "" {
		// This round only brings the answers for a call that was admitted when its task began.
		return target.end(&record, c, d.rejoinTask(ctx, c, &target, target.Entry, target.awaited, out))
	}
	if failure == nil {
		request, failure = d.admit(ctx, c, &target, out)
	}
	if failure == nil && target.question == nil {
		reply, failure = d.invoke(ctx, c, &target, request, out)
	}
	if target.task != nil && reply.Event.GetTaskStarted() != nil {
		return target.end(&record, c, d.becameTask(ctx, c, &target, out))
	}
	target.task = nil
	return target.end(&record, c, d.finish(ctx, c, &target, reply, failure, out))
}

// end records the outcome of a request for the target, and gives up the target's case.
func (t *Target) end(record *observe.Record, c *call.Call, outcome call.Outcome) call.Outcome {
	if record.Case = t.policies; t.task != nil {
		outcome.Task, outcome.GoesOn = t.task.ID, outcome.GoesOn || c.Method == wire.GetTask && !t.task.Phase.Over()
	}
	outcome = record.End(c, outcome)
	t.policies.Close()
	t.policies = nil
	return outcome
}
