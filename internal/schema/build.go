package schema

import (
	"cmp"
	"context"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// anyCount is the span that demands nothing.
var anyCount = span{0, math.MaxInt}

// builder makes rules from the library's compiled schemas, in which references
// and dialects are already resolved. The rules keep nothing of those alive.
type builder struct {
	anchors   *anchors
	spellings map[*jsonschema.Schema]*Spelling
	rules     map[placed]*rule
	// scope is the dynamic scope of the schema that is being built.
	scope *scope
	// breadth becomes that of the [Schema].
	breadth int
	// unreadable are the patterns that cannot be compiled.
	unreadable []string
}

// placed is a schema in a dynamic scope.
type placed struct {
	schema *jsonschema.Schema
	scope  *scope
}

func (b *builder) rule(s *jsonschema.Schema) *rule {
	if s == nil {
		return nil
	}
	outer := b.scope
	b.scope = b.anchors.enter(outer, s)
	defer func() { b.scope = outer }()
	if known := b.rules[placed{s, b.scope}]; known != nil {
		known.shared = true
		return known
	}
	built := &rule{never: s.Bool != nil && !*s.Bool, spelling: b.spellings[s]}
	b.rules[placed{s, b.scope}] = built
	if s.Const != nil {
		built.choices = append(built.choices, newChoice("const", []any{*s.Const}))
	}
	if s.Ref != nil && s.DraftVersion < 2019 {
		built.logic = &logicRule{all: []*rule{b.rule(s.Ref)}}
		return built
	}
	if s.Enum != nil {
		built.choices = append(built.choices, newChoice("enum", s.Enum.Values))
	}
	if s.Types != nil {
		for _, name := range s.Types.ToStrings() {
			built.types |= 1 << slices.Index(typeNames, name)
		}
	}
	built.number, built.text = newNumberRule(s), b.text(s)
	built.object, built.array, built.logic = b.object(s), b.array(s), b.logic(s)
	return built
}

// tried builds a rule that a check tries, and whose verdict a later step may ask for again.
func (b *builder) tried(s *jsonschema.Schema) *rule {
	built := b.rule(s)
	if built != nil {
		built.shared = true
	}
	return built
}

func each(schemas []*jsonschema.Schema, build func(*jsonschema.Schema) *rule) (rules []*rule) {
	for _, s := range schemas {
		if s != nil {
			rules = append(rules, build(s))
		}
	}
	return rules
}

func (b *builder) logic(s *jsonschema.Schema) *logicRule {
	all := append([]*jsonschema.Schema{s.Ref, b.scope.recursive(s.RecursiveRef), b.scope.dynamic(s.DynamicRef)}, s.AllOf...)
	l := &logicRule{
		all: each(all, b.rule), anyOf: each(s.AnyOf, b.tried), oneOf: each(s.OneOf, b.tried),
		not: b.rule(s.Not), when: b.tried(s.If), then: b.rule(s.Then), otherwise: b.rule(s.Else),
		leftMembers: b.rule(s.UnevaluatedProperties), leftItems: b.rule(s.UnevaluatedItems),
	}
	if len(l.all)+len(l.anyOf)+len(l.oneOf) == 0 && cmp.Or(l.not, l.when, l.leftMembers, l.leftItems) == nil {
		return nil
	}
	b.breadth = max(b.breadth, len(l.all), len(l.anyOf), len(l.oneOf))
	return l
}

func (b *builder) text(s *jsonschema.Schema) *textRule {
	t := textRule{length: newSpan(s.MinLength, s.MaxLength, 0), pattern: b.pattern(s.Pattern)}
	if t == (textRule{length: anyCount}) {
		return nil
	}
	return &t
}

func (b *builder) pattern(found jsonschema.Regexp) *pattern {
	p, _ := found.(*pattern)
	if p != nil && p.compiled != nil {
		b.breadth = max(b.breadth, readings*p.compiled.StepsPerByte())
	}
	if p != nil && p.compiled == nil && !slices.Contains(b.unreadable, p.source) {
		b.unreadable = append(b.unreadable, p.source)
	}
	return p
}

func (b *builder) array(s *jsonschema.Schema) *arrayRule {
	a := &arrayRule{
		size: newSpan(s.MinItems, s.MaxItems, 0), unique: s.UniqueItems,
		first: each(s.PrefixItems, b.rule), rest: b.rule(s.Items2020),
		contains: b.tried(s.Contains), matches: newSpan(s.MinContains, s.MaxContains, 1),
		containsEvaluates: s.DraftVersion >= 2020,
	}
	switch items := s.Items.(type) {
	case *jsonschema.Schema:
		a.rest = b.rule(items)
	case []*jsonschema.Schema:
		a.first, a.rest = each(items, b.rule), b.additional(s.AdditionalItems)
	}
	if a.size == anyCount && !a.unique && a.first == nil && a.rest == nil && a.contains == nil {
		return nil
	}
	return a
}

// additional builds a keyword that the library keeps as nil, a boolean or a schema.
func (b *builder) additional(keyword any) *rule {
	if allowed, ok := keyword.(bool); ok {
		return &rule{never: !allowed}
	}
	s, _ := keyword.(*jsonschema.Schema)
	return b.rule(s)
}

func (b *builder) object(s *jsonschema.Schema) *objectRule {
	o := &objectRule{
		size: newSpan(s.MinProperties, s.MaxProperties, 0), fields: make(map[string]field, len(s.Properties)),
		others: b.additional(s.AdditionalProperties), closed: s.AdditionalProperties == false,
		names: b.rule(s.PropertyNames),
	}
	for name, property := range s.Properties {
		built := b.rule(property)
		o.fields[name], o.nests = field{rule: built}, o.nests || built.types == 0 || built.types&containers != 0
	}
	for key, property := range s.PatternProperties {
		o.patterns = append(o.patterns, patternField{b.pattern(key), b.rule(property)})
	}
	slices.SortFunc(o.patterns, func(x, y patternField) int { return strings.Compare(x.pattern.source, y.pattern.source) })
	o.required = o.watch(s.Required...)
	depend := func(name string, required []string, schema *jsonschema.Schema) {
		o.dependencies = append(o.dependencies, dependency{o.watch(name)[0], o.watch(required...), b.rule(schema)})
	}
	for _, name := range slices.Sorted(maps.Keys(s.Dependencies)) {
		required, _ := s.Dependencies[name].([]string)
		schema, _ := s.Dependencies[name].(*jsonschema.Schema)
		depend(name, required, schema)
	}
	for _, name := range slices.Sorted(maps.Keys(s.DependentRequired)) {
		depend(name, s.DependentRequired[name], nil)
	}
	for _, name := range slices.Sorted(maps.Keys(s.DependentSchemas)) {
		depend(name, nil, s.DependentSchemas[name])
	}
	if o.size == anyCount && len(o.fields)+len(o.patterns) == 0 && o.others == nil && o.names == nil {
		return nil
	}
	return o
}

// watch adds names to those whose presence matters, and returns their indexes.
func (o *objectRule) watch(names ...string) (indexes []int) {
	for _, name := range names {
		f := o.fields[name]
		if f.watch == 0 {
			o.watched = append(o.watched, name)
			f.watch = len(o.watched)
			o.fields[name] = f
		}
		indexes = append(indexes, f.watch-1)
	}
	return indexes
}

func newSpan(least, most *int, usualLeast int) span {
	s := span{usualLeast, math.MaxInt}
	if least != nil {
		s.least = *least
	}
	if most != nil {
		s.most = *most
	}
	return s
}

func newNumberRule(s *jsonschema.Schema) *numberRule {
	n := &numberRule{}
	add := func(keyword string, limit *big.Rat, side int) {
		if limit != nil {
			n.bounds = append(n.bounds, bound{keyword, exactly(limit), side, strings.HasPrefix(keyword, "exclusive")})
		}
	}
	add("minimum", s.Minimum, 1)
	add("maximum", s.Maximum, -1)
	add("exclusiveMinimum", s.ExclusiveMinimum, 1)
	add("exclusiveMaximum", s.ExclusiveMaximum, -1)
	if s.MultipleOf != nil && s.MultipleOf.Sign() != 0 {
		n.multiple = new(exactly(s.MultipleOf))
		n.divisor, _ = new(big.Int).SetString(string(n.multiple.digits), 10)
	}
	if n.bounds == nil && n.multiple == nil {
		return nil
	}
	return n
}

// newChoice takes values of a decoded schema, which can be encoded and loaded without fail.
func newChoice(keyword string, values []any) choice {
	list, _ := encode(values)
	r := newRun(context.Background(), len(list), 0)
	defer r.release()
	root, _ := r.load(list, MaxDepth)
	var c choice
	var shown []string
	for item := r.enter(root); r.next(&item); {
		c.types |= r.typeOf(item.value)
		if text, ok := values[item.index].(string); ok {
			c.texts, shown = append(c.texts, text), append(shown, quote([]byte(text)))
			continue
		}
		if c.others == nil {
			c.others = map[fingerprint]bool{}
		}
		c.others[r.fingerprint(item.value)], shown = true, append(shown, string(r.bytes(item.value)))
	}
	slices.Sort(c.texts)
	switch {
	case c.types&containers != 0 || len(shown) == 0:
		c.wanted = "'" + keyword + "' failed"
	case len(shown) == 1:
		c.wanted = shorten("value must be " + shown[0])
	default:
		c.wanted = shorten("value must be one of " + strings.Join(shown, ", "))
	}
	return c
}
