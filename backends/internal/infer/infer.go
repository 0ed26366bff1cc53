// Package infer derives JSON Schemas from Go types, and encodes and decodes
// values in the way that those schemas describe.
package infer

import (
	stdjson "encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/mcpfront/mcpfront/internal/schema"
)

// A published schema describes objects down to maxDepth, and stops opening
// more of them after maxProperties.
const (
	maxDepth      = 5
	maxProperties = 500
)

// form is one of the schemas that a type has.
type form int

const (
	// published arguments keep to what all model providers take.
	published form = iota
	// enforced arguments have the full rules.
	enforced
	// output is true of every value that the type encodes to.
	output
	// question is a form that a user fills in, for which MCP allows few keywords.
	question
)

// Schemas are those of a tool's arguments or of its result.
type Schemas struct {
	// Published is for clients, and nil for a result that can be anything.
	Published []byte
	// Enforced is the stricter one against which arguments are validated.
	Enforced []byte
	// Warnings say what the type's author wrote that has no effect.
	Warnings []string
}

// Input returns the schemas of a tool's arguments.
func Input(t reflect.Type) (schemas Schemas, err error) {
	if schemas.Published, _, err = generate(t, published); err != nil {
		return Schemas{}, err
	}
	schemas.Enforced, schemas.Warnings, err = generate(t, enforced)
	return schemas, err
}

// Output returns the schema of a structured result.
func Output(t reflect.Type) (schemas Schemas, err error) {
	if !isOpaque(indirect(t)) || declares(indirect(t)) {
		schemas.Published, schemas.Warnings, err = generate(t, output)
	}
	return schemas, err
}

func generate(t reflect.Type, f form) (text []byte, warnings []string, err error) {
	g := newGenerator(f)
	root, err := g.root(indirect(t))
	if err != nil {
		return nil, nil, err
	}
	text, err = stdjson.Marshal(root)
	return text, g.warnings, err
}

// generator walks the composite types itself: jsonschema.ForType refuses
// recursion, and does not know how byte slices and marshalers are encoded.
type generator struct {
	form form
	// path holds the composite types that are being described.
	path              []reflect.Type
	depth, properties int
	// names and defs hold the recursive types of an enforced schema.
	names map[reflect.Type]string
	defs  map[string]*jsonschema.Schema

	warnings []string
}

func newGenerator(f form) *generator {
	return &generator{form: f, defs: map[string]*jsonschema.Schema{}, names: map[reflect.Type]string{}}
}

// isPortable reports whether the schema keeps to what all model providers take.
func (g *generator) isPortable() bool { return g.form == published || g.form == question }

func (g *generator) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(g.warnings, warning) {
		g.warnings = append(g.warnings, warning)
	}
}

func (g *generator) root(t reflect.Type) (*jsonschema.Schema, error) {
	root, err := g.schema(t)
	if err != nil {
		return nil, err
	}
	if g.form != output {
		if isOpaque(t) && !declares(t) {
			root = &jsonschema.Schema{Type: "object"}
		}
		if root.Type != "object" {
			return nil, fmt.Errorf("arguments are an object, so they need a struct or a map, not %s", t)
		}
		if root.Properties == nil {
			root.Properties = map[string]*jsonschema.Schema{}
		}
	}
	if len(g.defs) > 0 {
		root.Defs = g.defs
	}
	return root, nil
}

func (g *generator) schema(t reflect.Type) (*jsonschema.Schema, error) {
	if t.Kind() == reflect.Pointer {
		s, err := g.schema(indirect(t))
		if err != nil {
			return nil, err
		}
		return g.nullable(s), nil
	}
	if s, err := g.declared(t); s != nil || err != nil {
		return s, err
	}
	if s := special(t); s != nil {
		return s, nil
	}
	if isOpaque(t) {
		return g.anything(), nil
	}
	switch t.Kind() {
	case reflect.Struct, reflect.Map, reflect.Slice, reflect.Array:
		return g.composite(t)
	default:
		s, err := jsonschema.ForType(t, nil)
		if err != nil {
			return nil, fmt.Errorf("%s has no JSON form", t)
		}
		return s, nil
	}
}

func (g *generator) composite(t reflect.Type) (s *jsonschema.Schema, err error) {
	recursive := slices.Contains(g.path, t)
	tooLarge := t.Kind() == reflect.Struct && (g.depth >= maxDepth || g.properties >= maxProperties)
	if g.form == enforced && (recursive || tooLarge) {
		return g.reference(t)
	}
	if recursive || tooLarge {
		return g.cutOff(t, recursive), nil
	}
	return g.expand(t)
}

func (g *generator) expand(t reflect.Type) (*jsonschema.Schema, error) {
	g.path = append(g.path, t)
	defer func() { g.path = g.path[:len(g.path)-1] }()
	if t.Kind() == reflect.Struct {
		return g.object(t)
	}
	element, err := g.schema(t.Elem())
	switch {
	case err != nil:
		return nil, err
	case t.Kind() == reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: element}, nil
	case t.Kind() == reflect.Array:
		return &jsonschema.Schema{Type: "array", Items: element, MinItems: new(t.Len()), MaxItems: new(t.Len())}, nil
	case !isKey(t.Key()):
		return nil, fmt.Errorf("%s has no JSON form: a key must be a string or an integer", t)
	case isOpaque(t.Elem()) && !declares(t.Elem()):
		return &jsonschema.Schema{Type: "object"}, nil
	default:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: element}, nil
	}
}

