package infer_test

import (
	"encoding/json"
	"flag"
	"math/big"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/mcpfront/mcpfront/backends/internal/infer"
	"github.com/mcpfront/mcpfront/internal/schema"
)

type Page struct {
	Limit int `json:"limit,omitzero" minimum:"1" maximum:"50"`
}

type search struct {
	Query string `json:"query" description:"What to find" minLength:"2"`
	Page
	Sort   *string  `json:"sort" enum:"new, old"`
	Tags   []string `json:"tags,omitempty" pattern:"^[a-z]+$" maxItems:"2"`
	Secret string   `json:"-"`
}

type tree struct {
	Value    int     `json:"value" maximum:"9"`
	Children []*tree `json:"children,omitempty" maxItems:"2"`
	Next     *tree   `json:"next"`
}

type nest[T any] struct{ In T }

type deep = nest[nest[nest[nest[nest[nest[nest[Page]]]]]]]

type unusual struct {
	At       time.Time
	Wait     time.Duration
	Data     []byte
	Address  netip.Addr
	Huge     *big.Int
	Exact    json.Number
	Raw      json.RawMessage
	Anything any
	Labels   map[string]any
	Quoted   int64 `json:",string"`
	Page     `json:"page"`
}

func compile[T any](t *testing.T) (published string, enforced, output *schema.Schema) {
	t.Helper()
	input, err := infer.Input(reflect.TypeFor[T]())
	forModels, strict := input.Published, input.Enforced
	if err != nil {
		t.Fatal(err)
	}
	if _, err := schema.CompileInput(forModels); err != nil {
		t.Fatal(err)
	}
	if warnings := schema.Warnings(forModels); len(warnings) > 0 {
		t.Errorf("%s: %q", forModels, warnings)
	}
	if enforced, err = schema.Compile(strict); err != nil {
		t.Fatal(err)
	}
	result, err := infer.Output(reflect.TypeFor[T]())
	if err == nil {
		output, err = schema.Compile(result.Published)
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(forModels), enforced, output
}

func TestTagsBecomeKeywordsInFieldOrder(t *testing.T) {
	got, _, _ := compile[search](t)
	want := `{"type":"object","properties":{"query":{"type":"string","description":"What to find","minLength":2},` +
		`"limit":{"type":"integer","minimum":1,"maximum":50},"sort":{"type":"string","enum":["new","old"]},` +
		`"tags":{"type":"array","items":{"type":"string","pattern":"^[a-z]+$"},"maxItems":2}},"required":["query"],"additionalProperties":false}`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got, _, _ := compile[struct{}](t); got != `{"type":"object","properties":{},"additionalProperties":false}` {
		t.Errorf("no arguments: %s", got)
	}
}

func TestEnforcedSchemaHoldsWhereThePublishedOneIsCutOff(t *testing.T) {
	_, searches, _ := compile[search](t)
	publishedTree, trees, _ := compile[tree](t)
	publishedDeep, deeps, _ := compile[deep](t)
	if !strings.Contains(publishedTree, "A nested tree") || strings.Contains(publishedDeep, "limit") {
		t.Errorf("not cut off:\n%s\n%s", publishedTree, publishedDeep)
	}
	inside := func(value string) string { return strings.Repeat(`{"In":`, 7) + value + strings.Repeat("}", 7) }
	for _, test := range []struct {
		rules              *schema.Schema
		arguments, problem string
	}{
		{searches, `{"query":"ab","sort":null,"limit":null}`, ""},
		{searches, `{"query":null}`, "query"},
		{searches, `{"query":"ab","limt":3}`, "limt"},
		{searches, `{"query":"ab","sort":"best"}`, "sort"},
		{trees, `{"value":1,"next":null,"children":[null,{"value":2,"next":{"value":3}}]}`, ""},
		{trees, `{"value":1,"children":[{"value":2,"children":[{"value":10}]}]}`, "children.0.children.0.value"},
		{trees, `{"value":1,"next":{"value":2,"children":[null,null,null]}}`, "next.children"},
		{deeps, inside(`{"limit":50}`), ""},
		{deeps, inside(`{"limit":51}`), "In.limit"},
	} {
		err := test.rules.Validate(t.Context(), []byte(test.arguments))
		if (err == nil) != (test.problem == "") || err != nil && !strings.Contains(err.Error(), test.problem) {
			t.Errorf("%s: got %v, want a problem with %q", test.arguments, err, test.problem)
		}
	}
}

func TestUnusualTypesKeepTheirFormAndDigits(t *testing.T) {
	const value = `{"At":"2026-01-02T03:04:05Z","Wait":"1m30s","Data":"AQI=","Address":"10.0.0.1","Huge":123456789012345678901234567890,` +
		`"Exact":9223372036854775807,"Raw":[9223372036854775807],"Anything":{"a":[9223372036854775807]},"Labels":{"id":9223372036854775807},` +
		`"Quoted":"9223372036854775807","page":{"limit":3}}`
	_, enforced, output := compile[unusual](t)
	for _, rules := range []*schema.Schema{enforced, output} {
		if err := rules.Validate(t.Context(), []byte(value)); err != nil {
			t.Error(err)
		}
	}
	var decoded unusual
	if err := infer.Unmarshal([]byte(value), &decoded); err != nil {
		t.Fatal(err)
	}
	if got, err := infer.Marshal(decoded); string(got) != value {
		t.Errorf("got %s, %v", got, err)
	}
	zero, err := infer.Marshal(unusual{})
	if err == nil {
		err = output.Validate(t.Context(), zero)
	}
	if err != nil {
		t.Errorf("the zero value %s: %v", zero, err)
	}
}

func TestEveryValueFitsItsSchemas(t *testing.T) {
	type leaf struct {
		Small  int8
		Large  uint64
		Text   *string `json:"text,omitempty"`
		Pair   [2]bool
		Digest [4]byte
	}
	type branch struct {
		Leaves []*leaf
		ByID   map[int32][]leaf
		Deep   nest[nest[nest[nest[nest[[]*leaf]]]]]
	}
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	_, enforced, output := compile[branch](t)
	rapid.Check(t, func(t *rapid.T) {
		encoded, err := infer.Marshal(rapid.Make[branch]().Draw(t, "value"))
		for _, err := range []error{err, enforced.Validate(t.Context(), encoded), output.Validate(t.Context(), encoded), infer.Unmarshal(encoded, new(branch))} {
			if err != nil {
				t.Fatalf("%s: %v", encoded, err)
			}
		}
	})
}

func TestUnmarshalTakesWholeNumbersInAnyNotation(t *testing.T) {
	var got struct {
		A, B int64
		C    float64
		D    string
	}
	if err := infer.Unmarshal([]byte(`{"A": 3.0, "B":1e3 ,"C":2.5,"D":"1.0"}`), &got); err != nil || got.A != 3 || got.B != 1000 || got.C != 2.5 || got.D != "1.0" {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, bad := range []string{`{"B":3.5}`, `{"B":9223372036854775808}`, `{"B":1e999999999}`} {
		if err := infer.Unmarshal([]byte(bad), &got); err == nil || !strings.HasPrefix(err.Error(), "B: ") {
			t.Errorf("%s: %v", bad, err)
		}
	}
}

func TestTypesThatCannotBeArgumentsAreNamed(t *testing.T) {
	field := func(value any, tag reflect.StructTag) reflect.Type {
		return reflect.StructOf([]reflect.StructField{{Name: "F", Type: reflect.TypeOf(value), Tag: tag}})
	}
	for want, in := range map[string]reflect.Type{
		"need a struct or a map, not string":          reflect.TypeFor[string](),
		"field F: chan int has no JSON form":          field(make(chan int), ""),
		"a key must be":                               field(map[bool]int{}, ""),
		`field F: the tag minimum:"low" is not a num`: field(0, `minimum:"low"`),
		"more digits than a tag can keep":             field(0, `maximum:"9223372036854775807"`),
		"the tag minLength does not apply":            field(0, `minLength:"1"`),
		"is not a count":                              field("", `maxLength:"-1"`),
		"is not a list of numbers":                    field(0, `enum:"1,two"`),
		`model providers refuse the name "a.b"`:       field(0, `json:"a.b"`),
		"is for numbers":                              field(true, `json:",string"`),
	} {
		if _, err := infer.Input(in); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
