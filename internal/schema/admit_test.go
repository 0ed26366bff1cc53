package schema

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestQuotedValuesAreDecodedOnce(t *testing.T) {
	s := mustCompile(t, `{"properties":{"n":{"type":"integer"},"o":{"type":"object"},"list":{"items":{"type":"integer"}},
		"code":{"anyOf":[{"type":"string","pattern":"^x"},{"type":"integer"}]},"some":{"contains":{"type":"integer"}},
		"either":{"anyOf":[{"items":{"type":"null"}},{"items":{"type":"integer"}}]},
		"tagged":{"oneOf":[{"properties":{"v":{"const":1},"k":{"const":1}}},{"properties":{"v":{"const":1},"k":{"const":2}}}]}}}`)
	many := strings.Repeat("1,", 30)
	for arguments, want := range map[string]string{
		`{"z":"1","n":" 3 "}`:                              `{"z":"1","n":3}`,
		`{"o":"{\"a\":\"cut \\ud83d\"}"}`:                  `{"o":{"a":"cut \ufffd"}}`,
		`{"list":[` + strings.Repeat(`"1",`, 30) + `"2"]}`: `{"list":[` + many + `2]}`,
		`{"either":[` + many + `"2"]}`:                     `{"either":[` + many + `2]}`,
		`{"some":[` + strings.Repeat(`"x",`, 30) + `"2"]}`: `"x",2]}`,
		`{"tagged":{"v":1,"k":"2"}}`:                       `{"tagged":{"v":1,"k":2}}`,
		`{"code":"3"}`:                                     `code: '3' does not match pattern '^x'`,
		`{"n":"\"3\""}`:                                    `n: got string, want integer`,
		`{"n":"3,\"x\":1"}`:                                `n: got string, want integer`,
		`{"n":"3","list":[true]}`:                          `error list.0: got boolean, want integer.`,
		`{"o":"{\"a\":1,\"a\":2}"}`:                        `o: duplicate object member name 'a'`,
		`{"n":"1e999"}`:                                    `n: the number has more than 400 digits`,
		`{"o":"{\"a\":[[]]}"}`:                             `{"o":{"a":[[]]}}`,
		`{"o":"{\"a\":[[[]]]}"}`:                           `o.a.0.0: the value is nested over the 4 levels`,
		`{"z":[1,[[[]]]]}`:                                 `z.1.0.0: the value is nested over the 4 levels`,
	} {
		raw := []byte(arguments)
		admitted, err := s.Admit(t.Context(), raw, 4)
		got := string(admitted)
		if err != nil {
			got = fmt.Sprintf("error %v.", err)
		}
		if !strings.Contains(got, want) || string(raw) != arguments {
			t.Errorf("%s gives %s and is now %s, want %s", arguments, got, raw, want)
		}
	}
}

func TestDeepNestingInsideQuotesIsRefused(t *testing.T) {
	s := mustCompile(t, `{"properties":{"v":{"type":"array"}}}`)
	_, err := s.Admit(t.Context(), []byte(`{"v":"`+nest("[", "", "]", 5000)+`"}`), 128)
	expect(t, err, "over the 128 levels that max_json_depth")
}

func TestPatternThatCannotBeCompiledRefusesNothing(t *testing.T) {
	const foreign = `"\\p{Emoji}"`
	for _, test := range []struct{ schema, value, want string }{
		{`"pattern":%`, `"a"`, ""},
		{`"pattern":%,"minLength":2`, `"a"`, "minLength"},
		{`"not":{"pattern":%}`, `"a"`, ""},
		{`"not":{"pattern":%}`, `1`, "'not' failed"},
		{`"oneOf":[{"pattern":%},{"type":"string"}]`, `"a"`, ""},
		{`"oneOf":[{"pattern":%},{},{}]`, `"a"`, "subschemas 1, 2 matched"},
		{`"if":{"pattern":%},"then":false`, `"a"`, ""},
		{`"if":{"pattern":%},"else":false`, `"a"`, ""},
		{`"if":{"pattern":%},"then":{"minLength":2},"else":{"minLength":3}`, `"a"`, "minLength"},
		{`"contains":{"pattern":%},"maxContains":1`, `["a","b"]`, ""},
		{`"patternProperties":{%:{"type":"integer"}},"additionalProperties":false`, `{"a":1}`, ""},
		{`"patternProperties":{%:{"type":"integer"}}`, `{"a":"b"}`, ""},
		{`"patternProperties":{%:{}},"unevaluatedProperties":false`, `{"a":1}`, ""},
		{`"not":{"patternProperties":{%:{}},"unevaluatedProperties":false}`, `{"a":1}`, ""},
	} {
		t.Run(test.schema, func(t *testing.T) {
			s := mustCompile(t, "{"+strings.Replace(test.schema, "%", foreign, 1)+"}")
			expect(t, s.Validate(t.Context(), []byte(test.value)), test.want)
			if !slices.Equal(s.Unenforced, []string{`\p{Emoji}`}) {
				t.Errorf("the unenforced patterns are %q", s.Unenforced)
			}
		})
	}
}

