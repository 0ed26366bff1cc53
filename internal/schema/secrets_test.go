package schema

import (
	"bytes"
	"fmt"
	"testing"
)

func TestRedactHidesASecretWhereverTheLimitCuts(t *testing.T) {
	raw := []byte(`{"a":[{"pin":"§§§§§§§§§§§§§§§§§§§§"},{"pin":"§"}],"b":"{\"c\":1,\"pin\":[\"§\"]}","pin":"§","d":"{"}`)
	want := `{"a":[{"pin":"[redacted]"},{"pin":"[redacted]"}],"b":"{\"c\":1,\"pin\":\"[redacted]\"}","pin":"[redacted]","d":"{"}`
	for limit := range len(want) + 1 {
		got := Redact(raw, limit, func(name string) bool { return name == "pin" })
		if bytes.Contains(got, []byte("§")[:1]) || limit == len(want) && string(got) != want {
			t.Errorf("within %d bytes: %s", limit, got)
		}
	}
}

func TestSecretNamesFollowReferencesAndUnions(t *testing.T) {
	got := SecretNames([]byte(`{"properties":{"a":{"anyOf":[{"$ref":"#/$defs/a~1b"},{"type":"null"}]},"b":{"$ref":"#/$defs/loop"},
		"password":{},"c":{"properties":{"d":{"items":{"writeOnly":true}}}}},"$defs":{"a/b":{"format":"password"},"loop":{"items":{"$ref":"#/$defs/loop"}}}}`))
	if fmt.Sprint(got) != "[a d]" {
		t.Error(got)
	}
}

func TestWithoutEditsEverySchemaOfTheArgumentsAndNoOther(t *testing.T) {
	got, dropped := Without([]byte(`{"properties":{"n":{},"inner":{"properties":{"n":{}},"required":["n"]}},"required":["n"],`+
		`"dependentRequired":{"inner":["n"]},"allOf":[{"$ref":"#/$defs/more"}],"$defs":{"more":{"required":["inner","n"],"$ref":"#/$defs/more"}}}`),
		func(name string) bool { return name == "n" })
	want := `{"properties":{"inner":{"properties":{"n":{}},"required":["n"]}},` +
		`"dependentRequired":{},"allOf":[{"$ref":"#/$defs/more"}],"$defs":{"more":{"required":["inner"],"$ref":"#/$defs/more"}}}`
	if string(got) != want || fmt.Sprint(dropped) != "[n]" {
		t.Errorf("without %s, it is %s", dropped, got)
	}
}

func TestRedactLooksIntoFewLevelsOfQuotes(t *testing.T) {
	text := `["shown"]`
	for levels := range 5 {
		if got := Redact([]byte(text), 1000, func(string) bool { return false }); bytes.Contains(got, []byte("shown")) != (levels <= maxQuotes) {
			t.Errorf("within %d levels: %s", levels, got)
		}
		text = fmt.Sprintf("[%q]", text)
	}
}
