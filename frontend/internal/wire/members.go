package wire

import (
	"bytes"
	"fmt"
	"iter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/internal/jsonfix"
)

// This file looks into JSON values without decoding them, so that a count can be refused before it costs memory.

// MaxMembers bounds a prompt's arguments, a completion's context, and the answers to one round of questions.
const MaxMembers = 1000

// members yields the values in an object with their quoted names, or those in an
// array with nil. Both are good until the next step. It stops where the JSON is broken.
func members(container []byte) iter.Seq2[[]byte, jsontext.Value] {
	return func(yield func([]byte, jsontext.Value) bool) {
		// A decoder reads a bytes.Buffer in place.
		dec := jsontext.NewDecoder(bytes.NewBuffer(container), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		open := dec.PeekKind()
		if _, err := dec.ReadToken(); err != nil || open != '{' && open != '[' {
			return
		}
		var name []byte
		for {
			if open == '{' {
				quoted, _ := dec.ReadValue() // Reading its value fails too.
				name = append(name[:0], quoted...)
			}
			if value, err := dec.ReadValue(); err != nil || !yield(name, value) {
				return
			}
		}
	}
}

// HasMore reports whether an object or an array has more than limit members. It stops counting there.
func HasMore(container []byte, limit int) bool {
	for range members(container) {
		if limit--; limit < 0 {
			return true
		}
	}
	return false
}

// Strings is an object of at most [MaxMembers] strings.
type Strings map[string]string

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Strings) UnmarshalJSON(object []byte) error {
	if HasMore(object, MaxMembers) || json.Unmarshal(object, (*map[string]string)(s)) != nil {
		return errNotStrings
	}
	return nil
}

var errNotStrings = fmt.Errorf("an object of at most %d strings", MaxMembers)

// TooDeep reports whether JSON is nested over limit levels.
func TooDeep(data []byte, limit int) bool {
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= limit {
		return false
	}
	depth, inString := 0, false
	for i := 0; i < len(data) && depth <= limit; i++ {
		switch c := data[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return depth > limit
}

// MendJSON reports whether a backend's value is JSON. It first rewrites, in place, any half of a surrogate pair.
func MendJSON(value jsontext.Value) bool {
	// A large result is scanned only once unless it needs mending.
	return value.IsValid(jsontext.AllowDuplicateNames(true)) || jsontext.Value(jsonfix.Surrogates(value)).IsValid(jsontext.AllowDuplicateNames(true))
}

// Sorted returns valid JSON without white space, and with each object's members in order.
func Sorted(value jsontext.Value) jsontext.Value {
	sorted := value.Clone()
	_ = sorted.Format(jsontext.ReorderRawObjects(true), jsontext.AllowDuplicateNames(true)) // It is valid.
	return sorted
}
