package expr

import (
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
)

// compareStrictly makes ==, !=, "in" and the functions of sets fail for values of different types. In plain CEL they are
// just unequal, so "22" would pass the rule arguments.port != 22, and a lenient backend read it as 22.
func compareStrictly(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	call, ok := step.(interpreter.InterpretableCall)
	if !ok {
		return step, nil
	}
	overload := call.OverloadID()
	var compare func(a, b ref.Val) ref.Val
	switch call.Function() {
	case operators.Equals:
		compare = equal
	case operators.NotEquals:
		compare = unequal
	case operators.In:
		// Under its own overload, the optimizer would put a lookup in a set in place of this call.
		compare, overload = among, ""
	case "sets.contains":
		compare = ofLists(containsAll)
	case "sets.intersects":
		compare = ofLists(func(a, b traits.Lister) ref.Val { return firstThatIs(types.True, a, b) })
	case "sets.equivalent":
		compare = ofLists(func(a, b traits.Lister) ref.Val {
			if result := containsAll(a, b); result != types.True {
				return result
			}
			return containsAll(b, a)
		})
	default:
		return step, nil
	}
	for _, operand := range call.Args() {
		if written, ok := operand.(interpreter.InterpretableConst); ok && written.Value() == types.NullValue {
			return step, nil
		}
	}
	return interpreter.NewCall(call.ID(), call.Function(), overload, call.Args(), func(operands ...ref.Val) ref.Val {
		return compare(operands[0], operands[1])
	}), nil
}

// kindOf is a value's type, except that all numbers have one kind.
func kindOf(value ref.Val) string {
	if kind := value.Type(); kind != types.IntType && kind != types.UintType && kind != types.DoubleType {
		return kind.TypeName()
	}
	return "number"
}

// equal returns true, false or an error.
func equal(a, b ref.Val) ref.Val {
	switch {
	case types.IsError(a):
		return a
	case types.IsError(b):
		return b
	case kindOf(a) != kindOf(b):
		return types.NewErr("it compares a value of the type %s with one of the type %s", kindOf(a), kindOf(b))
	}
	switch a := a.(type) {
	case traits.Lister:
		return equalParts(a, b.(traits.Lister), func(i int, item ref.Val) ref.Val { return equal(item, b.(traits.Lister).Get(types.Int(i))) })
	case traits.Mapper:
		return equalParts(a, b.(traits.Mapper), func(_ int, key ref.Val) ref.Val {
			if other, _ := b.(traits.Mapper).Find(key); other != nil {
				return equal(a.Get(key), other)
			}
			return types.False
		})
	}
	return a.Equal(b)
}

type container interface {
	traits.Iterable
	traits.Sizer
}

// equalParts compares two lists by their items, or two maps by their keys.
func equalParts(a, b container, same func(i int, part ref.Val) ref.Val) ref.Val {
	var result ref.Val = types.Bool(a.Size() == b.Size())
	for i, parts := 0, a.Iterator(); result == types.True && parts.HasNext() == types.True; i++ {
		result = same(i, parts.Next())
	}
	return result
}

func unequal(a, b ref.Val) ref.Val {
	result := equal(a, b)
	if same, ok := result.(types.Bool); ok {
		return !same
	}
	return result
}

// among is true if any item is equal, even if another has the wrong type.
func among(value, all ref.Val) ref.Val {
	if members, ok := all.(traits.Mapper); ok {
		return members.Contains(value)
	}
	list, ok := all.(traits.Lister)
	if !ok {
		return types.NewErr(`"in" needs a list or a map, and got the type %s`, kindOf(all))
	}
	var result ref.Val = types.False
	for items := list.Iterator(); result != types.True && items.HasNext() == types.True; {
		if same := equal(value, items.Next()); same != types.False {
			result = same
		}
	}
	return result
}

// ofLists refuses two long lists at once. The library would compare each item with each, and only then look at the cost.
func ofLists(compare func(a, b traits.Lister) ref.Val) func(a, b ref.Val) ref.Val {
	return func(a, b ref.Val) ref.Val {
		first, isList := a.(traits.Lister)
		second, alsoList := b.(traits.Lister)
		if !isList || !alsoList {
			return types.NewErr("a function of sets needs two lists")
		} else if first.Size().(types.Int)*second.Size().(types.Int) > costLimit {
			return types.NewErr("comparing these lists is over the cost limit")
		}
		return compare(first, second)
	}
}

func containsAll(all, items traits.Lister) ref.Val { return firstThatIs(types.False, items, all) }

// firstThatIs looks for each item among all. It returns decisive if one answer is that, else any error, else the opposite.
func firstThatIs(decisive types.Bool, items, all traits.Lister) ref.Val {
	var result ref.Val = !decisive
	for each := items.Iterator(); result != decisive && each.HasNext() == types.True; {
		if found := among(each.Next(), all); found != !decisive {
			result = found
		}
	}
	return result
}
