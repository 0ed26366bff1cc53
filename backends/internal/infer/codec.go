package infer

import (
	"bytes"
	"cmp"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var marshalers = json.JoinMarshalers(
	json.MarshalFunc(func(n stdjson.Number) ([]byte, error) { return []byte(cmp.Or(n, "0")), nil }),
	json.MarshalToFunc(func(enc *jsontext.Encoder, d time.Duration) error { return enc.WriteToken(jsontext.String(d.String())) }),
)

var unmarshalers = json.JoinUnmarshalers(
	json.UnmarshalFunc(func(data []byte, n *stdjson.Number) error { return stdjson.Unmarshal(data, n) }),
	json.UnmarshalFunc(func(data []byte, d *time.Duration) (err error) {
		var text *string
		if err = json.Unmarshal(data, &text); text != nil && err == nil {
			*d, err = time.ParseDuration(*text)
		}
		if err != nil {
			return errors.New(`expected a duration, such as "90s" or "1h30m"`)
		}
		return nil
	}),
	// A float64 would round a long integer.
	json.UnmarshalFromFunc(func(dec *jsontext.Decoder, value *any) error {
		if dec.PeekKind() != '0' {
			return errors.ErrUnsupported
		}
		number, err := dec.ReadValue()
		*value = stdjson.Number(number)
		return err
	}),
)

// codecs holds the options for each type that has been encoded or decoded.
var codecs sync.Map

func optionsFor(t reflect.Type) json.Options {
	if known, ok := codecs.Load(t); ok {
		return known.(json.Options)
	}
	times := timesOf(t)
	options := json.JoinOptions(
		json.WithMarshalers(json.JoinMarshalers(marshalers, times.marshalers())),
		json.WithUnmarshalers(json.JoinUnmarshalers(unmarshalers, json.UnmarshalFromFunc(times.decode))),
	)
	codecs.Store(t, options)
	return options
}

// Marshal encodes a value. A nil slice or map is an empty one.
func Marshal(value any) ([]byte, error) {
	return json.Marshal(value, optionsFor(reflect.TypeOf(value)), json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// Unmarshal decodes into a pointer. A number in an interface becomes an
// encoding/json.Number. The error names the field, and is fit for a model to read.
func Unmarshal(data []byte, into any) error {
	decodeOptions := optionsFor(reflect.TypeOf(into))
	err := json.Unmarshal(data, into, decodeOptions)
	if err == nil {
		return nil
	}
	// To a schema 3.0 is an integer, and some models write it so.
	if plain, changed := plainIntegers(data); changed {
		reflect.ValueOf(into).Elem().SetZero()
		err = json.Unmarshal(plain, into, decodeOptions)
	}
	problem, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	cause := cmp.Or(problem.Err, errors.New("the value has the wrong type"))
	if problem.JSONPointer == "" {
		return cause
	}
	return fmt.Errorf("%s: %w", strings.Join(slices.Collect(problem.JSONPointer.Tokens()), "."), cause)
}

// plainIntegers rewrites whole numbers without fraction or exponent.
func plainIntegers(data []byte) (plain []byte, changed bool) {
	dec, copied := jsontext.NewDecoder(bytes.NewReader(data)), 0
	for {
		token, err := dec.ReadToken()
		if err != nil {
			return append(plain, data[copied:]...), changed
		}
		if token.Kind() != '0' {
			continue
		}
		text, end := token.String(), int(dec.InputOffset())
		if whole, ok := wholeNumber(text); ok {
			plain = append(append(plain, data[copied:end-len(text)]...), whole...)
			copied, changed = end, true
		}
	}
}

func wholeNumber(text string) (string, bool) {
	// Longer numbers and exponents fit no integer type, and cost much to expand.
	const maxLength, maxExponent = 64, len("e+00")
	exponent := strings.IndexAny(text, "eE")
	if !strings.ContainsAny(text, ".eE") || len(text) > maxLength || exponent >= 0 && len(text)-exponent > maxExponent {
		return "", false
	}
	number, ok := new(big.Rat).SetString(text)
	if !ok || !number.IsInt() {
		return "", false
	}
	return number.Num().String(), true
}
