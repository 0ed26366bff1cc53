package frontend

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/expr"
	"github.com/mcpfront/mcpfront/frontend/internal/policy"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/schema"
	"github.com/mcpfront/mcpfront/internal/setting"
)

const defaultGuardTimeout = 5 * time.Second

// Policy decides the calls of the tools that it selects. It needs at least one of Require, Set,
// Confirm, Guard, Omit and MaxResultBytes. Its expressions are CEL over caller, tool and arguments, as in docs/policies.md.
type Policy struct {
	// Name stands in the audit log, the metrics and refusals. Default: its place, such as "policies[0]".
	Name string `yaml:"name"`
	// Selector picks tools. Empty: all of them.
	Selector `yaml:",inline"`
	// Require must hold for a call to run, as in "arguments.amount <= 100".
	Require string `yaml:"require"`
	// Message tells the model why Require or Guard has refused. Without those, it tells the person why Confirm asks.
	Message string `yaml:"message"`
	// Set has an expression for each argument that the operator gives. Clients neither see nor give these.
	Set map[string]string `yaml:"set"`
	// Confirm asks the person before each call.
	Confirm bool   `yaml:"confirm"`
	Guard   *Guard `yaml:"guard"`
	// Omit names fields that are taken out of results, at any depth.
	Omit []string `yaml:"omit"`
	// MaxResultBytes cuts a longer result, and tells the model so. Default: no limit.
	MaxResultBytes int `yaml:"max_result_bytes"`
}

// Guard judges or rewrites calls and results. It is either a backend's tool, which clients then cannot see, or Func.
type Guard struct {
	Backend string `yaml:"backend"`
	Tool    string `yaml:"tool"`
	// Func must be safe for concurrent use, and return once ctx ends. An error lets nothing through, and goes to the log alone.
	Func func(ctx context.Context, inspection Inspection) (Verdict, error) `yaml:"-"`
	// Checks holds "call", "result" or both. Default: both.
	Checks []string `yaml:"checks"`
	// Timeout bounds each check. Default: 5 s.
	Timeout time.Duration `yaml:"timeout"`
}

// Inspection is what a guard is shown, and must not change.
type Inspection struct {
	// Caller has no Expires.
	Caller Caller
	// Address is the source IP address. It is empty over stdio.
	Address string
	// Tool is the published name of Backend's tool.
	Tool, Backend string
	Arguments     json.RawMessage
	// Result is MCP's CallToolResult. It is nil before the call.
	Result json.RawMessage
}

// Verdict is a guard's answer. The zero value refuses.
type Verdict struct {
	Allow bool
	// Message tells the model why not.
	Message string
	// Arguments, before the call, and Result, after it, replace those of the [Inspection] unless they are empty.
	Arguments, Result json.RawMessage
}

func compilePolicies(policies []Policy) (compiled []catalog.Policy, err error) {
	for i, written := range policies {
		key := fmt.Sprintf("policies[%d]", i)
		p := catalog.Policy{Selector: written.compile(), Policy: &policy.Policy{Name: cmp.Or(written.Name, key), Message: written.Message, Confirm: written.Confirm}}
		p.Omit, p.MaxResultBytes = slices.Clone(written.Omit), written.MaxResultBytes
		if slices.ContainsFunc(compiled, func(other catalog.Policy) bool { return other.Name == p.Name }) {
			return nil, setting.Wrap(key+".name", fmt.Errorf("%q is used twice", p.Name))
		}
		if err := written.check(p.Selector); err != nil {
			return nil, setting.Wrap(key, err)
		}
		if written.Require != "" {
			if p.Require, err = expr.NewRule(written.Require); err != nil {
				return nil, setting.Wrap(key+".require", err)
			}
		}
		if p.Set, err = compileFixed(key, written.Set); err != nil {
			return nil, err
		}
		if p.Guard, err = written.Guard.compile(); err != nil {
			return nil, setting.Wrap(key+".guard", err)
		}
		compiled = append(compiled, p)
	}
	return compiled, nil
}

