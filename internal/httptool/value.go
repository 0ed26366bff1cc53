package httptool

import (
	"bytes"
	"errors"
	"math/big"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/internal/schema"
)

// maxExponent bounds the digits that writing a number in full can add.
const maxExponent = 400

// Member is a member of a JSON object, or a nameless item of an array.
type Member struct {
	Name  string
	Value jsontext.Value
}

// Members splits a JSON object or array, in order and without decoding the values.
func Members(value jsontext.Value) ([]Member, error) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(value))
	open, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	named := open.Kind() == '{'
	var members []Member
	for dec.PeekKind() != '}' && dec.PeekKind() != ']' {
		var member Member
		if named {
			name, err := dec.ReadToken()
			if err != nil {
				return nil, err
			}
			member.Name = name.String()
		}
		raw, err := dec.ReadValue()
		if err != nil {
			return nil, err
		}
		member.Value = raw.Clone()
		members = append(members, member)
	}
	return members, nil
}

// Object joins what [Members] split.
func Object(members []Member) jsontext.Value {
	object := []byte{'{'}
	for _, member := range members {
		object = schema.AppendMember(object, member.Name, member.Value)
	}
	return append(object, '}')
}

// text is a value as it stands in a URL, header or form. An object or array stays JSON.
func text(value jsontext.Value) (string, error) {
	switch value.Kind() {
	case '"':
		plain, err := jsontext.AppendUnquote(nil, value)
		return string(plain), err
	case '0':
		return withoutExponent(value)
	case 'n':
		return "", nil
	default:
		return compact(value)
	}
}

func compact(value jsontext.Value) (string, error) {
	value = value.Clone()
	err := value.Compact()
	return string(value), err
}

func withoutExponent(number []byte) (string, error) {
	at := bytes.IndexAny(number, "eE")
	if at < 0 {
		// JSON Schema takes 3.0 for an integer, and few APIs do.
		if whole, fraction, _ := bytes.Cut(number, []byte(".")); len(bytes.Trim(fraction, "0")) == 0 {
			number = whole
		}
		return string(number), nil
	}
	exponent, err := strconv.Atoi(string(number[at+1:]))
	if err != nil || max(exponent, -exponent, at) > maxExponent {
		return "", errors.New("is a number too long to write in full")
	}
	exact, _ := new(big.Rat).SetString(string(number))
	decimals, _ := exact.FloatPrec()
	return exact.FloatString(decimals), nil
}
