package expr

import (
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