func (p Policy) check(selector catalog.Selector) error {
	err := selector.Check()
	selector.Walk(func(_ string, part *catalog.Selector) {
		if len(part.Prompts)+len(part.Resources) > 0 {
			err = errors.New("a policy applies only to tools; protect prompts and resources with auth.rules or a view")
		}
	})
	switch {
	case p.Require == "" && len(p.Set) == 0 && !p.Confirm && p.Guard == nil && len(p.Omit) == 0 && p.MaxResultBytes == 0:
		return errors.New("it does nothing; give it require, set, confirm, guard, omit or max_result_bytes")
	case p.MaxResultBytes < 0:
		return errors.New("max_result_bytes must not be negative")
	case slices.ContainsFunc(p.Omit, func(name string) bool { return !policy.CanOmit(name) }):
		return errors.New(`each item of omit is the name of one field, which cannot be empty, or end in a space or one of , : [ {`)
	case p.Message != "" && p.Require == "" && !p.Confirm && p.Guard == nil:
		return errors.New("a message needs require, confirm or guard beside it")
	case len(p.Name) > contract.MaxName:
		return fmt.Errorf("its name has over %d bytes", contract.MaxName)
	}
	return err
}

func compileFixed(key string, set map[string]string) (all []policy.Fixed, err error) {
	for _, name := range slices.Sorted(maps.Keys(set)) {
		fixed := policy.Fixed{Name: name}
		if fixed.Value, err = expr.NewValue(set[name]); name == "" {
			err = errors.New("an argument needs a name")
		} else if slices.ContainsFunc(all, func(other policy.Fixed) bool { return schema.Fold(other.Name) == schema.Fold(name) }) {
			err = errors.New("some servers would take this and another of the names for one argument")
		}
		if err != nil {
			return nil, setting.Wrap(key+".set."+name, err)
		}
		all = append(all, fixed)
	}
	return all, nil
}

func (g *Guard) compile() (*policy.Guard, error) {
	if g == nil {
		return nil, nil
	}
	compiled := &policy.Guard{Tool: policy.GuardTool{Backend: g.Backend, Name: g.Tool}, Timeout: g.Timeout}
	compiled.ChecksCall = g.Checks == nil || slices.Contains(g.Checks, "call")
	compiled.ChecksResult = g.Checks == nil || slices.Contains(g.Checks, "result")
	switch {
	case !compiled.ChecksCall && !compiled.ChecksResult, slices.ContainsFunc(g.Checks, func(check string) bool { return check != "call" && check != "result" }):
		return nil, errors.New("checks must be [call], [result] or [call, result]")
	case g.Func != nil && compiled.Tool != policy.GuardTool{}:
		return nil, errors.New("it has a Func, which leaves no room for a backend and a tool")
	case g.Func != nil:
		compiled.Func = asGuardFunc(g.Func)
	case contract.CheckName(g.Backend, contract.MaxBackendName) != nil || contract.CheckName(g.Tool, contract.MaxName) != nil:
		return nil, errors.New("it needs the whole names of a backend and of one of its tools")
	}
	return compiled, fill(&compiled.Timeout, "timeout", defaultGuardTimeout)
}

func asGuardFunc(judge func(context.Context, Inspection) (Verdict, error)) func(context.Context, policy.Question) (policy.Verdict, error) {
	return func(ctx context.Context, q policy.Question) (policy.Verdict, error) {
		caller := Caller{Issuer: q.Caller.Issuer, Subject: q.Caller.Subject, Scopes: q.Caller.Scopes, Claims: convertClaims[json.RawMessage](q.Caller.Claims)}
		verdict, err := judge(ctx, Inspection{caller, q.Caller.Address, q.Tool.Name, q.Tool.Backend, []byte(q.Arguments), []byte(q.Result)})
		return policy.Verdict{Allow: verdict.Allow, Message: verdict.Message, Arguments: []byte(verdict.Arguments), Result: []byte(verdict.Result)}, err
	}
}
