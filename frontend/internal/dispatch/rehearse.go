package dispatch

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/policy"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/status"
)

// Rehearse takes a tool call through its scopes, its schema and its rules. It calls, counts and records nothing.
func (d *Dispatcher) Rehearse(ctx context.Context, c *call.Call) status.Explanation {
	told := status.Explanation{Subject: c.Caller.Subject, Issuer: c.Caller.Issuer, Scopes: c.Caller.Scopes}
	t, refusal := d.resolve(c)
	defer t.policies.Close()
	if t.Entry != nil {
		told.Tool, told.Backend = t.Entry.Key, t.Entry.Backend
	}
	var given []byte
	if refusal == nil {
		given, refusal = givenArguments(c, t.Entry.Input())
	}
	switch {
	case refusal != nil:
	case t.policies == nil:
		told.Arguments, refusal = d.admitPlainly(ctx, t.Entry.Input(), given)
	default:
		refusal = d.applyRules(ctx, &t, given, false)
		told.Arguments, told.Steps = t.policies.Arguments, stepsOf(t.policies, refusal)
	}
	if refusal != nil {
		told.Refusal = refusal.Message
	}
	return told
}

// stepsOf lists what the rules have decided and, unless they have refused, who would decide next.
func stepsOf(judged *policy.Case, refusal *wire.Error) (steps []status.Step) {
	add := func(p *policy.Policy, step policy.Step, ruling policy.Ruling) {
		steps = append(steps, status.Step{Policy: p.Name, Step: string(step), Decision: string(ruling), Detail: detailOf(p, step)})
	}
	for _, decision := range judged.Decisions {
		add(judged.Stack[slices.IndexFunc(judged.Stack, func(p *policy.Policy) bool { return p.Name == decision.Policy })], decision.Step, decision.Ruling)
	}
	if refusal != nil {
		return steps
	}
	for _, step := range []policy.Step{policy.GuardCall, policy.Confirm, policy.GuardResult, policy.Omit, policy.Cap} {
		for _, p := range judged.With(step) {
			add(p, step, "")
		}
	}
	return steps
}

func detailOf(p *policy.Policy, step policy.Step) string {
	switch {
	case step == policy.Require:
		return p.Require.Source()
	case step == policy.Set:
		var names []string
		for _, fixed := range p.Set {
			names = append(names, fixed.Name)
		}
		return strings.Join(names, ", ")
	case step == policy.Omit:
		return strings.Join(p.Omit, ", ")
	case step == policy.Cap:
		return fmt.Sprintf("%d bytes", p.MaxResultBytes)
	case step != policy.Confirm && p.Guard.Func == nil:
		return fmt.Sprintf("the tool %s of %s", p.Guard.Tool.Name, p.Guard.Tool.Backend)
	}
	return ""
}