func (g *generator) object(t reflect.Type) (*jsonschema.Schema, error) {
	fields, open, err := fieldsOf(t)
	if err != nil {
		return nil, err
	}
	s := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	if (g.form == enforced || g.form == published) && !open {
		s.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	}
	g.depth++
	defer func() { g.depth-- }()
	g.properties += len(fields)
	for _, f := range fields {
		if s.Properties[f.name], err = g.property(f); err != nil {
			return nil, fmt.Errorf("field %s: %w", f.Name, err)
		}
		s.PropertyOrder = append(s.PropertyOrder, f.name)
		if !f.optional && (g.form == output || unwrapped(s.Properties[f.name]).Default == nil) {
			s.Required = append(s.Required, f.name)
		}
	}
	return s, nil
}

func (g *generator) property(f field) (*jsonschema.Schema, error) {
	if g.isPortable() && !schema.PortableName(f.name) {
		return nil, fmt.Errorf("model providers refuse the name %q: give it a json tag of up to 64 characters of A-Z, a-z, 0-9, _ and -", f.name)
	}
	s, err := g.schema(indirect(f.Type))
	if err != nil {
		return nil, err
	}
	if f.quoted {
		if !isNumeric(s) {
			return nil, fmt.Errorf("the json option \"string\" is for numbers, not %s", f.Type)
		}
		s = &jsonschema.Schema{Type: "string", Pattern: `^-?[0-9][0-9.eE+-]*$`}
	}
	if err := g.applyTags(s, f); err != nil {
		return nil, err
	}
	// A struct that is left out is still there in Go, so its fields get their defaults.
	if g.form == enforced && f.optional && f.Type.Kind() == reflect.Struct && s.Default == nil && g.hasOnlyDefaults(s) {
		s.Default = []byte("{}")
	}
	// Models often send null for what they mean to leave out.
	if f.Type.Kind() == reflect.Pointer || g.form == enforced && (f.optional || s.Default != nil) {
		s = g.nullable(s)
	}
	return s, nil
}

// hasOnlyDefaults reports whether an object requires no field, and has a default for any.
func (g *generator) hasOnlyDefaults(s *jsonschema.Schema) bool {
	if s.Ref != "" {
		s = g.defs[strings.TrimPrefix(s.Ref, "#/$defs/")]
	}
	return s != nil && len(s.Required) == 0 &&
		slices.ContainsFunc(slices.Collect(maps.Values(s.Properties)), func(field *jsonschema.Schema) bool { return unwrapped(field).Default != nil })
}

// unwrapped returns the schema that [generator.nullable] has wrapped, or else s.
func unwrapped(s *jsonschema.Schema) *jsonschema.Schema {
	if s.If != nil && s.If.Type == "null" && s.Else != nil {
		return s.Else
	}
	return s
}

func (g *generator) nullable(s *jsonschema.Schema) *jsonschema.Schema {
	// Only a schema that a type has declared has these, and each may refuse null by itself.
	composed := s.Const != nil || s.Not != nil || s.If != nil || len(s.AllOf)+len(s.AnyOf)+len(s.OneOf) > 0
	switch {
	case g.isPortable(), slices.Contains(s.Types, "null"):
	case s.Type == "" || composed:
		return &jsonschema.Schema{If: &jsonschema.Schema{Type: "null"}, Else: s}
	default:
		s.Type, s.Types = "", []string{s.Type, "null"}
		if s.Enum != nil {
			s.Enum = append(s.Enum, nil)
		}
	}
	return s
}

func (g *generator) anything() *jsonschema.Schema {
	if g.isPortable() {
		return &jsonschema.Schema{Types: []string{"object", "string", "number", "boolean"}, Description: "Any JSON value."}
	}
	return &jsonschema.Schema{Types: []string{"object", "array", "string", "number", "boolean", "null"}}
}

func (g *generator) cutOff(t reflect.Type, recursive bool) *jsonschema.Schema {
	if t.Kind() == reflect.Slice || t.Kind() == reflect.Array {
		if element := indirect(t.Elem()); element.Kind() == reflect.Struct {
			items := g.cutOff(element, recursive)
			if element != t.Elem() {
				items = g.nullable(items)
			}
			return &jsonschema.Schema{Type: "array", Items: items}
		}
		return &jsonschema.Schema{Type: "array", Items: g.anything()}
	}
	if recursive {
		return &jsonschema.Schema{Type: "object", Description: "A nested " + t.Name() + ", with the same fields as the one that holds it."}
	}
	return &jsonschema.Schema{Type: "object", Description: "An object whose fields are not listed here."}
}

func (g *generator) reference(t reflect.Type) (_ *jsonschema.Schema, err error) {
	name, known := g.names[t]
	if !known {
		name = "t" + strconv.Itoa(len(g.names))
		g.names[t] = name
		g.defs[name], err = g.expand(t)
	}
	return &jsonschema.Schema{Ref: "#/$defs/" + name}, err
}
