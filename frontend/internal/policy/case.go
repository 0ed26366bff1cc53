package policy

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/mcpfront/mcpfront/frontend/internal/expr"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/schema"
)

// Case is one round of a tool call before its policies. It belongs to the call's goroutine.
type Case struct {
	Stack
	// Input has the caller and the tool.
	Input expr.Input
	// Schema describes the tool's arguments.
	Schema *schema.Schema
	// Arguments are those that the backend is to get, once they have passed every rule.
	Arguments []byte
	Decisions []Decision
}

// cases are reused, since making one is a good part of what a rule adds to a small call.
var cases = sync.Pool{New: func() any { return new(Case) }}

// Open returns a case, which must be closed.
func (s Stack) Open(input *expr.Input) *Case {
	c := cases.Get().(*Case)
	c.Stack, c.Input, c.Decisions = s, *input, c.Decisions[:0]
	return c
}

// Close gives a case up. It may be nil.
func (c *Case) Close() {
	if c != nil {
		*c = Case{Decisions: c.Decisions}
		cases.Put(c)
	}
}

// Note records a decision.
func (c *Case) Note(p *Policy, step Step, ruling Ruling) {
	c.Decisions = append(c.Decisions, Decision{p.Name, step, ruling})
}

// Stop records a refusal or a failure, and returns the tool error for it.
func (c *Case) Stop(p *Policy, step Step, ruling Ruling, format string, args ...any) *wire.Error {
	c.Note(p, step, ruling)
	fate := "the call did not run: "
	if step == GuardResult {
		fate = "the call ran, but its result is withheld: "
	}
	return wire.Problem("policy_"+string(ruling), "%s%s", fate, fmt.Sprintf(format, args...))
}

// shape returns the shape by which names are put into their usual spelling. Most schemas have no other
// spellings, and for those it is the zero shape, which costs nothing to look into.
func (c *Case) shape() schema.Shape {
	if !c.Schema.Respells() {
		return schema.Shape{}
	}
	return c.Schema.Shape()
}

// Fix returns a JSON object of arguments with those that the policies set. It refuses a client
// that has given one of them. A guard has seen them, so those in its replacement are just set again.
func (c *Case) Fix(arguments []byte, byGuard bool) ([]byte, *wire.Error) {
	if !c.Has(Set) {
		return arguments, nil
	}
	shape, object := c.shape(), append(make([]byte, 0, len(arguments)+64), '{')
	var given string
	err := schema.Members(arguments, func(written, value []byte) bool {
		if name := string(written); c.Fixer(name, shape) == nil {
			object = schema.AppendMember(object, name, value)
		} else if !byGuard {
			given = name
		}
		return given == ""
	})
	if err != nil {
		return nil, wire.InvalidArguments(err)
	}
	if given != "" {
		p := c.Fixer(given, shape)
		return nil, c.Stop(p, Set, Refused, "the policy %q sets the argument %s; leave it out", p.Name, wire.Quote(given))
	}
	c.Input.Arguments = expr.NewArguments(arguments, shape)
	var names []string
	for _, p := range c.With(Set) {
		var refusal *wire.Error
		if object, refusal = c.appendFixed(object, p, &names); refusal != nil {
			return nil, refusal
		}
	}
	return append(object, '}'), nil
}

// appendFixed adds a policy's arguments to an open object, except those in names, which an earlier policy has set.
func (c *Case) appendFixed(object []byte, p *Policy, names *[]string) ([]byte, *wire.Error) {
	shape := c.Schema.Shape()
	for _, fixed := range p.Set {
		name := usual(shape, fixed.Name)
		if slices.Contains(*names, name) {
			continue
		}
		if !shape.HasRoomFor(name) || shape.LookAlike(name) != "" {
			return nil, c.Stop(p, Set, Failed, "the policy %q sets the argument %q, which this tool does not have", p.Name, name)
		}
		value, err := fixed.Value.JSON(&c.Input)
		if err != nil {
			return nil, c.Stop(p, Set, Failed, "the policy %q cannot set the argument %q for this caller: %.200s", p.Name, name, err)
		}
		object, *names = schema.AppendMember(object, name, value), append(*names, name)
	}
	c.Note(p, Set, Changed)
	return object, nil
}

// Blame adds to a schema's refusal that an argument which it names is not the client's to mend.
func (c *Case) Blame(refusal *wire.Error) *wire.Error {
	for _, p := range c.Stack {
		for _, fixed := range p.Set {
			if name := usual(c.shape(), fixed.Name); refusal.Problem != "" && strings.Contains(refusal.Message, " "+name+": ") {
				refusal.Message += fmt.Sprintf(" (the policy %q sets %s, so only the operator can mend that)", p.Name, name)
			}
		}
	}
	return refusal
}

// Require holds valid arguments, in their usual spelling, to each rule. If they pass, they become the case's Arguments.
func (c *Case) Require(arguments []byte) *wire.Error {
	c.Input.Arguments = expr.NewArguments(arguments, c.shape())
	for _, p := range c.Stack {
		if p.Require == nil {
			continue
		}
		switch holds, err := p.Require.Holds(&c.Input); {
		case err != nil && p.Message != "":
			return c.Stop(p, Require, Failed, "%s (the policy %q cannot judge this call: %.200s)", p.Message, p.Name, err)
		case err != nil:
			return c.Stop(p, Require, Failed, "the policy %q cannot judge this call: %.200s", p.Name, err)
		case !holds && p.Message != "":
			return c.Stop(p, Require, Refused, "%s", p.Message)
		case !holds:
			return c.Stop(p, Require, Refused, "the policy %q does not allow it", p.Name)
		}
		c.Note(p, Require, Allowed)
	}
	// What the rules have split up would otherwise stay in memory for as long as the call runs.
	c.Arguments, c.Input.Arguments = arguments, expr.Arguments{}
	return nil
}
