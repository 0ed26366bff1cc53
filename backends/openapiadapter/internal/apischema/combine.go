package apischema

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// and returns the shape of what fits both. Where they contradict each other, a's words count.
func (a *shape) and(b *shape) *shape {
	both := &shape{Schema: a.Schema, entangled: a.entangled || b.entangled, forms: a.forms}
	if both.forms == nil {
		both.forms = b.forms
	}
	if a.fallback == nil {
		both.fallback = b.fallback
	}
	both.types, both.enum = commonTypes(a.types, b.types), commonValues(a.enum, b.enum)
	both.description, both.note, both.format = cmp.Or(a.description, b.description), strings.TrimSpace(a.note+"\n"+b.note), cmp.Or(a.format, b.format)
	both.nullable, both.never, both.deprecated = a.nullable || b.nullable, a.never || b.never, a.deprecated || b.deprecated
	both.readOnly, both.writeOnly = a.readOnly || b.readOnly, a.writeOnly || b.writeOnly
	both.required = union(a.required, b.required)
	both.limits = merge(a.limits, b.limits, func(keyword string, first, second any) any {
		if stricter(keyword, second, first) {
			return second
		}
		return first
	})
	both.properties = merge(a.properties, b.properties, func(_ string, first, second *Schema) *Schema { return allOf(first, second) })
	both.items, both.additional = allOf(a.items, b.items), cmp.Or(a.additional, b.additional)
	both.closed = a.closed || b.closed
	return both
}

func commonTypes(a, b []string) []string {
	var common []string
	for _, kind := range union(a, b) {
		takes := func(types []string) bool {
			return types == nil || slices.Contains(types, kind) || kind == "integer" && slices.Contains(types, "number")
		}
		if takes(a) && takes(b) {
			common = append(common, kind)
		}
	}
	if common == nil && a == nil {
		return b
	} else if common == nil {
		return a
	}
	return common
}

func commonValues(a, b []any) []any {
	if a == nil || b == nil {
		return append(slices.Clip(a), b...)
	}
	others := map[string]bool{}
	for _, value := range b {
		others[encode(value)] = true
	}
	if common := slices.DeleteFunc(slices.Clone(a), func(value any) bool { return !others[encode(value)] }); len(common) > 0 {
		return common
	}
	return a
}

// stricter reports whether a is a tighter bound than b. It is false for a keyword that is no bound.
func stricter(keyword string, a, b any) bool {
	first, isNumber := a.(json.Number)
	second, _ := b.(json.Number)
	x, _ := first.Float64()
	y, _ := second.Float64()
	keyword = strings.ToLower(keyword)
	return isNumber && (strings.Contains(keyword, "min") && x > y || strings.Contains(keyword, "max") && x < y)
}

// or returns the shape of what fits either. A nil a is the first alternative.
func (a *shape) or(b *shape) *shape {
	switch {
	case a == nil:
		return b
	case a.addsOnlyNull():
		a, b = b, a
		fallthrough
	case b.addsOnlyNull():
		rest := *a
		rest.nullable = a.nullable || b.nullable
		return &rest
	}
	either := &shape{entangled: true, forms: slices.Concat(a.alternatives(), b.alternatives())}
	if a.kinds() != nil && b.kinds() != nil {
		either.types = union(a.kinds(), b.kinds())
	} else if a.kinds() != nil || b.kinds() != nil {
		either.types = allTypes
	}
	if a.enum != nil && b.enum != nil {
		either.enum = slices.Concat(a.enum, b.enum)
	}
	if a.format == b.format {
		either.format = a.format
	}
	// What one alternative says of an object, or of its few values, seldom holds for another.
	if a.description == b.description || !a.has("object") && either.enum == nil && slices.Equal(a.kinds(), b.kinds()) {
		either.description = cmp.Or(a.description, b.description)
	}
	either.nullable, either.readOnly, either.deprecated = a.nullable || b.nullable, a.readOnly && b.readOnly, a.deprecated && b.deprecated
	either.limits = a.looserLimits(b)
	either.joinParts(a, b)
	return either
}

// addsOnlyNull reports whether an alternative allows no value but null. Generators write that as {nullable: true}.
func (a *shape) addsOnlyNull() bool {
	return a.never || a.onlyNull() || a.nullable && a.kinds() == nil
}

func (a *shape) alternatives() []*shape {
	if a.forms != nil {
		return a.forms
	}
	return []*shape{a}
}

// looserLimits returns the limits that hold for whatever fits a or b.
func (a *shape) looserLimits(b *shape) (looser map[string]any) {
	for _, l := range limits {
		first, second := a.limits[l.keyword], b.limits[l.keyword]
		switch {
		case !a.has(l.kind) || b.has(l.kind) && second != nil && stricter(l.keyword, first, second):
			first = second
		case b.has(l.kind) && (second == nil || first != second && !stricter(l.keyword, second, first)):
			first = nil
		}
		if first != nil {
			put(&looser, l.keyword, first)
		}
	}
	return looser
}

// joinParts gives a the members and items of two alternatives. One that is no object or no array says nothing of those.
func (a *shape) joinParts(first, second *shape) {
	switch {
	case !second.has("array"):
		a.items = first.items
	case !first.has("array"):
		a.items = second.items
	case first.items != nil && second.items != nil:
		a.items = anyOf(first.items, second.items)
	}
	if !first.has("object") {
		first = second
	} else if !second.has("object") {
		second = first
	}
	a.required = slices.DeleteFunc(slices.Clone(first.required), func(name string) bool { return !slices.Contains(second.required, name) })
	a.properties = merge(first.properties, second.properties, func(_ string, x, y *Schema) *Schema { return anyOf(x, y) })
	a.additional, a.closed = anyOf(first.additional, second.additional), first.closed && second.closed
}

func allOf(a, b *Schema) *Schema {
	if a == nil || b == nil || a == b {
		return cmp.Or(a, b)
	}
	return &Schema{allOf: []*Schema{a, b}}
}

func anyOf(a, b *Schema) *Schema {
	if a == nil || b == nil || a == b || a.onlyRefers() && b.onlyRefers() && a.target == b.target {
		return cmp.Or(a, b)
	}
	return &Schema{anyOf: []*Schema{a, b}}
}

// merge joins two maps without writing to either.
func merge[V any](a, b map[string]V, both func(key string, first, second V) V) map[string]V {
	if len(a) == 0 {
		return b
	}
	if len(b) == 0 {
		return a
	}
	merged := maps.Clone(a)
	for key, value := range b {
		if first, ok := a[key]; ok {
			value = both(key, first, value)
		}
		merged[key] = value
	}
	return merged
}
