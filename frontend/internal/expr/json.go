package expr

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// jsonAdapter decodes a JSON value when an expression reaches it, one level at a time.
// The library's own would turn every number into a float64.
type jsonAdapter struct{}

func (a jsonAdapter) NativeToValue(native any) ref.Val {
	text, ok := native.(jsontext.Value)
	if !ok {
		return types.DefaultTypeAdapter.NativeToValue(native)
	}
	switch text.Kind() {
	case '{':
		return decode(text, func(members map[string]jsontext.Value) ref.Val { return types.NewMap(a, members) })
	case '[':
		return decode(text, func(items []jsontext.Value) ref.Val { return types.NewList(a, items) })
	}
	return scalar(bytes.TrimSpace(text))
}

func scalar(text jsontext.Value) ref.Val {
	switch text.Kind() {
	case '"':
		if !bytes.ContainsRune(text, '\\') {
			return types.String(text[1 : len(text)-1])
		}
		return decode(text, func(s string) ref.Val { return types.String(s) })
	case 't', 'f':
		return types.Bool(text.Kind() == 't')
	case 'n':
		return types.NullValue
	}
	return number(string(text))
}

func decode[T any](text jsontext.Value, wrap func(T) ref.Val) ref.Val {
	var value T
	if err := json.Unmarshal(text, &value); err != nil {
		return types.WrapErr(err)
	}
	return wrap(value)
}

// exactDigits is the most digits that a float64 tells apart.
const exactDigits = 17

// number refuses one that 64 bits cannot hold. Rounded, it would equal its neighbours, or pass a limit that it is over.
func number(text string) ref.Val {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return types.Int(whole)
	}
	if whole, err := strconv.ParseUint(text, 10, 64); err == nil {
		return types.Uint(whole)
	}
	mantissa, _, _ := strings.Cut(strings.ToLower(text), "e")
	digits := strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
	fraction, err := strconv.ParseFloat(text, 64)
	// The shortest form of a float64 that is whole has all the digits that it holds.
	shortest, _, _ := strings.Cut(strconv.FormatFloat(fraction, 'e', -1, 64), "e")
	rounded := fraction == math.Trunc(fraction) && strings.Trim(strings.Replace(shortest, ".", "", 1), "-0") != digits
	if err != nil || rounded || len(digits) > exactDigits || math.Abs(fraction) >= 1<<53 {
		return types.NewErr("a number does not fit into 64 bits")
	}
	return types.Double(fraction)
}
