package apischema

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/mcpfront/mcpfront/backends/internal/outline"
)

// shape is a schema with its allOf, anyOf and oneOf folded in. It allows at
// least what the schema allows, and its keywords never change once it is made.
type shape struct {
	// Schema holds the folded keywords. Its types are nil if they are unknown.
	Schema
	// entangled is set if a rule spans several of an object's properties.
	entangled bool
	// closed is set if an object with a property that nothing in the shape declares is refused.
	closed bool
	// forms are the alternatives that it stands for, if any.
	forms []*shape
	// same, if set, is another schema that has exactly its fields.
	same *Schema
	// objects caches the outlines of its fields, by purpose.
	objects [2]*outline.Object
}

func (s *Schema) shape() *shape {
	if s.flat == nil {
		s.flat, s.flatIsWhole = s.fold(nil)
	}
	return s.flat
}

// fold leaves out what leads back into open, as a subtype's parent does when it
// lists its subtypes. Only a result with nothing left out is whole, and is kept.
func (s *Schema) fold(open []*Schema) (folded *shape, whole bool) {
	if s.flatIsWhole {
		return s.flat, true
	}
	open = append(open, s)
	folded, whole = s.own(), true
	for _, part := range s.allOf {
		if slices.Contains(open, part) {
			whole = false
			continue
		}
		other, otherWhole := part.fold(open)
		folded, whole = folded.and(other), whole && otherWhole
	}
	for i, group := range [][]*Schema{s.subtypes, s.anyOf, s.oneOf} {
		if leadsBack(group, open) {
			whole = false
			continue
		}
		var either *shape
		for _, alternative := range group {
			other, otherWhole := alternative.fold(open)
			either, whole = either.or(other), whole && otherWhole
		}
		if either != nil {
			// Subtypes only add fields to those of the parent, which stay arguments of their own.
			entangled := folded.entangled || either.entangled && i > 0
			folded = folded.and(either)
			folded.entangled = entangled
		}
	}
	folded.readOnly = folded.readOnly && !s.writable
	if whole {
		folded.same = s.onlyObject()
		s.flat, s.flatIsWhole = folded, true
	}
	return folded, whole
}

// onlyObject returns the one part or alternative from which s has all its fields, or nil. Those are folded already.
func (s *Schema) onlyObject() *Schema {
	hasFields := func(s *Schema) bool {
		return len(s.properties)+len(s.required)+len(s.subtypes) > 0 || s.additional != nil
	}
	objects := slices.Concat(
		slices.DeleteFunc(slices.Clone(s.allOf), func(part *Schema) bool { return !hasFields(&part.flat.Schema) }),
		slices.DeleteFunc(slices.Concat(s.anyOf, s.oneOf), func(form *Schema) bool { return !form.flat.has("object") || form.flat.addsOnlyNull() }),
	)
	if len(objects) != 1 || hasFields(s) {
		return nil
	}
	return objects[0]
}

// leadsBack reports whether one of the alternatives is, or refers to, an open schema.
func leadsBack(alternatives, open []*Schema) bool {
	return slices.ContainsFunc(alternatives, func(alternative *Schema) bool {
		return slices.Contains(open, alternative) || slices.Contains(open, alternative.target)
	})
}

func (s *Schema) own() *shape {
	own := &shape{Schema: Schema{
		types: s.types, nullable: s.nullable, description: s.description, note: s.note, format: s.format, enum: s.enum, fallback: s.fallback,
		readOnly: s.readOnly, writeOnly: s.writeOnly, deprecated: s.deprecated, never: s.never, limits: s.limits,
		properties: s.properties, required: s.required, additional: s.additional, items: s.items,
	}}
	others := cmp.Or(s.additional, s.single["unevaluatedProperties"])
	own.closed = others != nil && others.never && s.named["patternProperties"] == nil
	if slices.Contains(s.types, "null") {
		own.types, own.nullable = without(s.types, "null"), true
	}
	if len(s.prefixItems) > 0 {
		own.items = &Schema{anyOf: append(slices.Clip(s.prefixItems), cmp.Or(s.items, &Schema{never: true}))}
	}
	own.entangled = len(s.named) > 0 || s.single["not"] != nil || s.single["if"] != nil || s.single["propertyNames"] != nil ||
		s.limits["minProperties"] != nil || s.limits["maxProperties"] != nil || s.limits["dependentRequired"] != nil
	return own
}

func (a *shape) onlyNull() bool { return a.types != nil && len(a.types) == 0 }

// has reports whether a value of a kind may fit. An integer counts as a number.
func (a *shape) has(kind string) bool {
	kinds := a.kinds()
	return kinds == nil || slices.Contains(kinds, kind) || kind == "number" && slices.Contains(kinds, "integer")
}

// kinds returns the types besides null, guessed from other keywords if none is stated. Nil: any.
func (a *shape) kinds() []string {
	switch {
	case len(a.types) > 1 && slices.Contains(a.types, "number"):
		return without(a.types, "integer")
	case a.types != nil:
		return a.types
	case a.properties != nil || a.additional != nil || len(a.required) > 0:
		return []string{"object"}
	case a.items != nil:
		return []string{"array"}
	}
	var kinds []string
	for _, value := range a.enum {
		if value != nil {
			kinds = union(kinds, []string{kindOf(value)})
		}
	}
	return kinds
}

func kindOf(value any) string {
	switch value.(type) {
	case string:
		return "string"
	case json.Number:
		return "number"
	case bool:
		return "boolean"
	case []any:
		return "array"
	default:
		return "object"
	}
}

// without returns a list that is never nil.
func without(names []string, name string) []string {
	return slices.DeleteFunc(append([]string{}, names...), func(other string) bool { return other == name })
}
