package infer

import (
	"bytes"
	"cmp"
	"context"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/mcpfront/mcpfront/internal/schema"
)

// keywordList matches a jsonschema tag that is no description, but the list of keywords which other libraries read there.
var keywordList = regexp.MustCompile(`(^|,)((title|description)=|(required|nullable|(type|enum|default|example|format|pattern|(min|max|exclusive|multiple|oneof_)\w+)=[^ ,]*)(,\S|$))`)

// applyTags adds what a field's tags say. On a list, the rules for values hold for its items.
func (g *generator) applyTags(s *jsonschema.Schema, f field) error {
	s.Title = cmp.Or(f.Tag.Get("title"), s.Title)
	text := f.Tag.Get("jsonschema")
	if keywordList.MatchString(text) {
		g.warn("field %s: the tag jsonschema:%q is ignored, since it is for a description; give each keyword a tag of its own", f.Name, text)
		text = ""
	}
	if text = cmp.Or(f.Tag.Get("description"), text); text != "" {
		s.Description = joinSentences(text, s.Description)
	}
	value := s
	for value.Items != nil {
		value = unwrapped(value.Items)
	}
	if err := applyRules(s, value, f.Tag); err != nil {
		return err
	}
	// Other libraries read these tags too, in forms of their own, so one that cannot be followed is no error.
	for _, err := range []error{
		set(&value.ExclusiveMinimum, f.Tag, "exclusiveMinimum", isNumeric(value), parseNumber),
		set(&value.ExclusiveMaximum, f.Tag, "exclusiveMaximum", isNumeric(value), parseNumber),
		g.applyValues(s, f),
	} {
		if err != nil {
			g.warn("field %s: %v, and is ignored", f.Name, err)
		}
	}
	return nil
}

func applyRules(s, value *jsonschema.Schema, tags reflect.StructTag) error {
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

// applyValues adds a field's default and its example.
func (g *generator) applyValues(s *jsonschema.Schema, f field) error {
	parse := func(text string) (stdjson.RawMessage, error) { return parseValue(text, s, f) }
	var fallback, example stdjson.RawMessage
	err := cmp.Or(set(&fallback, f.Tag, "default", true, parse), set(&example, f.Tag, "example", true, parse))
	if fallback != nil && g.form != output {
		s.Default = fallback
	}
	if example != nil && g.form != question {
		s.Examples = []any{example}
	}
	return err
}

// parseValue returns the JSON of a tag's value, if that fits the field's schema and its type.
func parseValue(text string, s *jsonschema.Schema, f field) (stdjson.RawMessage, error) {
	value := asJSON(text, s)
	if !stdjson.Valid(value) {
		return nil, errors.New("is not a value of its type")
	}
	// A schema that refers to another does not compile alone, and is left to the decoder.
	rules, _ := stdjson.Marshal(s)
	if compiled, err := schema.Compile(rules); err == nil {
		if err := compiled.Validate(context.Background(), value); err != nil {
			return nil, fmt.Errorf("breaks the field's rules (%w)", err)
		}
	}
	tags := fmt.Sprintf(`json:"value" format:%q`, f.Tag.Get("format"))
	if f.quoted {
		tags = `json:"value,string"`
	}
	holder := reflect.StructOf([]reflect.StructField{{Name: "Value", Type: f.Type, Tag: reflect.StructTag(tags)}})
	if err := Unmarshal(fmt.Appendf(nil, `{"value":%s}`, value), reflect.New(holder).Interface()); err != nil {
		return nil, fmt.Errorf("does not fit its type (%w)", err)
	}
	return value, nil
}

// asJSON reads a tag's text, in which a string needs no quotes, and a list no brackets.
func asJSON(text string, s *jsonschema.Schema) []byte {
	switch {
	case s.Type == "string" || slices.Equal(s.Types, []string{"string", "null"}) || s.Type == "" && s.Items == nil && !stdjson.Valid([]byte(text)):
		quoted, _ := Marshal(text) // A string always has a JSON form.
		return quoted
	case s.Items != nil && text != "" && text[0] != '[':
		var items [][]byte
		for item := range strings.SplitSeq(text, ",") {
			items = append(items, asJSON(strings.TrimSpace(item), unwrapped(s.Items)))
		}
		return fmt.Appendf(nil, "[%s]", bytes.Join(items, []byte(",")))
	default:
		return []byte(text)
	}
}

func joinSentences(first, second string) string {
	if second == "" {
		return first
	}
	return strings.TrimSuffix(first, ".") + ". " + second
}

func isNumeric(s *jsonschema.Schema) bool { return s.Type == "integer" || s.Type == "number" }

func set[T any](keyword *T, tags reflect.StructTag, name string, fits bool, parse func(string) (T, error)) error {
	text, tagged := tags.Lookup(name)
	if !tagged {
		return nil
	}
	if !fits {
		return fmt.Errorf("the tag %s does not apply to its type", name)
	}
	parsed, err := parse(text)
	if err != nil {
		return fmt.Errorf("the tag %s:%q %w", name, text, err)
	}
	*keyword = parsed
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
