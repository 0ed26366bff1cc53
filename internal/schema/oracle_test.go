package schema

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// pair is a schema as this package and as the library compile it.
type pair struct {
	text   string
	ours   *Schema
	oracle *jsonschema.Schema
}

func compilePair(text string) (_ pair, valid bool) {
	ours, root, err := compile([]byte(text))
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err != nil || compiler.AddResource(location, root) != nil {
		return pair{}, false
	}
	oracle, err := compiler.Compile(location)
	return pair{text, ours, oracle}, err == nil
}

// oracleAccepts also refuses what the JSON library does, such as a repeated name.
func (p pair) oracleAccepts(value []byte) bool {
	decoded, err := decode(value)
	return err == nil && p.oracle.Validate(decoded) == nil
}

// compare fails the test unless both agree about a value, and returns whether it is valid.
func (p pair) compare(t *testing.T, value string) bool {
	t.Helper()
	valid := p.oracleAccepts([]byte(value))
	err := p.ours.Validate(t.Context(), []byte(value))
	if valid != (err == nil) || errors.Is(err, ErrUnchecked) || err != nil && err.Error() == unexplained {
		t.Fatalf("schema %s\nvalue %s\nthe library says valid=%v, and we say: %v", p.text, value, valid, err)
	}
	admitted, err := p.ours.Admit(t.Context(), []byte(value), MaxDepth)
	if valid && string(admitted) != value || err == nil && !p.oracleAccepts(admitted) {
		t.Fatalf("schema %s\nvalue %s\nwas admitted as %s, %v", p.text, value, admitted, err)
	}
	return valid
}

// compareGenerated tries one generated schema, and counts the valid and the invalid values.
func compareGenerated(t *testing.T, seed uint64, counts map[bool]int) {
	t.Helper()
	g := generator{rand.New(rand.NewPCG(seed, 0))}
	if p, valid := compilePair(g.document()); valid {
		for range 40 {
			counts[p.compare(t, g.value(3))]++
		}
	}
}

func TestVerdictsAgreeWithTheLibrary(t *testing.T) {
	counts := map[bool]int{}
	for seed := range uint64(1000) {
		compareGenerated(t, seed, counts)
	}
	if counts[true] < 5000 || counts[false] < 5000 {
		t.Errorf("only %d valid and %d invalid values were tried", counts[true], counts[false])
	}
}

func TestDamagedTextIsRefusedAsByTheJSONLibrary(t *testing.T) {
	const damage = "\"\\,:[]{}.eE+-019 tu\x00\n\x7f"
	g, counts := generator{rand.New(rand.NewPCG(3, 4))}, map[bool]int{}
	p, _ := compilePair(`{}`)
	for range 20_000 {
		value := g.value(2)
		at := g.IntN(len(value) + 1)
		rest := value[min(at+g.IntN(3), len(value)):]
		counts[p.compare(t, value[:at]+g.one("", string(damage[g.IntN(len(damage))]), "\xff")+g.one("", rest, rest))]++
	}
	if counts[true] < 1000 || counts[false] < 1000 {
		t.Errorf("only %d valid and %d invalid values were tried", counts[true], counts[false])
	}
}

func FuzzGeneratedSchemas(f *testing.F) {
	f.Add(uint64(1 << 40))
	f.Fuzz(func(t *testing.T, seed uint64) { compareGenerated(t, seed, map[bool]int{}) })
}

// FuzzText changes the bytes of schemas and values, so it also reaches malformed JSON.
func FuzzText(f *testing.F) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	for range 30 {
		f.Add("{"+g.keywords(2, `"#/$defs/d"`)+"}", g.value(3))
	}
	f.Add(`{}`, `{"a":{"b":1,"\u0062":[1e999]}}`)
	f.Add(`{"items":{"type":"object"}}`, `["{\"a\":\"\\ud83d\"}"] `)
	f.Fuzz(func(t *testing.T, text, value string) {
		// The two differ on purpose in patterns and formats, and the library has no limit on recursion.
		for _, word := range []string{"pattern", "format", "ref", "Ref", `\u`} {
			if strings.Contains(text, word) {
				return
			}
		}
		if p, valid := compilePair(text); valid {
			p.compare(t, value)
		}
	})
}
