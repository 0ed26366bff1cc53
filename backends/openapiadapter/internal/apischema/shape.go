package apischema

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
)

// shape is a schema with its allOf, anyOf and oneOf folded in. It allows at
// least what the schema allows, and is never changed once it is made.
type shape struct {
	// Schema holds the folded keywords. Its types are nil if they are unknown.
	Schema
	// entangled is set if a rule spans several of an object's properties.
	entangled bool
	// choice is set if it stands for alternatives.
	choice bool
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
	for _, group := range [][]*Schema{s.anyOf, s.oneOf} {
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
			folded = folded.and(either)
		}
	}
	if whole {
		s.flat, s.flatIsWhole = folded, true
	}
	return folded, whole
}

// leadsBack reports whether one of the alternatives is, or refers to, an open schema.
func leadsBack(alternatives, open []*Schema) bool {
	return slices.ContainsFunc(alternatives, func(alternative *Schema) bool {
		return slices.Contains(open, alternative) || slices.Contains(open, alternative.target)
	})
}

func (s *Schema) own() *shape {
	own := &shape{Schema: Schema{
		types: s.types, nullable: s.nullable, description: s.description, format: s.format, enum: s.enum, fallback: s.fallback,
		readOnly: s.readOnly, writeOnly: s.writeOnly, deprecated: s.deprecated, never: s.never, limits: s.limits,
		properties: s.properties, required: s.required, additional: s.additional, items: s.items,
	}}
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

// and returns the shape of what fits both. Where they say different things, a's words count.
func (a *shape) and(b *shape) *shape {
	both := *a
	if a.types == nil || slices.Equal(a.types, []string{"number"}) && slices.Equal(b.types, []string{"integer"}) {
		both.types = b.types
	}
	if a.enum == nil {
		both.enum = b.enum
	}
	if a.fallback == nil {
		both.fallback = b.fallback
	}
	both.description, both.format = cmp.Or(a.description, b.description), cmp.Or(a.format, b.format)
	both.nullable, both.never, both.deprecated = a.nullable || b.nullable, a.never || b.never, a.deprecated || b.deprecated
	both.readOnly, both.writeOnly = a.readOnly || b.readOnly, a.writeOnly || b.writeOnly
	both.entangled, both.choice = a.entangled || b.entangled, a.choice || b.choice
	both.required = union(a.required, b.required)
	both.limits = merge(a.limits, b.limits, func(first, _ any) any { return first })
	both.properties = merge(a.properties, b.properties, allOf)
	both.items, both.additional = allOf(a.items, b.items), cmp.Or(a.additional, b.additional)
	return &both
}

// or returns the shape of what fits either. A nil a is the first alternative.
func (a *shape) or(b *shape) *shape {
	switch {
	case a == nil:
		return b
	case a.never || a.onlyNull():
		a, b = b, a
		fallthrough
	case b.never || b.onlyNull():
		rest := *a
		rest.nullable = a.nullable || b.nullable
		return &rest
	}
	either := &shape{entangled: true, choice: true}
	if a.kinds() != nil && b.kinds() != nil {
		either.types = union(a.kinds(), b.kinds())
	}
	if a.enum != nil && b.enum != nil {
		either.enum = slices.Concat(a.enum, b.enum)
	}
	if a.format == b.format {
		either.format = a.format
	}
	for _, name := range a.required {
		if slices.Contains(b.required, name) {
			either.required = append(either.required, name)
		}
	}
	either.nullable = a.nullable || b.nullable
	either.properties, either.items = merge(a.properties, b.properties, anyOf), anyOf(a.items, b.items)
	return either
}

func (a *shape) onlyNull() bool { return a.types != nil && len(a.types) == 0 }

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

func allOf(a, b *Schema) *Schema {
	if a == nil || b == nil || a == b {
		return cmp.Or(a, b)
	}
	return &Schema{allOf: []*Schema{a, b}}
}

func anyOf(a, b *Schema) *Schema {
	if a == nil || b == nil || a == b {
		return cmp.Or(a, b)
	}
	return &Schema{anyOf: []*Schema{a, b}}
}

// merge joins two maps without writing to either.
func merge[V any](a, b map[string]V, both func(V, V) V) map[string]V {
	if len(a) == 0 {
		return b
	}
	if len(b) == 0 {
		return a
	}
	merged := maps.Clone(a)
	for key, value := range b {
		if first, ok := a[key]; ok {
			value = both(first, value)
		}
		merged[key] = value
	}
	return merged
}

// without returns a list that is never nil.
func without(names []string, name string) []string {
	return slices.DeleteFunc(append([]string{}, names...), func(other string) bool { return other == name })
}
