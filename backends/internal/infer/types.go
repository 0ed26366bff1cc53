package infer

import (
	"cmp"
	"encoding"
	stdjson "encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/jsonschema-go/jsonschema"
)

func indirect(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

func isText(t reflect.Type) bool {
	return implements[encoding.TextMarshaler](t) || implements[encoding.TextUnmarshaler](t)
}

// isOpaque reports whether the type says nothing of its JSON form.
func isOpaque(t reflect.Type) bool {
	return special(t) == nil && (t.Kind() == reflect.Interface ||
		implements[json.Marshaler](t) || implements[json.MarshalerTo](t) ||
		implements[json.Unmarshaler](t) || implements[json.UnmarshalerFrom](t))
}

func isKey(t reflect.Type) bool {
	return t.Kind() == reflect.String || reflect.Int <= t.Kind() && t.Kind() <= reflect.Uint64 || isText(t)
}

// special describes the types whose JSON form is not that of their kind. For others it is nil.
func special(t reflect.Type) *jsonschema.Schema {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return &jsonschema.Schema{Type: "string", Format: "date-time"}
	case t == reflect.TypeFor[time.Duration]():
		return &jsonschema.Schema{Type: "string", Description: `A duration, such as "90s" or "1h30m".`}
	case t == reflect.TypeFor[stdjson.Number]():
		return &jsonschema.Schema{Type: "number"}
	case t == reflect.TypeFor[big.Int]():
		return &jsonschema.Schema{Type: "integer"}
	case isText(t):
		return &jsonschema.Schema{Type: "string"}
	case (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && t.Elem() == reflect.TypeFor[byte]() && !implements[json.Marshaler](t):
		return &jsonschema.Schema{Type: "string", Description: "Bytes in base64."}
	default:
		return nil
	}
}

// field is a member of a struct's JSON object.
type field struct {
	reflect.StructField
	name             string
	optional, quoted bool
	// depth counts the embedded structs above it.
	depth int
}

// fieldsOf lists a struct's members in order. Open says that it takes others too.
func fieldsOf(t reflect.Type) (fields []field, open bool, err error) {
	all, open := collect(t, nil, false)
	for _, f := range all {
		if isHidden(f, all) {
			continue
		}
		if slices.ContainsFunc(fields, func(other field) bool { return other.name == f.name }) {
			return nil, false, fmt.Errorf("%s has two fields named %q in JSON", t, f.name)
		}
		fields = append(fields, f)
	}
	// The encoder has rules of its own, such as for tags and unexported fields.
	if err := Unmarshal([]byte("{}"), reflect.New(t).Interface()); err != nil {
		return nil, false, fmt.Errorf("%s has no JSON form: %w", t, err)
	}
	return fields, open, nil
}

// isHidden reports whether a field of an embedded struct has the name of one above it.
func isHidden(f field, all []field) bool {
	return slices.ContainsFunc(all, func(other field) bool { return other.name == f.name && other.depth < f.depth })
}

func collect(t reflect.Type, above []reflect.Type, optional bool) (fields []field, open bool) {
	for declared := range t.Fields() {
		tag := declared.Tag.Get("json")
		if tag == "-" || !declared.IsExported() && !declared.Anonymous {
			continue
		}
		name, rest, _ := strings.Cut(tag, ",")
		options := strings.Split(rest, ",")
		mayLack := optional || declared.Type.Kind() == reflect.Pointer || slices.Contains(options, "omitempty") || slices.Contains(options, "omitzero")
		inner, embedded := indirect(declared.Type), declared.Anonymous && name == "" || slices.Contains(options, "embed")
		switch {
		case !embedded:
			fields = append(fields, field{declared, cmp.Or(name, declared.Name), mayLack, slices.Contains(options, "string"), len(above)})
		case inner.Kind() != reflect.Struct:
			open = true
		case !slices.Contains(above, inner):
			promoted, innerOpen := collect(inner, append(above, t), mayLack)
			fields, open = append(fields, promoted...), open || innerOpen
		}
	}
	return fields, open
}

// Tagged returns the value of a tag for each member of a struct that has it, by the member's name in JSON.
func Tagged(t reflect.Type, key string) map[string]string {
	if t == nil || indirect(t).Kind() != reflect.Struct {
		return nil
	}
	tagged := map[string]string{}
	fields, _, _ := fieldsOf(indirect(t)) // A struct with no JSON form is refused when it is described or encoded.
	for _, f := range fields {
		if value, has := f.Tag.Lookup(key); has {
			tagged[f.name] = value
		}
	}
	return tagged
}
