package schema

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

type generator struct{ *rand.Rand }

func (g generator) one(choices ...string) string { return choices[g.IntN(len(choices))] }

// some keeps each member half of the time.
func (g generator) some(members ...string) string {
	var kept []string
	for _, member := range members {
		if g.IntN(2) == 0 {
			kept = append(kept, member)
		}
	}
	return strings.Join(kept, ",")
}

func (g generator) schema(depth int) string {
	if depth == 0 {
		return g.one(`{}`, `true`, `false`, `{"type":"string"}`, `{"type":"integer"}`)
	}
	return "{" + g.some(
		`"type":`+g.one(`"object"`, `"array"`, `"string"`, `"integer"`, `"number"`, `["boolean","null"]`, `["object","integer"]`),
		`"properties":{`+g.some(`"a":`+g.schema(depth-1), `"b":`+g.schema(depth-1))+`}`,
		g.one(`"required":["a"]`, `"required":["b","c"]`, `"description":"d"`),
		g.one(`"additionalProperties":`, `"items":`)+g.schema(depth-1),
		g.one(`"enum":["a",1,"\\u0061"]`, `"enum":[1]`, `"minimum":1`, `"maximum":2`, `"minimum":1.5`, `"maximum":9223372036854775807`, `"minLength":2`, `"title":"t"`),
	) + "}"
}

func (g generator) value(depth int) string {
	switch kind := g.IntN(4); {
	case depth > 0 && kind == 0:
		return "[" + g.some(g.value(depth-1), g.value(depth-1)) + "]"
	case depth > 0 && kind < 3:
		return "{" + g.some(`"a":`+g.value(depth-1), g.one(`"b":`, `"b":`, `"a":`, `"\u0061":`)+g.value(depth-1), `"c":`+g.value(depth-1)) + "}"
	}
	return g.one(`"a"`, `"\u0061"`, `"\\u0061"`, `"bb"`, `0`, `-0`, `1`, `3`, `2.0`, `2.5`, `1e999`, `9223372036854775808`, `true`, `null`, `nul`)
}

func TestQuickCheckPassesOnlyWhatTheValidatorDoes(t *testing.T) {
	g, passed := generator{rand.New(rand.NewPCG(1, 2))}, 0
	for range 2000 {
		text := g.schema(2)
		if draft7 := g.IntN(3) == 0; draft7 {
			text = fmt.Sprintf(`{"$schema":"http://json-schema.org/draft-07/schema#","items":%s,"additionalProperties":%[1]s}`, text)
		}
		s, err := Compile([]byte(text))
		if err != nil {
			t.Fatal(text, err)
		}
		for range 50 {
			value := g.value(2)
			if s.quick.passes([]byte(value)) {
				passed++
				if err := s.Validate(t.Context(), []byte(value)); err != nil {
					t.Fatalf("%s passed under %s, but %v", value, text, err)
				}
			}
		}
	}
	if passed < 10_000 {
		t.Errorf("only %d values passed", passed)
	}
}
