package expr

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"

	"github.com/mcpfront/mcpfront/internal/schema"
)

// This file works out the commonest rules straight from the JSON, since the library's interpreter would add a tenth
// to a small call. A shortcut gives an answer only where the library is sure to give the same one. It leaves all else to
// the library: other functions, fractions, escapes, missing or look-alike names, and every error.

// maxShortcut is the size of JSON up to which a shortcut looks into it, which keeps its work far below the cost limit.
const maxShortcut = 4 << 10

// shortcut evaluates an expression, or returns the zero value.
type shortcut func(*Input) simple

// simple is a value that needs no decoding.
type simple struct {
	// kind is the first character of such a value in JSON, but '0' for any whole number and 't' for either bool.
	kind byte
	// number is also 1 for true and 0 for false.
	number int64
	// text is a string's characters, or the JSON of an object or an array.
	text []byte
}

func truth(holds bool) simple {
	if holds {
		return simple{kind: 't', number: 1}
	}
	return simple{kind: 't'}
}

func simpleOf(value []byte) simple {
	if len(value) == 0 || len(value) > maxShortcut {
		return simple{}
	}
	switch kind := value[0]; {
	case kind == '{' || kind == '[':
		return simple{kind: kind, text: value}
	case kind == '"' && bytes.IndexByte(value, '\\') < 0:
		return simple{kind: kind, text: value[1 : len(value)-1]}
	case kind == 't' || kind == 'f':
		return truth(kind == 't')
	}
	if number, err := strconv.ParseInt(string(value), 10, 64); err == nil {
		return simple{kind: '0', number: number}
	}
	return simple{}
}

func unsure(*Input) simple { return simple{} }

func shortcutOf(e ast.Expr) shortcut {
	switch e.Kind() {
	case ast.LiteralKind:
		value := literal(e)
		return func(*Input) simple { return value }
	case ast.IdentKind:
		return ofVariable(e.AsIdent())
	case ast.SelectKind:
		return ofField(e.AsSelect())
	case ast.CallKind:
		return ofFunction(e.AsCall())
	}
	return unsure
}

func literal(e ast.Expr) simple {
	switch value := e.AsLiteral().(type) {
	case types.Int:
		return simple{kind: '0', number: int64(value)}
	case types.String:
		return simple{kind: '"', text: []byte(value)}
	case types.Bool:
		return truth(bool(value))
	}
	return simple{}
}

func ofVariable(name string) shortcut {
	if name == argumentsName {
		return func(in *Input) simple {
			if !in.Arguments.root.shape.IsZero() {
				// The rule may spell a name in another way than the arguments do.
				return simple{}
			}
			return simpleOf(in.Arguments.root.text)
		}
	}
	if i := slices.IndexFunc(variables, func(v variable) bool { return v.name == name && v.text != nil }); i >= 0 {
		return func(in *Input) simple { return simple{kind: '"', text: []byte(variables[i].text(in))} }
	}
	return unsure
}

func ofField(selection ast.SelectExpr) shortcut {
	name, folded, tests := selection.FieldName(), schema.Fold(selection.FieldName()), selection.IsTestOnly()
	if selection.Operand().AsIdent() == claimsName && !tests {
		return func(in *Input) simple { return simpleOf(in.Claims[name]) }
	}
	outer := shortcutOf(selection.Operand())
	return func(in *Input) simple {
		object := outer(in)
		var found []byte
		sure := object.kind == '{'
		if sure && schema.Members(object.text, func(other, value []byte) bool {
			if string(other) == name {
				found = value
			} else {
				sure = !schema.FoldsTo(other, folded)
			}
			return sure
		}) != nil || !sure {
			return simple{}
		}
		if value := simpleOf(found); !tests || found != nil && value.kind == 0 {
			return value
		}
		return truth(found != nil)
	}
}

// orders has, for each comparison, whether it holds for a left side that is less, equal and greater.
var orders = map[string][3]bool{
	operators.Equals: {false, true, false}, operators.NotEquals: {true, false, true},
	operators.Less: {true, false, false}, operators.LessEquals: {true, true, false},
	operators.Greater: {false, false, true}, operators.GreaterEquals: {false, true, true},
}

func ofFunction(call ast.CallExpr) shortcut {
	function, operands := call.FunctionName(), call.Args()
	if call.IsMemberFunction() {
		operands = append([]ast.Expr{call.Target()}, operands...)
	}
	switch {
	case function == operators.LogicalNot:
		return both(shortcutOf(operands[0]), func(*Input) simple { return truth(true) }, func(a, _ simple) simple { return truth(a.number == 0) })
	case len(operands) != 2:
		return unsure
	case function == operators.In:
		return ofMembership(shortcutOf(operands[0]), operands[1])
	}
	left, right := shortcutOf(operands[0]), shortcutOf(operands[1])
	switch order, compares := orders[function]; {
	case function == operators.LogicalAnd:
		return either(left, right, truth(false))
	case function == operators.LogicalOr:
		return either(left, right, truth(true))
	case compares:
		return both(left, right, func(a, b simple) simple { return truth(order[1+compare(a, b)]) })
	case function == overloads.StartsWith:
		return both(left, right, ofStrings(bytes.HasPrefix))
	case function == overloads.EndsWith:
		return both(left, right, ofStrings(bytes.HasSuffix))
	}
	return unsure
}

func ofOneType(a, b simple) bool {
	return a.kind == b.kind && a.kind != 0 && a.kind != '{' && a.kind != '['
}

func compare(a, b simple) int {
	return cmp.Or(cmp.Compare(a.number, b.number), bytes.Compare(a.text, b.text))
}

// both combines two numbers, two strings or two bools.
func both(left, right shortcut, combine func(a, b simple) simple) shortcut {
	return func(in *Input) simple {
		if a, b := left(in), right(in); ofOneType(a, b) {
			return combine(a, b)
		}
		return simple{}
	}
}

func ofStrings(holds func(a, b []byte) bool) func(a, b simple) simple {
	return func(a, b simple) simple {
		if a.kind != '"' {
			return simple{}
		}
		return truth(holds(a.text, b.text))
	}
}

// either is && or ||. The left side settles it by being decisive.
func either(left, right shortcut, decisive simple) shortcut {
	return func(in *Input) simple {
		value := left(in)
		if value.kind == 't' && value.number != decisive.number {
			value = right(in)
		}
		if value.kind != 't' {
			return simple{}
		}
		return value
	}
}

func ofMembership(value shortcut, list ast.Expr) shortcut {
	var written []simple
	for _, item := range list.AsList().Elements() {
		if written = append(written, literal(item)); item.Kind() != ast.LiteralKind {
			return unsure
		}
	}
	ofScopes, all := list.AsIdent() == Scopes, shortcutOf(list)
	return func(in *Input) simple {
		wanted, result := value(in), truth(false)
		goesOn := func(item simple) bool {
			if result = (simple{}); ofOneType(wanted, item) {
				result = truth(compare(wanted, item) == 0)
			}
			return result.kind != 0 && result.number == 0
		}
		switch items := all(in); {
		case !ofOneType(wanted, wanted):
			return simple{}
		case ofScopes && wanted.kind == '"':
			return truth(slices.Contains(in.Scopes, string(wanted.text)))
		case written != nil:
			for _, item := range written {
				if !goesOn(item) {
					break
				}
			}
		case items.kind != '[' || schema.Members(items.text, func(_, item []byte) bool { return goesOn(simpleOf(item)) }) != nil:
			return simple{}
		}
		return result
	}
}
