package schema

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// annotations are the keywords that constrain nothing by themselves.
var annotations = []string{"$schema", "$defs", "$comment", "title", "description", "default", "examples", "deprecated", "x-mcp-header"}

var errUnsure = errors.New("the validator must decide")

// quick passes what is plainly valid under the commonest keywords, without
// building a tree of it. It refuses nothing: all that it does not pass, the
// validator decides. The nil value passes nothing.
type quick struct {
	// types is nil for any.
	types      []string
	properties map[string]*quick
	required   []string
	// others is for the remaining properties.
	others, items *quick
	// enum is nil for any value.
	enum             []string
	minimum, maximum int64
	bounded          bool
}

// anything returns the check of the empty schema.
func anything() *quick {
	q := &quick{minimum: math.MinInt64, maximum: math.MaxInt64}
	q.others, q.items = q, q
	return q
}

var unconstrained = anything()

// newQuick takes a valid schema.
func newQuick(schema any) *quick {
	keywords, isObject := schema.(node)
	if !isObject {
		return nil
	}
	q := *unconstrained
	for keyword, value := range keywords {
		if !q.learn(keyword, value) {
			return nil
		}
	}
	return &q
}

func (q *quick) learn(keyword string, value any) (known bool) {
	switch keyword {
	case "type":
		q.types, known = texts(value)
	case "required":
		q.required, known = texts(value)
	case "enum":
		q.enum, known = texts(value)
	case "minimum":
		q.minimum, known = whole(value)
		q.bounded = true
	case "maximum":
		q.maximum, known = whole(value)
		q.bounded = true
	case "items":
		q.items, known = newQuick(value), true
	case "additionalProperties":
		q.others, known = newQuick(value), true
	case "properties":
		var properties node
		properties, known = value.(node)
		q.properties = make(map[string]*quick, len(properties))
		for name, property := range properties {
			q.properties[name] = newQuick(property)
		}
	default:
		known = slices.Contains(annotations, keyword)
	}
	return known
}

// texts reads a string, or the strings of a list.
func texts(value any) ([]string, bool) {
	if text, ok := value.(string); ok {
		return []string{text}, true
	}
	list, ok := value.([]any)
	all := make([]string, 0, len(list))
	for _, item := range list {
		if text, ok := item.(string); ok {
			all = append(all, text)
		}
	}
	return all, ok
}

func whole(value any) (int64, bool) {
	number, _ := value.(stdjson.Number)
	n, err := number.Int64()
	return n, err == nil
}

func (q *quick) passes(raw []byte) bool { return q != nil && json.Unmarshal(raw, q) == nil }

// UnmarshalJSONFrom checks the next value, and changes nothing.
func (q *quick) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if !q.takes(dec) {
		return errUnsure
	}
	return nil
}

func (q *quick) allows(kind string) bool { return q.types == nil || slices.Contains(q.types, kind) }

func (q *quick) takes(dec *jsontext.Decoder) bool {
	kind := dec.PeekKind()
	if q == nil || q.enum != nil && kind != '"' {
		return false
	}
	if kind == '{' {
		return q.allows("object") && q.takesObject(dec)
	}
	if kind == '[' {
		return q.allows("array") && q.takesArray(dec)
	}
	value, err := dec.ReadValue()
	switch {
	case err != nil:
		return false
	case kind == '"':
		return q.allows("string") && (q.enum == nil || !escaped(value) && holds(q.enum, value))
	case kind == '0':
		return q.takesNumber(value)
	case kind == 'n':
		return q.allows("null")
	default:
		return q.allows("boolean")
	}
}

func (q *quick) takesNumber(value []byte) bool {
	if n, err := strconv.ParseInt(string(value), 10, 64); err == nil {
		return (q.allows("integer") || q.allows("number")) && q.minimum <= n && n <= q.maximum
	}
	return q.allows("number") && !q.bounded && !tooLong(value)
}

func (q *quick) takesObject(dec *jsontext.Decoder) bool {
	_, _ = dec.ReadToken() // It has been seen.
	// The decoder refuses a name that comes twice.
	missing := len(q.required)
	for dec.PeekKind() != '}' {
		name, err := dec.ReadValue()
		if err != nil || escaped(name) {
			return false
		}
		if holds(q.required, name) {
			missing--
		}
		property, declared := q.properties[string(name[1:len(name)-1])]
		if !declared {
			property = q.others
		}
		if !property.takes(dec) {
			return false
		}
	}
	_, err := dec.ReadToken()
	return err == nil && missing == 0
}

func (q *quick) takesArray(dec *jsontext.Decoder) bool {
	_, _ = dec.ReadToken() // It has been seen.
	for dec.PeekKind() != ']' {
		if !q.items.takes(dec) {
			return false
		}
	}
	_, err := dec.ReadToken()
	return err == nil
}

func escaped(quoted []byte) bool { return bytes.IndexByte(quoted, '\\') >= 0 }

func holds(list []string, quoted []byte) bool {
	return slices.ContainsFunc(list, func(text string) bool { return text == string(quoted[1:len(quoted)-1]) })
}
