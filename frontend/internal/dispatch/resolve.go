package dispatch

import (
	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/confirm"
	"github.com/mcpfront/mcpfront/frontend/internal/live"
	"github.com/mcpfront/mcpfront/frontend/internal/policy"
	"github.com/mcpfront/mcpfront/frontend/internal/ratelimit"
	"github.com/mcpfront/mcpfront/frontend/internal/task"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// Target is what a call names, under the settings and the catalog of one moment.
type Target struct {
	// Entry is nil if there is no such thing.
	Entry *catalog.Entry
	// Rates are the limits that were in force.
	Rates []ratelimit.Limit

	snapshot *live.Snapshot
	view     *catalog.View
	// scopes are all that the call needs.
	scopes []string
	// state is the backend's own from the round before, or empty.
	state []byte
	// policies is nil unless any apply, and ticket unless the call needs a confirmation.
	policies *policy.Case
	ticket   *confirm.Ticket
	// question, if set, ends this round before the backend has heard of it.
	question *wire.InputRequired
	// task is the one that the call may become, or that the request is about. hindrance says why its next run could not be offered.
	task      *task.Record
	hindrance *wire.Error
	// awaited is the id of a task whose questions this round answers.
	awaited string
}

// isQuiet reports whether a guard checks the result, so that no other text of the backend may reach the client.
func (t *Target) isQuiet() bool { return t.Entry.Policies.Has(policy.GuardResult) }

// resolve finds the entry, checks the caller's scopes, and opens the sealed state.
func (d *Dispatcher) resolve(c *call.Call) (Target, *wire.Error) {
	if c.BadParams != nil {
		return Target{}, c.BadParams
	}
	target, refusal := d.Find(c)
	if c.Via != "" {
		refusal = refuseWrapped(c, &target, refusal)
	}
	if refusal != nil {
		return target, refusal
	}
	if target.policies = openCase(c, &target); c.Params.RequestState != "" {
		refusal = d.openState(c, &target)
	}
	return target, refusal
}

// Find returns what a request names, and refuses a caller who may not use it.
// It counts and records nothing. A method that names nothing passes.
func (d *Dispatcher) Find(c *call.Call) (Target, *wire.Error) {
	now := d.options.Live.Current()
	t := Target{Rates: now.Rates, snapshot: now, view: now.Catalog.View(c.Endpoint.View)}
	kind, name, refusal := named(c)
	if name == "" {
		return t, refusal
	}
	if kind != catalog.Resource {
		t.Entry = t.view.Find(kind, name)
	}
	if t.Entry != nil {
		t.scopes = t.Entry.Scopes
	} else if kind == catalog.Resource || kind == catalog.Template {
		t.Entry, t.scopes = t.view.Resolve(name, c.Caller.May)
	}
	switch {
	case t.Entry == nil:
		return t, wire.NotFound(kind.String(), name)
	case !c.Caller.May(t.scopes):
		return t, now.Door.Forbidden(c.Caller, c.Authority, c.Endpoint, t.scopes)
	}
	return t, nil
}

// named returns the name that a request asks for. It is empty for a method that has none, and with a refusal.
func named(c *call.Call) (kind catalog.Kind, name string, refusal *wire.Error) {
	member, ref := "name", c.Params.Ref
	switch {
	case c.Method == wire.CallTool:
		kind, name = catalog.Tool, c.Params.Name
	case c.Method == wire.GetPrompt:
		kind, name = catalog.Prompt, c.Params.Name
	case c.Method == wire.ReadResource:
		kind, name, member = catalog.Resource, c.Params.URI, "uri"
	case c.Method != wire.Complete:
		return 0, "", nil
	case ref == nil || c.Params.Argument == nil:
		return 0, "", wire.Malformed(`params needs "ref" and "argument"`)
	case ref.Type == "ref/prompt":
		kind, name, member = catalog.Prompt, ref.Name, "ref"
	case ref.Type == "ref/resource":
		kind, name, member = catalog.Template, ref.URI, "ref"
	default:
		return 0, "", wire.Malformed(`params.ref.type must be "ref/prompt" or "ref/resource"`)
	}
	if name == "" {
		refusal = wire.Malformed("params needs %q", member)
	}
	return kind, name, refusal
}
