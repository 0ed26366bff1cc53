// Package policy applies the operator's policies to the arguments and the result of a tool call. It does no I/O:
// the dispatcher calls the guards and asks the person, and notes what they decide in the call's [Case].
package policy

import (
	"context"
	"slices"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/expr"
	"github.com/mcpfront/mcpfront/internal/schema"
)

// Policy is one of the operator's, without its selection. It is never changed.
type Policy struct {
	Name string
	// Require and Guard may be nil.
	Require *expr.Condition
	Message string
	Set     []Fixed
	Confirm bool
	Guard   *Guard
	// Omit names the fields that are taken out of results.
	Omit []string
	// MaxResultBytes is zero for no limit.
	MaxResultBytes int
}

// Fixed is an argument that the operator gives.
type Fixed struct {
	Name  string
	Value *expr.Value
}

// Guard judges calls, results or both.
type Guard struct {
	// Tool is zero if Func judges.
	Tool GuardTool
	Func func(context.Context, Question) (Verdict, error)

	ChecksCall, ChecksResult bool
	Timeout                  time.Duration
}

// GuardTool names the tool that a guard calls.
type GuardTool struct{ Backend, Name string }

// has reports whether the policy takes a step.
func (p *Policy) has(step Step) bool {
	switch step {
	case Set:
		return len(p.Set) > 0
	case Require:
		return p.Require != nil
	case Confirm:
		return p.Confirm
	case Omit:
		return len(p.Omit) > 0
	case Cap:
		return p.MaxResultBytes > 0
	case GuardCall:
		return p.Guard != nil && p.Guard.ChecksCall
	default:
		return p.Guard != nil && p.Guard.ChecksResult
	}
}

// Fields returns the arguments that the policy reads or sets.
func (p *Policy) Fields() (fields []expr.Field) {
	if p.Require != nil {
		fields = slices.Clone(p.Require.Fields())
	}
	for _, fixed := range p.Set {
		fields = append(append(fields, expr.Field{fixed.Name}), fixed.Value.Fields()...)
	}
	slices.SortFunc(fields, slices.Compare)
	return slices.CompactFunc(fields, slices.Equal)
}

// Stack is the policies that select one tool, in the order of the config.
type Stack []*Policy

// Fixer returns the first policy that sets an argument, or one that a backend could take it for, or else nil.
// shape is that of the arguments.
func (s Stack) Fixer(name string, shape schema.Shape) *Policy {
	folded := schema.Fold(usual(shape, name))
	for _, p := range s {
		for _, fixed := range p.Set {
			if schema.Fold(usual(shape, fixed.Name)) == folded {
				return p
			}
		}
	}
	return nil
}

// Omits reports whether any of the policies takes a field out of results.
func (s Stack) Omits(name string) bool {
	return slices.ContainsFunc(s, func(p *Policy) bool { return slices.Contains(p.Omit, name) })
}

func usual(shape schema.Shape, name string) string {
	name, _ = shape.Member(name)
	return name
}

// Has reports whether any of the policies has a step.
func (s Stack) Has(step Step) bool {
	return slices.ContainsFunc(s, func(p *Policy) bool { return p.has(step) })
}

// With returns those of the policies that have a step.
func (s Stack) With(step Step) (having Stack) {
	for _, p := range s {
		if p.has(step) {
			having = append(having, p)
		}
	}
	return having
}
