package schema

import (
	stdjson "encoding/json"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// node is a JSON object of unknown shape, in the form that the library takes.
type node = map[string]any

// tree is a decoded schema, whose numbers keep their digits. Values are never decoded.
type tree struct{ value any }

func decode(raw []byte) (any, error) {
	var t tree
	err := json.Unmarshal(raw, &t)
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok && semantic.Err != nil {
		err = semantic.Err
	}
	return t.value, err
}

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (t *tree) UnmarshalJSONFrom(dec *jsontext.Decoder) (err error) {
	t.value, err = readValue(dec)
	return err
}

func readValue(dec *jsontext.Decoder) (any, error) {
	token, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		return readObject(dec)
	case '[':
		return readArray(dec)
	case '"':
		return token.String(), nil
	case '0':
		number := token.String()
		if tooLong([]byte(number)) {
			return nil, fmt.Errorf("%s: the number has more than %d digits", dec.StackPointer(), maxDigits)
		}
		return stdjson.Number(number), nil
	case 't', 'f':
		return token.Bool(), nil
	default:
		return nil, nil
	}
}

func readObject(dec *jsontext.Decoder) (node, error) {
	object := node{}
	for dec.PeekKind() != '}' {
		token, err := dec.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		if object[name], err = readValue(dec); err != nil {
			return nil, err
		}
	}
	_, err := dec.ReadToken()
	return object, err
}

func readArray(dec *jsontext.Decoder) ([]any, error) {
	array := []any{}
	for dec.PeekKind() != ']' {
		item, err := readValue(dec)
		if err != nil {
			return nil, err
		}
		array = append(array, item)
	}
	_, err := dec.ReadToken()
	return array, err
}

var exactNumbers = json.WithMarshalers(json.MarshalToFunc(func(enc *jsontext.Encoder, n stdjson.Number) error {
	return enc.WriteValue(jsontext.Value(n))
}))

func encode(value any) ([]byte, error) {
	return json.Marshal(value, exactNumbers, json.Deterministic(true))
}
