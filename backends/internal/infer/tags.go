package infer

import (
	"cmp"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// applyTags adds what a field's tags say. On a list, the rules for values hold for its items.
func applyTags(s *jsonschema.Schema, tags reflect.StructTag) error {
	s.Title = tags.Get("title")
	if text := cmp.Or(tags.Get("description"), tags.Get("jsonschema")); text != "" {
		s.Description = joinSentences(text, s.Description)
	}
	value := s
	for value.Items != nil {
		value = value.Items
	}
	isString, isList := value.Type == "string", s.Type == "array" || s.Ref != ""
	asText := func(text string) (string, error) { return text, nil }
	asEnum := func(text string) ([]any, error) { return parseEnum(text, value.Type) }
	return cmp.Or(
		set(&value.Minimum, tags, "minimum", isNumeric(value), parseNumber),
		set(&value.Maximum, tags, "maximum", isNumeric(value), parseNumber),
		set(&value.MinLength, tags, "minLength", isString, parseCount),
		set(&value.MaxLength, tags, "maxLength", isString, parseCount),
		set(&value.Pattern, tags, "pattern", isString, asText),
		set(&value.Format, tags, "format", isString, asText),
		set(&value.Enum, tags, "enum", isString || isNumeric(value), asEnum),
		set(&s.MinItems, tags, "minItems", isList, parseCount),
		set(&s.MaxItems, tags, "maxItems", isList, parseCount),
	)
}

func joinSentences(first, second string) string {
	if second == "" {
		return first
	}
	return strings.TrimSuffix(first, ".") + ". " + second
}

func isNumeric(s *jsonschema.Schema) bool { return s.Type == "integer" || s.Type == "number" }

func set[T any](keyword *T, tags reflect.StructTag, name string, fits bool, parse func(string) (T, error)) (err error) {
	text, tagged := tags.Lookup(name)
	if !tagged {
		return nil
	}
	if !fits {
		return fmt.Errorf("the tag %s does not apply to its type", name)
	}
	if *keyword, err = parse(text); err != nil {
		return fmt.Errorf("the tag %s:%q %w", name, text, err)
	}
	return nil
}

func parseNumber(text string) (*float64, error) {
	var number float64
	if stdjson.Unmarshal([]byte(text), &number) != nil {
		return nil, errors.New("is not a number")
	}
	if whole, ok := new(big.Int).SetString(text, 10); ok && whole.String() != strconv.FormatFloat(number, 'f', -1, 64) {
		return nil, errors.New("has more digits than a tag can keep; use an explicit schema")
	}
	return &number, nil
}

func parseCount(text string) (*int, error) {
	count, err := strconv.Atoi(text)
	if err != nil || count < 0 {
		return nil, errors.New("is not a count")
	}
	return &count, nil
}

func parseEnum(text, kind string) (values []any, err error) {
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		if kind == "string" {
			values = append(values, item)
			continue
		}
		if stdjson.Unmarshal([]byte(item), new(float64)) != nil {
			return nil, errors.New("is not a list of numbers")
		}
		values = append(values, stdjson.Number(item))
	}
	return values, nil
}
