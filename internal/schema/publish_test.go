package schema

import (
	"strings"
	"testing"
)

func TestOnlyBooleanPropertiesChangeInAnInputSchema(t *testing.T) {
	const declared = `{"properties":{"z":true,"a":{"properties":{"no":false},"items":true,"pattern":"\\-"},` +
		`"properties":{"additionalProperties":false,"default":{"properties":{"a":true}},"maximum":1.50}}}`
	want := strings.NewReplacer(`"z":true`, `"z":{}`, `"no":false`, `"no":{"not":{}}`).Replace(declared)
	if got := string(PublishInput([]byte(declared))); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestDroppedPatternMakesAnOutputSchemaRefuseNothingMore(t *testing.T) {
	for declared, want := range map[string]string{
		`{"pattern":%,"type":"string"}`:                                          `{"type":"string"}`,
		`{"properties":{"a":true,"pattern":{"pattern":%}},"pattern":"a"}`:        `{"properties":{"a":{},"pattern":{}},"pattern":"a"}`,
		`{"patternProperties":{"a":{},%:{}},"additionalProperties":false}`:       `{"patternProperties":{"a":{}}}`,
		`{"allOf":[{"patternProperties":{%:{}}}],"unevaluatedProperties":false}`: `{"allOf":[{"patternProperties":{}}]}`,
		`{"not":{"pattern":%},"oneOf":[{"minLength":1}]}`:                        `{"oneOf":[{"minLength":1}]}`,
		`{"if":{"pattern":%},"then":false}`:                                      `{}`,
		`{"contains":{"pattern":%},"maxContains":1}`:                             `{"contains":{}}`,
		`{"oneOf":[{"$ref":"#/$defs/a"},{}],"$defs":{"a":{"pattern":%}}}`:        `{"anyOf":[{"$ref":"#/$defs/a"},{}],"$defs":{"a":{}}}`,
		`{"type":"object","not":{"pattern":%},"items":{"$ref":"#/not"}}`:         `{"type":"object"}`,
	} {
		declared = strings.Replace(declared, "%", `"\\-"`, 1)
		mustCompile(t, declared)
		if got, dropped := PublishOutput([]byte(declared)); string(got) != want || len(dropped) != 1 || dropped[0] != `\-` {
			t.Errorf("%s is published as %s without %q, want %s", declared, got, dropped, want)
		}
	}
}
