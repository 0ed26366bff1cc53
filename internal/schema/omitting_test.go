package schema

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func isA(name string) bool { return name == "a" }

func dropA(value any) {
	switch value := value.(type) {
	case node:
		delete(value, "a")
		for _, inner := range value {
			dropA(inner)
		}
	case []any:
		for _, inner := range value {
			dropA(inner)
		}
	}
}

func TestWhatFittedAnOutputSchemaFitsItWithoutTheOmittedMembers(t *testing.T) {
	mended := 0
	for seed := range uint64(4000) {
		g := generator{rand.New(rand.NewPCG(seed, 1))}
		before, valid := compilePair(g.document())
		if !valid {
			continue
		}
		after, valid := compilePair(string(Omitting([]byte(before.text), isA)))
		if !valid {
			t.Fatalf("%s\nhas become invalid: %s", before.text, Omitting([]byte(before.text), isA))
		}
		for range 30 {
			value, err := decode([]byte(g.value(3)))
			if err != nil || before.oracle.Validate(value) != nil {
				continue
			}
			dropA(value)
			if err := after.oracle.Validate(value); err != nil {
				t.Fatalf("%s\nhas become %s\nwhich refuses %v: %v", before.text, after.text, value, err)
			} else if before.oracle.Validate(value) != nil {
				mended++
			}
		}
	}
	if mended < 200 {
		t.Errorf("only %d values needed the new schema", mended)
	}
}

func TestOmittingKeepsWhatIsStillTrue(t *testing.T) {
	const tags = `"tags":{"type":"array","uniqueItems":true,"items":{"type":"string","enum":["a","b"]}}`
	for raw, want := range map[string]string{
		`{"type":"object","required":["a","tags"],"properties":{"a":{},` + tags + `}}`: `{"type":"object","required":["tags"],"properties":{` + tags + `}}`,
		`{"type":"object","properties":{"a":{},"b":{"\u0024ref":"#/properties/a"}}}`:   `{"type":"object"}`,
		`{"$ref":"#/parts/p","parts":{"p":{"required":["a"],"minProperties":1}}}`:      `{"$ref":"#/parts/p","parts":{"p":{}}}`,
		`{"type":"object","properties":{"a":{},"b":{"$ref":"#/properties/a"}}}`:        `{"type":"object"}`,
	} {
		if got := string(Omitting([]byte(raw), isA)); got != want {
			t.Errorf("%s\nbecomes %s", raw, got)
		}
	}
}

func TestAbridgeDropsTheInnermostFirst(t *testing.T) {
	raw := []byte(`{"type":"object","required":["a"],"properties":{"a":{"type":"array","description":"` + strings.Repeat("o", 100) +
		`","items":{"type":"string","description":"` + strings.Repeat("i", 100) + `"}}}}`)
	for limit, want := range map[int]string{
		len(raw): string(raw),
		250:      `{"properties":{"a":{"description":"` + strings.Repeat("o", 100) + `","items":{"type":"string"},"type":"array"}},"required":["a"],"type":"object"}`,
		100:      `{"properties":{"a":{"type":"array"}},"required":["a"],"type":"object"}`,
		50:       `{"type":"object"}`,
	} {
		if got := string(Abridge(raw, limit)); got != want {
			t.Errorf("in %d bytes: %s", limit, got)
		}
	}
}

func TestAbridgeFollowsReferences(t *testing.T) {
	raw := `{"properties":{"o":{"anyOf":[{"type":"null"},{"$ref":"#/$defs/o"}]}},"$defs":{"o":{"type":"object","properties":{` +
		`"a":{"type":"string","description":"` + strings.Repeat("x", 2000) + `"},"again":{"$ref":"#/$defs/o"}}}}}`
	const want = `{"properties":{"o":{"properties":{"a":{"type":"string"},"again":{"type":"object"}},"type":"object"}}}`
	if got := string(Abridge([]byte(raw), 1000)); got != want {
		t.Errorf("it becomes %s", got)
	}
}
