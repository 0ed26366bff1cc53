package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/internal/schema"
)

func holds(t *testing.T, subject string, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("%s gives %v, want %s", subject, got, want)
	}
}

func TestBadInputSchemaIsRefusedWithItsCause(t *testing.T) {
	for text, want := range map[string]string{
		`{`:                                "not JSON",
		`true`:                             "not a JSON object",
		`{"type":"string"}`:                `"type": "object"`,
		`{"type":"object","required":"a"}`: "required: got string, want array",
		`{"type":"object","$ref":"http://127.0.0.1:1/schema"}`:                        "neither inside it",
		`{"type":"object","$schema":"https://example.com/dialect"}`:                   "nor a known dialect",
		`{"type":"object","properties":{"a":{"type":"number","x-mcp-header":"A"}}}`:   "only for a string",
		`{"type":"object","properties":{"a":{"type":"string","x-mcp-header":"A B"}}}`: "not a valid header name",
	} {
		_, err := schema.CompileInput([]byte(text))
		holds(t, text, err, want)
	}
}

func TestWholeSchemaIsEnforced(t *testing.T) {
	compiled, err := schema.CompileInput([]byte(`{"type":"object",
		"$defs":{"code":{"type":"string","pattern":"^(?!bad)"}},
		"properties":{"codes":{"type":"array","items":{"$ref":"#/$defs/code"}},"n":{"type":"integer","maximum":9007199254740992},
			"either":{"type":["string","integer"]},"level":{"enum":[1,2]}},
		"dependentRequired":{"level":["n"]},"unevaluatedProperties":false}`))
	if err != nil {
		t.Fatal(err)
	}
	for arguments, want := range map[string]string{
		`{"codes":["good"]}`:                 `{"codes":["good"]}<nil>`,
		`{"codes":["good","bad"]}`:           "codes.1: ",
		`{"n":9007199254740993}`:             "n: maximum",
		`{"n":1e999999}`:                     "more than 400 digits",
		`{"level":1}`:                        "'n' required",
		`{"other":1}`:                        "other: ",
		`{"either":"1","level":"2","n":"3"}`: `{"either":"1","level":2,"n":3}<nil>`,
		`{"codes":"[\"1\"]"}`:                `{"codes":["1"]}<nil>`,
	} {
		admitted, err := compiled.Admit(t.Context(), []byte(arguments), schema.MaxDepth)
		holds(t, arguments, fmt.Sprintf("%s%v", admitted, err), want)
	}
}

func TestWarningsNameWhatProvidersRefuse(t *testing.T) {
	warnings := schema.Warnings([]byte(`{"type":"object","anyOf":[{}],"properties":{"a b":{"type":"array"},"c":true,"d":{"$ref":"#"},"e":{}}}`))
	for _, want := range []string{"anyOf or allOf at the root", "property name", `without "items"`, "boolean schema (at /properties/c)", "$ref", `without "type"`} {
		holds(t, "the schema", warnings, want)
	}
	holds(t, "a plain schema", schema.Warnings([]byte(`{"type":"object","properties":{"a":{"type":"string"}}}`)), "[]")
}

func TestBoundsAreWrittenInPlainDigits(t *testing.T) {
	compiled, err := schema.Compile([]byte(`{"maximum":2147483647}`))
	if err == nil {
		err = compiled.Validate(t.Context(), []byte("99999999999.5"))
	}
	if want := "maximum: got 99999999999.5, want 2147483647"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
