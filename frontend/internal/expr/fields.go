package expr

import (
	"maps"
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// AnyItem is the step of a [Field] that goes into a list.
const AnyItem = "[]"

// Field is a path of names from the arguments to a value.
type Field []string

// Fields returns the fields of the arguments that the expression names.
func (p *program) Fields() []Field { return p.fields }

// fieldFinder knows the fields for which the variables in scope stand.
type fieldFinder struct {
	variables map[string]Field
	found     *[]Field
}

func fieldsOf(root ast.Expr) (found []Field) {
	fieldFinder{map[string]Field{argumentsName: {}}, &found}.visit(root)
	slices.SortFunc(found, slices.Compare)
	return slices.CompactFunc(found, slices.Equal)
}

// visit notes the fields in an expression. If it is one itself, that is returned.
func (f fieldFinder) visit(e ast.Expr) Field {
	switch e.Kind() {
	case ast.IdentKind:
		return f.variables[e.AsIdent()]
	case ast.SelectKind:
		return f.step(f.visit(e.AsSelect().Operand()), e.AsSelect().FieldName())
	case ast.CallKind:
		return f.call(e.AsCall())
	case ast.ListKind:
		for _, item := range e.AsList().Elements() {
			f.visit(item)
		}
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			f.visit(entry.AsMapEntry().Value())
		}
	case ast.ComprehensionKind:
		loop, inside := e.AsComprehension(), fieldFinder{maps.Clone(f.variables), f.found}
		inside.variables[loop.IterVar()] = nil
		if list := f.visit(loop.IterRange()); list != nil {
			inside.variables[loop.IterVar()] = append(slices.Clip(list), AnyItem)
		}
		inside.visit(loop.LoopStep())
	}
	return nil
}

func (f fieldFinder) call(call ast.CallExpr) Field {
	operands := call.Args()
	if call.IsMemberFunction() {
		f.visit(call.Target())
	}
	fields := make([]Field, len(operands))
	for i, operand := range operands {
		fields[i] = f.visit(operand)
	}
	switch call.FunctionName() {
	case operators.Index, operators.OptIndex, operators.OptSelect:
		if name, ok := operands[1].AsLiteral().(types.String); ok {
			return f.step(fields[0], string(name))
		} else if _, ok := operands[1].AsLiteral().(types.Int); ok && fields[0] != nil {
			return append(slices.Clip(fields[0]), AnyItem)
		}
	case operators.In:
		if name, ok := operands[0].AsLiteral().(types.String); ok && fields[1] != nil && len(fields[1]) == 0 {
			f.step(fields[1], string(name))
		}
	}
	return nil
}

func (f fieldFinder) step(from Field, name string) Field {
	if from == nil {
		return nil
	}
	field := append(slices.Clip(from), name)
	*f.found = append(*f.found, field)
	return field
}
