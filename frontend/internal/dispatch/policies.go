package dispatch

import (
	"context"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/policy"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// openCase returns nil unless a policy selects the tool that is called.
func openCase(c *call.Call, t *Target) *policy.Case {
	if len(t.Entry.Policies) == 0 {
		return nil
	}
	opened := t.Entry.Policies.Open(c.Caller.Input(c.Address))
	opened.Input.Tool, opened.Input.Backend = t.Entry.Key, t.Entry.Backend
	return opened
}

// applyPolicies returns the arguments that the backend is to get, once every rule and guard has let them pass.
func (d *Dispatcher) applyPolicies(ctx context.Context, c *call.Call, t *Target, arguments []byte, out *call.Outlet) ([]byte, *wire.Error) {
	if refusal := d.applyRules(ctx, t, arguments, false); refusal != nil {
		return nil, refusal
	}
	for _, p := range t.policies.With(policy.GuardCall) {
		if refusal := d.guardCall(ctx, c, t, p, out); refusal != nil {
			return nil, refusal
		}
	}
	return t.policies.Arguments, nil
}

// applyRules sets the fixed arguments, checks the schema, and holds the rules to the
// arguments in the one spelling in which the backend gets them. They end up in the call's case.
func (d *Dispatcher) applyRules(ctx context.Context, t *Target, arguments []byte, byGuard bool) *wire.Error {
	judged := t.policies
	judged.Schema = t.Entry.Described()
	arguments, refusal := judged.Fix(arguments, byGuard)
	if refusal != nil {
		return refusal
	}
	arguments, refusal = d.checkArguments(ctx, arguments, func(ctx context.Context, maxDepth int) ([]byte, error) {
		if judged.Schema != t.Entry.Input() {
			// The backend would do this itself, but only after the rules had looked.
			arguments = judged.Schema.Unquote(ctx, arguments)
		}
		valid, err := t.Entry.Input().Admit(ctx, arguments, maxDepth)
		if err != nil {
			return nil, err
		}
		return judged.Schema.Respell(ctx, valid)
	})
	if refusal != nil {
		return judged.Blame(refusal)
	}
	return judged.Require(arguments)
}

// shorten takes the fields out of a result that the policies omit, and cuts it to their limit.
func (d *Dispatcher) shorten(c *call.Call, t *Target, output *wire.ToolOutput) {
	if t.policies.Has(policy.Omit) {
		defer d.options.Budget.Decoding().Take(policy.Size(output))()
		t.policies.Omit(output)
	}
	t.policies.Cap(output, c.HoldsToSchema(t.Entry))
}
