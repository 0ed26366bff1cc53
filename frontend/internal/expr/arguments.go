package expr

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/internal/schema"
)

// maxOpened bounds the members and items of the objects and lists that the expressions of one call look into.
const maxOpened = 2 * costLimit

// Arguments are a tool call's, as expressions see them. An object or a list is split when an expression
// first reaches it, so the work grows with the arguments' size however often they are read.
type Arguments struct {
	root   part
	opened int
}

// NewArguments takes a JSON object. With a shape, an expression may name a member in any spelling that the shape has for it.
func NewArguments(object []byte, shape schema.Shape) Arguments {
	return Arguments{root: part{text: object, shape: shape}}
}

// part is a value inside the arguments.
type part struct {
	// name and its folded form are empty for an item of a list.
	name, folded string
	text         jsontext.Value
	shape        schema.Shape
	// value is nil until it is needed.
	value ref.Val
}

// NativeToValue implements [types.Adapter] for the items of a list.
func (a *Arguments) NativeToValue(native any) ref.Val {
	if item, ok := native.(*part); ok {
		return a.valueOf(item)
	}
	return types.DefaultTypeAdapter.NativeToValue(native)
}

func (a *Arguments) valueOf(p *part) ref.Val {
	if p.value == nil {
		p.value = a.open(p)
	}
	return p.value
}

func (a *Arguments) open(p *part) ref.Val {
	kind := p.text.Kind()
	if kind != '{' && kind != '[' {
		return scalar(p.text)
	}
	parts := make([]part, 0, 2)
	err := schema.Members(p.text, func(written, value []byte) bool {
		name := string(written)
		parts, a.opened = append(parts, part{name: name, folded: schema.Fold(name), text: value}), a.opened+1
		return a.opened <= maxOpened
	})
	switch {
	case err != nil:
		return types.WrapErr(err)
	case a.opened > maxOpened:
		return types.NewErr("it would have to go through over %d values of the arguments", maxOpened)
	case kind == '{':
		slices.SortFunc(parts, func(x, y part) int { return strings.Compare(x.folded, y.folded) })
		return &object{a, p, parts}
	}
	items, shape := make([]*part, len(parts)), p.shape.Item()
	for i := range parts {
		parts[i].shape, items[i] = shape, &parts[i]
	}
	return types.NewList(a, items)
}

// object is a JSON object as a CEL map. Its members are in the order of their folded names.
type object struct {
	arguments *Arguments
	whole     *part
	members   []part
}

// Find fails if the object has a name that some backend would take for the key, beside the key or in its place.
func (o *object) Find(key ref.Val) (ref.Val, bool) {
	written, ok := key.(types.String)
	if !ok {
		return types.NewErr("the keys of an object are strings"), false
	}
	name, shape := o.whole.shape.Member(string(written))
	folded := schema.Fold(name)
	i, found := slices.BinarySearchFunc(o.members, folded, func(p part, folded string) int { return strings.Compare(p.folded, folded) })
	if !found {
		return nil, false
	}
	for _, other := range o.members[i:min(i+2, len(o.members))] {
		if other.folded == folded && other.name != name {
			return types.NewErr("the name %.100q could be taken for %.100q", other.name, name), false
		}
	}
	o.members[i].shape = shape
	return o.arguments.valueOf(&o.members[i]), true
}

func (o *object) Get(key ref.Val) ref.Val {
	if value, _ := o.Find(key); value != nil {
		return value
	}
	return types.NewErr("no such key: %.100v", key)
}

func (o *object) Contains(key ref.Val) ref.Val {
	value, found := o.Find(key)
	if !found && value != nil {
		return value
	}
	return types.Bool(found)
}

func (o *object) Iterator() traits.Iterator {
	names := make([]string, len(o.members))
	for i := range o.members {
		names[i] = o.members[i].name
	}
	return types.NewStringList(o.arguments, names).Iterator()
}

func (o *object) Size() ref.Val               { return types.Int(len(o.members)) }
func (o *object) Equal(other ref.Val) ref.Val { return equal(o, other) }
func (o *object) Type() ref.Type              { return types.MapType }
func (o *object) Value() any                  { return o.whole.text }

func (o *object) ConvertToType(to ref.Type) ref.Val {
	switch to {
	case types.MapType:
		return o
	case types.TypeType:
		return types.MapType
	}
	return types.NewErr("an object cannot become a %s", to.TypeName())
}

func (o *object) ConvertToNative(to reflect.Type) (any, error) {
	return nil, fmt.Errorf("an object cannot become a %s", to)
}
