package schema_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/mcpfront/mcpfront/internal/schema"
)

var mistakes = map[string]string{
	`{}`:                 `{"type":"object"}`,
	`{ "properties":[]}`: `{"type":"object","properties":{}}`,
	`{"type":"object","required":null,"properties":{"required":{"default":null,"description":null,"required":true}}}`:                   `{"type":"object","properties":{"required":{"default":null}}}`,
	`{"type":"object","properties":{"n":{"exclusiveMinimum":true,"minimum":1234567890123456789,"maximum":9,"exclusiveMaximum":false}}}`: `{"type":"object","properties":{"n":{"exclusiveMinimum":1234567890123456789,"maximum":9}}}`,
	`{"type":"object","properties":{"pair":{"items":[{"type":"string"}]}}}`:                                                             `{"type":"object","properties":{"pair":{"prefixItems":[{"type":"string"}]}}}`,
}

func TestMendCorrectsCommonMistakesAndSaysSo(t *testing.T) {
	for given, want := range mistakes {
		mended, notes := schema.MendInput([]byte(given))
		if _, err := schema.CompileInput(mended); string(mended) != want || len(notes) == 0 || err != nil {
			t.Errorf("%s\nbecame %s\nwant   %s\nwith the notes %q and the error %v", given, mended, want, notes, err)
		}
	}
}

func FuzzMendLeavesAValidSchemaAloneAndWritesJSON(f *testing.F) {
	for given, mended := range mistakes {
		f.Add([]byte(given))
		f.Add([]byte(mended))
	}
	f.Add([]byte(`{"$schema":"http://json-schema.org/draft-04/schema#","type":"object","minimum":0,"exclusiveMinimum":true}`))
	f.Fuzz(func(t *testing.T, given []byte) {
		mended, notes := schema.MendInput(bytes.Clone(given))
		if _, err := schema.CompileInput(given); err == nil && (!bytes.Equal(mended, given) || notes != nil) {
			t.Fatalf("the valid %s became %s: %q", given, mended, notes)
		}
		if json.Valid(given) && !json.Valid(mended) {
			t.Fatalf("%s became %s", given, mended)
		}
	})
}
