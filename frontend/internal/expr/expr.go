// Package expr compiles and evaluates the CEL expressions of a config.
package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/ext"
)

// costLimit stops an evaluation after about that many steps, which take some milliseconds.
// It leaves room to go through a claim with thousands of groups.
const costLimit = 100_000

// dialect is what the expressions in one part of a config may say.
type dialect struct {
	variables []variable
	// environment is made at the first use, so that a config without expressions does not pay for it.
	environment func() (*cel.Env, error)
	options     []cel.ProgramOption
}

var (
	// ofCaller is for grants and caller_headers.
	ofCaller = newDialect(variables[:callerVariables], nil)
	// ofCall is for policies, whose input a client chooses. There has() fails for what is no object, such as an object in quotes.
	ofCall = newDialect(variables, []cel.EnvOption{ext.Encoders(), cel.EnableErrorOnBadPresenceTest(true)},
		cel.CustomDecoratorV2(compareStrictly), cel.CostTracking(argumentCosts{}))
)

func newDialect(seen []variable, more []cel.EnvOption, options ...cel.ProgramOption) dialect {
	return dialect{variables: seen, options: options, environment: sync.OnceValues(func() (*cel.Env, error) {
		all := append(slices.Clone(more), ext.Strings(), ext.Sets(), ext.Network(), cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true),
			cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()))
		for _, variable := range seen {
			all = append(all, cel.Variable(variable.name, variable.kind))
		}
		return cel.NewEnv(all...)
	})}
}

// program is a compiled expression. It is safe for concurrent use.
type program struct {
	compiled cel.Program
	source   string
	reads    []string
	fields   []Field
	// shortcut is nil unless the expression is a policy's.
	shortcut shortcut
}

// Condition is an expression that is true or false.
type Condition struct{ program }

// Text is an expression that gives a string, or a list of strings.
type Text struct{ program }

// NewCondition compiles a condition. The caller adds the setting's key to an error.
func NewCondition(source string) (*Condition, error) { return ofCaller.condition(source) }

// NewRule is [NewCondition] for a policy, which also sees the tool and the arguments.
func NewRule(source string) (*Condition, error) { return ofCall.condition(source) }

func (d dialect) condition(source string) (*Condition, error) {
	compiled, err := d.compile(source, "true or false", cel.BoolType)
	if err != nil {
		return nil, err
	}
	return &Condition{compiled}, nil
}

// NewText compiles a text. The caller adds the setting's key to an error.
func NewText(source string) (*Text, error) {
	compiled, err := ofCaller.compile(source, "a string or a list of strings",
		cel.StringType, cel.IntType, cel.UintType, cel.BoolType, cel.ListType(cel.StringType))
	if err != nil {
		return nil, err
	}
	return &Text{compiled}, nil
}

// compile takes an expression whose type is among results, or without any, of any type.
func (d dialect) compile(source, wanted string, results ...*cel.Type) (program, error) {
	if strings.TrimSpace(source) == "" {
		return program{}, errors.New("the expression is empty")
	}
	env, err := d.environment()
	if err != nil {
		return program{}, err
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		return program{}, d.explain(issues.Errors()[0])
	}
	// The type of a claim is not known before a token arrives, so it fits every result.
	if results != nil && !slices.ContainsFunc(results, checked.OutputType().IsAssignableType) {
		return program{}, fmt.Errorf("the expression must give %s, but its type is %s", wanted, checked.OutputType())
	}
	p := program{source: source, fields: fieldsOf(checked.NativeRep().Expr())}
	if len(d.variables) > callerVariables {
		if err := checkProducts(checked.NativeRep()); err != nil {
			return program{}, err
		}
		p.shortcut = shortcutOf(checked.NativeRep().Expr())
	}
	for _, reference := range checked.NativeRep().ReferenceMap() {
		p.reads = append(p.reads, reference.Name)
	}
	p.compiled, err = env.Program(checked, append([]cel.ProgramOption{cel.CostLimit(costLimit), cel.EvalOptions(cel.OptOptimize)}, d.options...)...)
	return p, err
}

// explain puts a mistake on one line, where the library would draw an arrow under the source.
func (d dialect) explain(mistake *cel.Error) error {
	message, _, _ := strings.Cut(mistake.Message, " (in container")
	if strings.HasPrefix(message, "undeclared reference") {
		var names []string
		for _, variable := range d.variables {
			names = append(names, variable.name)
		}
		message += "; an expression sees " + strings.Join(names, ", ") + `, and text goes in quotes, which YAML keeps only inside others: "'text'"`
	}
	return fmt.Errorf("at character %d of the expression: %s", max(mistake.Location.Column(), 0)+1, message)
}

// Source returns the expression as it was written.
func (p *program) Source() string { return p.source }

// Reads reports whether the expression names a variable, such as [Scopes].
func (p *program) Reads(variable string) bool { return slices.Contains(p.reads, variable) }

// ReadsMoreThan reports whether the expression names any other variable than this one.
func (p *program) ReadsMoreThan(name string) bool {
	for _, variable := range variables {
		if variable.name != name && p.Reads(variable.name) {
			return true
		}
	}
	return false
}

// readsAnything reports whether the expression names any variable.
func (p *program) readsAnything() bool {
	return slices.ContainsFunc(variables, func(v variable) bool { return p.Reads(v.name) })
}

// Holds evaluates the condition. It is false whenever there is an error, such as a missing claim.
func (c *Condition) Holds(input *Input) (bool, error) {
	if c.shortcut != nil {
		if value := c.shortcut(input); value.kind == 't' {
			return value.number == 1, nil
		}
	}
	return c.interpret(input)
}

func (c *Condition) interpret(input *Input) (bool, error) {
	result, _, err := c.compiled.Eval(activation{input})
	if err != nil && strings.HasPrefix(err.Error(), "no such overload") {
		return false, fmt.Errorf("a value is null, or not of the type that is expected (%w)", err)
	} else if err != nil {
		return false, err
	}
	holds, ok := result.(types.Bool)
	if !ok {
		return false, fmt.Errorf("the result has the type %s, and is neither true nor false", result.Type().TypeName())
	}
	return bool(holds), nil
}

// Strings evaluates the text to one string, or to one for each item of a list. A whole
// number gives its digits, and a bool "true" or "false". Any other value is an error, as null is.
func (t *Text) Strings(input *Input) (texts []string, isList bool, err error) {
	result, _, err := t.compiled.Eval(activation{input})
	if err != nil {
		return nil, false, err
	}
	list, isList := result.(traits.Lister)
	if !isList {
		texts, err = appendText(nil, result)
		return texts, false, err
	}
	for items := list.Iterator(); err == nil && items.HasNext() == types.True; {
		texts, err = appendText(texts, items.Next())
	}
	return texts, true, err
}

func appendText(texts []string, value ref.Val) ([]string, error) {
	switch value := value.(type) {
	case types.String, types.Int, types.Uint, types.Bool:
		return append(texts, string(value.ConvertToType(types.StringType).(types.String))), nil
	case *types.Err:
		return nil, value
	}
	return nil, fmt.Errorf("the result has the type %s, and is no string", value.Type().TypeName())
}
