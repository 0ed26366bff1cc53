package schema

import (
	"math/rand/v2"
	"strings"
)

// generator makes schemas and values from so few names and numbers that they often meet.
type generator struct{ *rand.Rand }

var dialects = []string{
	"http://json-schema.org/draft-04/schema#", "http://json-schema.org/draft-06/schema#",
	"http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2019-09/schema",
	"https://json-schema.org/draft/2020-12/schema", "https://json-schema.org/draft/2020-12/schema",
}

func (g generator) one(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) list(most int, item func() string) string {
	items := make([]string, 1+g.IntN(most))
	for i := range items {
		items[i] = item()
	}
	return "[" + strings.Join(items, g.one(",", " ,\n")) + "]"
}

// document returns a schema, which its dialect may refuse.
func (g generator) document() string {
	return `{"$schema":"` + g.one(dialects...) + `","definitions":{"d":` + g.schema(2, `"#/definitions/e"`) +
		`,"e":{` + g.assertion() + `}},` + g.keywords(3, `"#/definitions/d"`) + `}`
}

// schema may refer to target in place. Only inside the value does it refer to
// the root, since no dialect says what a cycle in place means.
func (g generator) schema(depth int, target string) string {
	if g.IntN(12) == 0 {
		return g.one(`true`, `false`, `{}`)
	}
	return "{" + g.keywords(depth, target) + "}"
}

func (g generator) keywords(depth int, target string) string {
	var members []string
	seen := map[string]bool{}
	for range 1 + g.IntN(3) {
		member := g.assertion()
		if depth > 0 && g.IntN(3) > 0 {
			member = g.applicator(depth-1, target)
		}
		if name, _, _ := strings.Cut(member, ":"); !seen[name] {
			seen[name], members = true, append(members, member)
		}
	}
	return strings.Join(members, ",")
}

func (g generator) applicator(depth int, target string) string {
	same := func() string { return g.schema(depth, target) }
	inner := func() string { return g.schema(depth, g.one(`"#"`, target)) }
	switch g.IntN(12) {
	case 0, 1:
		return g.one(`"allOf":`, `"anyOf":`, `"oneOf":`) + g.list(3, same)
	case 2:
		return `"not":` + same()
	case 3:
		return `"if":` + same() + g.one(`,"then":`, `,"else":`, `,"then":`+same()+`,"else":`) + same()
	case 4:
		return `"$ref":` + target
	case 5:
		return g.one(`"dependencies"`, `"dependentSchemas"`) + `:{"a":` + same() + `}`
	case 6:
		return `"properties":{"a":` + inner() + g.one(`,"b":`, `,"é":`) + inner() + `}`
	case 7:
		return `"patternProperties":{` + g.one(`"^a"`, `"b|c"`, `""`) + `:` + inner() + `}`
	case 8:
		return g.one(`"items":`, `"prefixItems":`) + g.list(2, inner) + g.one(``, `,"additionalItems":`+inner())
	case 9:
		return `"contains":` + inner() + g.one(``, `,"minContains":0`, `,"minContains":2`, `,"maxContains":1`)
	case 10:
		return g.one(`"unevaluatedProperties":`, `"unevaluatedItems":`) + g.one(`false`, inner())
	default:
		return g.one(`"additionalProperties":`, `"items":`, `"propertyNames":`) + inner()
	}
}

func (g generator) assertion() string {
	switch g.IntN(8) {
	case 0, 1:
		return `"type":` + g.one(`"object"`, `"array"`, `"string"`, `"integer"`, `"number"`, `["boolean","null"]`)
	case 2:
		return g.one(`"const":`+g.value(1), `"enum":`+g.list(3, func() string { return g.value(1) }),
			`"enum":["","1","a","aa","b","bb","c","é"]`)
	case 3:
		return g.one(`"minimum":`, `"maximum":`, `"exclusiveMinimum":`, `"exclusiveMaximum":`) + g.number()
	case 4:
		return `"multipleOf":` + g.one(`2`, `0.5`, `0.01`, `1.5`, `30`, `1e-9`, `1024`, `9223372036854775809`)
	case 5:
		return g.one(`"min`, `"max`) + g.one(`Length":`, `Items":`, `Properties":`) + g.one(`1`, `2`)
	case 6:
		return g.one(`"required":["a"]`, `"required":["b","c"]`, `"dependentRequired":{"a":["b"]}`,
			`"dependencies":{"b":["a","é"]}`)
	default:
		return g.one(`"uniqueItems":true`, `"pattern":"^[ab]+$"`, `"pattern":"é|1"`, `"additionalProperties":false`)
	}
}

func (g generator) number() string {
	return g.one(`0`, `-0`, `0.0e7`, `1`, `1.0`, `10e-1`, `-1`, `2`, `3`, `2.5`, `-2.50`, `0.07`, `3E+1`, `1e40`,
		`9223372036854775808`, `18446744073709551618`)
}

func (g generator) value(depth int) string {
	switch kind := g.IntN(7); {
	case depth > 0 && kind < 2:
		return g.list(3, func() string { return g.value(depth - 1) })
	case depth > 0 && kind < 5:
		var members []string
		names := []string{g.one(`"a"`, `"\u0061"`), `"b"`, `"c"`, g.one(`"é"`, `"\u00e9"`)}
		for _, i := range g.Perm(4)[:g.IntN(4)] {
			members = append(members, names[i]+g.one(":", " : ")+g.value(depth-1))
		}
		return "{" + strings.Join(members, ",") + "}"
	case g.IntN(2) == 0:
		return g.number()
	}
	return g.one(`"a"`, `"\u0061"`, `"\\u0061"`, `"bb"`, `""`, `"é"`, `"\ud83d\ude00"`, `"]\"}"`, `"1"`, `"[1]"`,
		`true`, `false`, `null`, `[]`, `{ }`)
}
