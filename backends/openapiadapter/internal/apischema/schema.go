// Package apischema turns a document's schemas into JSON Schemas: the full
// rules that a call must meet, and outlines that model providers accept.
package apischema

import (
	"maps"
	"slices"
	"strings"
)

// Schema is a schema of any OpenAPI version, with its references linked, so it
// may lead back to itself. Its zero value allows anything.
type Schema struct {
	types       []string
	nullable    bool
	never       bool
	description string
	format      string
	enum        []any
	fallback    any
	readOnly    bool
	writeOnly   bool
	deprecated  bool
	// limits holds the keywords whose values are not schemas, such as "minimum".
	limits map[string]any

	properties map[string]*Schema
	required   []string
	additional *Schema
	items      *Schema

	// target is that of a $ref. It is also the first of allOf.
	target              *Schema
	allOf, anyOf, oneOf []*Schema
	// The rarer keywords, by how many schemas they hold.
	single      map[string]*Schema
	named       map[string]map[string]*Schema
	prefixItems []*Schema

	// broken is why a reference cannot be followed.
	broken error
	// sound is set once nothing broken is known to be reachable.
	sound bool
	// flat caches the shape. Unless it is whole, it holds only for s by itself.
	flat        *shape
	flatIsWhole bool
}

// Described returns s under another description, if that is not empty.
func (s *Schema) Described(description string) *Schema {
	return &Schema{description: strings.TrimSpace(description), target: s.target, allOf: []*Schema{s}}
}

// Noted returns s with a sentence before its description.
func (s *Schema) Noted(sentence string) *Schema {
	return s.Described(sentence + "\n" + s.shape().description)
}

// AnyOf returns the schema of what fits one of the alternatives.
func AnyOf(alternatives []*Schema) *Schema { return &Schema{anyOf: alternatives} }

// String returns a schema of any text.
func String() *Schema { return &Schema{types: []string{"string"}} }

// Check returns the error of a broken reference that s leads to.
func (s *Schema) Check() error {
	seen := map[*Schema]bool{}
	for queue := []*Schema{s}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if next == nil || next.sound || seen[next] {
			continue
		}
		if next.broken != nil {
			return next.broken
		}
		seen[next] = true
		queue = append(queue, next.children()...)
	}
	for schema := range seen {
		schema.sound = true
	}
	return nil
}

// children are in a fixed order, so that every instance reports the same error.
func (s *Schema) children() []*Schema {
	children := slices.Concat(s.allOf, s.anyOf, s.oneOf, s.prefixItems, []*Schema{s.additional, s.items})
	for _, group := range []map[string]*Schema{s.properties, s.single, s.named["patternProperties"], s.named["dependentSchemas"]} {
		for _, name := range slices.Sorted(maps.Keys(group)) {
			children = append(children, group[name])
		}
	}
	return children
}

// Field is a property of an object.
type Field struct {
	Name     string
	Schema   *Schema
	Required bool
}

// Fields returns the properties that a request may set, by name. It returns
// none unless they say all that there is to say about the object.
func (s *Schema) Fields() []Field {
	shape := s.shape()
	if shape.entangled || !slices.Equal(shape.kinds(), []string{"object"}) {
		return nil
	}
	var fields []Field
	for _, name := range slices.Sorted(maps.Keys(shape.properties)) {
		if property := shape.properties[name]; !property.shape().readOnly {
			fields = append(fields, Field{name, property, slices.Contains(shape.required, name)})
		}
	}
	for _, name := range shape.required {
		if shape.properties[name] == nil {
			return nil
		}
	}
	return fields
}

// Others returns the schema of an object's undeclared properties, or nil unless it invites them.
func (s *Schema) Others() *Schema {
	if others := s.shape().additional; others != nil && !others.never {
		return others
	}
	return nil
}

// NeedsNothing reports whether s is an object that may be empty.
func (s *Schema) NeedsNothing() bool {
	shape := s.shape()
	return s.Is("object") && !shape.entangled && len(shape.required) == 0
}

// IsFile reports whether s is a file's contents, or a list of them.
func (s *Schema) IsFile() bool {
	shape := s.shape()
	return shape.format == "binary" || shape.items != nil && shape.items.shape().format == "binary"
}

// Is reports whether kind is the one type that s has, besides null.
func (s *Schema) Is(kind string) bool { return slices.Equal(s.shape().kinds(), []string{kind}) }

// Object returns the schema of an object with these fields. If others is nil, it has no more.
// A field that needs names requires the fields listed there.
func Object(fields []Field, others *Schema, needs map[string][]string) *Schema {
	object := &Schema{types: []string{"object"}, properties: map[string]*Schema{}, additional: others}
	if others == nil {
		object.additional = &Schema{never: true}
	}
	if len(needs) > 0 {
		object.limits = map[string]any{"dependentRequired": needs}
	}
	for _, field := range fields {
		if object.properties[field.Name] = field.Schema; field.Required {
			object.required = append(object.required, field.Name)
		}
	}
	return object
}
