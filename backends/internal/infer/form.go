package infer

import (
	"cmp"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// Choice is a value that a form's field may have, and what the user sees in its place.
type Choice struct{ Value, Title string }

// Form returns the schema of a form that a user fills in. choices holds the values of fields, by their names in JSON.
func Form(t reflect.Type, choices map[string][]Choice) ([]byte, error) {
	root, err := newGenerator(question).root(indirect(t))
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(choices)) {
		if err := offer(root.Properties[name], choices[name]); err != nil {
			return nil, fmt.Errorf("the choices for %q: %w", name, err)
		}
	}
	for _, field := range root.Properties {
		isList := field.Items != nil && (field.Items.Type == "string" && len(field.Items.Enum) > 0 || len(field.Items.AnyOf) > 0)
		if !isList && !slices.Contains([]string{"string", "number", "integer", "boolean"}, field.Type) {
			return nil, errors.New("a form holds only strings, numbers, booleans and lists of strings with an enum")
		}
	}
	return stdjson.Marshal(root)
}

// offer gives a field its choices, in the shapes that MCP has for them with and without titles.
func offer(field *jsonschema.Schema, choices []Choice) error {
	value := field
	if field != nil && field.Items != nil {
		value = field.Items
	}
	if value == nil || value.Type != "string" {
		return errors.New("the form has no string, or list of strings, with that name in JSON")
	}
	var titled []*jsonschema.Schema
	seen, hasTitles := map[string]bool{}, false
	value.Enum = nil
	for _, choice := range choices {
		if !seen[choice.Value] {
			value.Enum = append(value.Enum, choice.Value)
			titled = append(titled, &jsonschema.Schema{Const: new(any(choice.Value)), Title: cmp.Or(choice.Title, choice.Value)})
		}
		seen[choice.Value], hasTitles = true, hasTitles || choice.Title != ""
	}
	if hasTitles && value == field {
		field.Enum, field.OneOf = nil, titled
	} else if hasTitles {
		field.Items = &jsonschema.Schema{AnyOf: titled}
	}
	// A default that is not on offer would be filled in unchosen.
	var one string
	var several []string
	if stdjson.Unmarshal(field.Default, &one) == nil {
		several = []string{one}
	} else {
		_ = stdjson.Unmarshal(field.Default, &several) // There may be no default.
	}
	if slices.ContainsFunc(several, func(value string) bool { return !seen[value] }) {
		field.Default = nil
	}
	return nil
}
