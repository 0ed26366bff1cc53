package expr

import (
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// bytesPerStep lets an expression measure the longest argument a few times, but not once for each item of a list.
const bytesPerStep = 1000

// argumentCosts prices the calls that the library counts as one step however large their operands
// are. It does so whenever it learns their types only as it runs, as it does those of all arguments.
type argumentCosts struct{}

func (argumentCosts) CallCost(function, overload string, operands []ref.Val, _ ref.Val) *uint64 {
	if overload != "" && function != operators.In && function != overloads.Size {
		return nil
	}
	var steps uint64
	for _, operand := range operands {
		if text, ok := operand.(types.String); ok {
			steps += uint64(len(text) / bytesPerStep)
		} else if list, ok := operand.(traits.Lister); ok && function == operators.In {
			steps += uint64(list.Size().(types.Int))
		}
	}
	if steps <= 1 {
		return nil
	}
	return new(steps)
}

// multiplying are the functions whose work or result can grow with the product of their operands' sizes.
var multiplying = []string{"indexOf", "lastIndexOf", "replace", "matches", "join"}

// checkProducts refuses such a call if a client could choose two of its operands. The library looks at a call's cost only once it is done.
func checkProducts(checked *ast.AST) error {
	for _, e := range ast.MatchDescendants(ast.NavigateAST(checked), ast.KindMatcher(ast.CallKind)) {
		name := e.AsCall().FunctionName()
		chosen := slices.DeleteFunc(e.Children(), func(operand ast.NavigableExpr) bool {
			return !slices.ContainsFunc(ast.MatchDescendants(operand, ast.KindMatcher(ast.IdentKind)), mayBeArgument)
		})
		if len(chosen) > 1 && slices.Contains(multiplying, name) {
			return fmt.Errorf("%s may take only one operand from the arguments, since two long ones would take minutes", name)
		}
	}
	return nil
}

// mayBeArgument also holds for the variable of a loop.
func mayBeArgument(variable ast.NavigableExpr) bool {
	return !strings.HasPrefix(variable.AsIdent(), "caller.") && !strings.HasPrefix(variable.AsIdent(), "tool.")
}