func TestFormatIsAssertedInNoDialect(t *testing.T) {
	for _, dialect := range dialects {
		s := mustCompile(t, `{"$schema":"`+dialect+`","items":{"allOf":[{"format":"time"},{"format":"regex"}]}}`)
		expect(t, s.Validate(t.Context(), []byte(`["09:30:00","("]`)), "")
	}
}

func TestCycleOfReferencesEnds(t *testing.T) {
	expect(t, mustCompile(t, `{"$ref":"#"}`).Validate(t.Context(), []byte(`1`)), "cycle")
	s := mustCompile(t, `{"anyOf":[{"$ref":"#"},{"type":"object"}],"unevaluatedProperties":false}`)
	expect(t, s.Validate(t.Context(), []byte(`{}`)), "")
	expect(t, s.Validate(t.Context(), []byte(`{"a":1}`)), "a: false schema")
}

func TestRedactedErrorHoldsNoData(t *testing.T) {
	s := mustCompile(t, `{"required":["id"],"additionalProperties":false,"propertyNames":{"maxLength":6},"properties":{
		"byUser":{"additionalProperties":{"pattern":"^x"}},"n":{"maximum":1,"multipleOf":2}}}`)
	for value, want := range map[string]string{
		`{"byUser":{"secret":"secret"},"n":777,"secrets":1}`: "byUser.*: * does not match pattern '^x'",
		`{"secret":{"secret":1,"secret":2}}`:                 "duplicate",
		`{"secret":secret}`:                                  "not JSON",
	} {
		err := s.ValidateRedacted(t.Context(), []byte(value))
		if expect(t, err, want); strings.Contains(err.Error(), "secret") || strings.Contains(err.Error(), "777") {
			t.Errorf("the error holds data: %v", err)
		}
	}
}

func TestHeadersAreComparedWithoutDecodingTheArguments(t *testing.T) {
	s, err := CompileInput([]byte(`{"type":"object","properties":{"a":{"properties":{"n":{"type":"integer","x-mcp-header":"N"}}}}}`))
	expect(t, err, "")
	for _, test := range []struct{ arguments, header, want string }{
		{`{"\u0061":{"n":1.2e1}}`, "012.0", ""},
		{`{"a":{"n":12}}`, "13", "does not match"},
		{`{"a":[12]}`, "12", "does not match"},
		{`{"a":{"n":12}}`, "", "is missing"},
		{`{"a":{"n":null}}`, "", ""},
		{`{"a":{"n":12,"n":13}}`, "12", "duplicate"},
	} {
		lookup := func(string) (string, bool, error) { return test.header, test.header != "", nil }
		expect(t, s.CheckHeaders([]byte(test.arguments), lookup), test.want)
	}
	large := []byte(filled(`{"b":[%]}`, `{"c":#}`)(1 << 20))
	absent := func(string) (string, bool, error) { return "", false, nil }
	if allocations := testing.AllocsPerRun(1, func() { expect(t, s.CheckHeaders(large, absent), "") }); allocations > 50 {
		t.Errorf("a large value took %v allocations", allocations)
	}
}

func TestQuotedValueIsFoundInABranchThatTheTagsDoNotSelect(t *testing.T) {
	s := mustCompile(t, `{"anyOf":[{"properties":{"unit":{"enum":["kg"]}},"required":["weight"]},
		{"properties":{"unit":{"type":"string"},"n":{"type":"integer"}},"required":["n"]}]}`)
	admitted, err := s.Admit(t.Context(), []byte(`{"unit":"kg","n":"3"}`), MaxDepth)
	if string(admitted) != `{"unit":"kg","n":3}` {
		t.Errorf("got %s, %v", admitted, err)
	}
	if _, err := s.Admit(t.Context(), []byte(`{"unit":"kg","n":"3.5"}`), MaxDepth); fmt.Sprint(err) != "missing property 'weight'" {
		t.Errorf("the error is not about the selected branch: %v", err)
	}
}
