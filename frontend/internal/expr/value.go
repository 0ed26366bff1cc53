package expr

import (
	"errors"
	"fmt"
	"math"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Value is an expression of a policy that gives an argument.
type Value struct{ program }

// NewValue compiles a value. The caller adds the setting's key to an error.
func NewValue(source string) (*Value, error) {
	compiled, err := ofCall.compile(source, "")
	if err != nil {
		return nil, err
	}
	return &Value{compiled}, nil
}

// JSON evaluates the value. One that reads a variable must not be null
// or empty, since many services take an empty filter to mean everything.
func (v *Value) JSON(input *Input) (jsontext.Value, error) {
	result, _, err := v.compiled.Eval(activation{input})
	if err != nil {
		return nil, err
	}
	if size, ok := result.(traits.Sizer); (result == types.NullValue || ok && size.Size() == types.IntZero) && v.readsAnything() {
		return nil, errors.New("its value is empty")
	}
	return encode(result)
}

func encode(value ref.Val) (jsontext.Value, error) {
	switch value := value.(type) {
	case *types.Err:
		return nil, value
	case *object:
		return value.whole.text, nil
	case types.Null:
		return jsontext.Value("null"), nil
	case types.Double:
		if math.IsNaN(float64(value)) || math.IsInf(float64(value), 0) {
			return nil, errors.New("its value is not a finite number")
		}
		return json.Marshal(value.Value())
	case types.String, types.Int, types.Uint, types.Bool, types.Bytes, types.Timestamp:
		return json.Marshal(value.Value())
	case traits.Lister:
		return encodeList(value)
	case traits.Mapper:
		return encodeMap(value)
	}
	return nil, fmt.Errorf("its value has the type %s, which JSON does not have", value.Type().TypeName())
}

func encodeList(list traits.Lister) (jsontext.Value, error) {
	var encoded []jsontext.Value
	for items := list.Iterator(); items.HasNext() == types.True; {
		item, err := encode(items.Next())
		if err != nil {
			return nil, err
		}
		encoded = append(encoded, item)
	}
	return json.Marshal(encoded)
}

func encodeMap(members traits.Mapper) (_ jsontext.Value, err error) {
	encoded := map[string]jsontext.Value{}
	for keys := members.Iterator(); keys.HasNext() == types.True; {
		name, ok := keys.Next().(types.String)
		if !ok {
			return nil, errors.New("its value has a key that is no string")
		}
		if encoded[string(name)], err = encode(members.Get(name)); err != nil {
			return nil, err
		}
	}
	return json.Marshal(encoded, json.Deterministic(true))
}
