package infer

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
)

// declarer is a type that has a JSON Schema of its own.
type declarer interface{ JSONSchema() string }

// declares passes over a method of that name which only returns a field.
func declares(t reflect.Type) bool {
	zero, ok := reflect.New(t).Interface().(declarer)
	return ok && zero.JSONSchema() != ""
}

// declared returns the schema that a type declares, or nil.
func (g *generator) declared(t reflect.Type) (*jsonschema.Schema, error) {
	if !declares(t) {
		if _, has := reflect.PointerTo(t).MethodByName("JSONSchema"); has {
			g.warn("the method JSONSchema of %s is ignored, since it does not return a schema as a string", t)
		}
		return nil, nil //nolint:nilnil // The type declares nothing.
	}
	text, s := []byte(reflect.New(t).Interface().(declarer).JSONSchema()), &jsonschema.Schema{}
	err := stdjson.Unmarshal(text, s)
	if err == nil {
		err = checkNestable(text)
	}
	if err != nil {
		return nil, fmt.Errorf("the JSONSchema of %s: %w", t, err)
	}
	// Only the root of a schema may name a dialect.
	s.Schema = ""
	return s, nil
}

// checkNestable refuses what would change its meaning as a part of an inferred schema.
func checkNestable(text []byte) error {
	for dec := jsontext.NewDecoder(bytes.NewReader(text)); ; {
		token, err := dec.ReadToken()
		switch {
		case err != nil:
			return nil //nolint:nilerr // The text has been decoded, so this is its end.
		case token.Kind() == '"' && token.String() == "$ref":
			return errors.New("it becomes a part of other schemas, so it cannot hold a $ref; use an explicit schema")
		case token.Kind() == '0':
			if _, err := parseNumber(token.String()); err != nil {
				return fmt.Errorf("%s has more digits than it can keep; use an explicit schema", token)
			}
		}
	}
}
