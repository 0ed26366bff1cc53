package schema

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// An error lists at most maxProblems, each in at most maxProblemText characters.
const (
	maxProblems    = 20
	maxProblemText = 400
)

// MaxDepth is the deepest nesting that any value may have. It is the limit for
// a caller of [Schema.Admit] that has none of its own.
const MaxDepth = 10_000

// ErrUnchecked is wrapped by the error of a check that could not be finished.
// The value is then known neither to fit nor to break the schema.
var ErrUnchecked = errors.New("the value could not be checked")

// Validate checks a JSON value. The error names each field that is wrong, and
// what was expected there.
func (s *Schema) Validate(ctx context.Context, raw []byte) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	value, err := decode(raw)
	if err != nil {
		return err
	}
	return describe(s.compiled.Validate(value))
}

// Admit is [Schema.Validate] for a model's arguments, and returns them as the
// tool should get them. Models often put a number or an object in quotes: where
// the schema allows no string, such a value is decoded once and checked again.
func (s *Schema) Admit(ctx context.Context, raw []byte, maxDepth int) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if s.quick.passes(raw) {
		return raw, nil
	}
	value, err := decode(raw)
	if err != nil {
		return nil, err
	}
	if err = s.compiled.Validate(value); err == nil {
		return raw, nil
	}
	if unquoteMistyped(value, problems(err)) {
		if err = s.compiled.Validate(value); err == nil {
			return encode(value)
		}
	}
	return nil, describe(err)
}

// problems returns the leaves of a validation error.
func problems(err error) []*jsonschema.ValidationError {
	failure, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return nil
	}
	if _, ofNames := failure.ErrorKind.(*kind.PropertyNames); ofNames || len(failure.Causes) == 0 {
		return []*jsonschema.ValidationError{failure}
	}
	var leaves []*jsonschema.ValidationError
	for _, cause := range failure.Causes {
		leaves = append(leaves, problems(cause)...)
	}
	return leaves
}

// unquoteMistyped decodes each string that failed for being a string, and for
// no other reason, and reports whether there was one.
func unquoteMistyped(root any, found []*jsonschema.ValidationError) (changed bool) {
	paths, mayBeString := map[string][]string{}, map[string]bool{}
	for _, problem := range found {
		key := strings.Join(problem.InstanceLocation, "\x00")
		paths[key] = problem.InstanceLocation
		mayBeString[key] = mayBeString[key] || !refusesStrings(problem.ErrorKind)
	}
	for key, path := range paths {
		if len(path) == 0 || mayBeString[key] {
			continue
		}
		text, ok := at(root, path).(string)
		if !ok {
			continue
		}
		if value, err := decode([]byte(text)); err == nil {
			replace(at(root, path[:len(path)-1]), path[len(path)-1], value)
			changed = true
		}
	}
	return changed
}

func refusesStrings(problem jsonschema.ErrorKind) bool {
	isString := func(value any) bool { _, ok := value.(string); return ok }
	switch problem := problem.(type) {
	case *kind.Type:
		return true
	case *kind.Enum:
		return !slices.ContainsFunc(problem.Want, isString)
	case *kind.Const:
		return !isString(problem.Want)
	default:
		return false
	}
}

// at returns the value at a path, or nil.
func at(value any, path []string) any {
	for _, step := range path {
		switch parent := value.(type) {
		case node:
			value = parent[step]
		case []any:
			index, err := strconv.Atoi(step)
			if err != nil || index < 0 || index >= len(parent) {
				return nil
			}
			value = parent[index]
		default:
			return nil
		}
	}
	return value
}

// replace sets a member that exists.
func replace(parent any, step string, value any) {
	switch parent := parent.(type) {
	case node:
		parent[step] = value
	case []any:
		index, _ := strconv.Atoi(step)
		parent[index] = value
	}
}

func describe(err error) error {
	found := problems(err)
	if len(found) == 0 {
		return err
	}
	printer := message.NewPrinter(language.English)
	lines := make([]string, 0, maxProblems+1)
	for _, problem := range found[:min(len(found), maxProblems)] {
		text := word(problem.ErrorKind, printer)
		if len(problem.InstanceLocation) > 0 {
			text = strings.Join(problem.InstanceLocation, ".") + ": " + text
		}
		lines = append(lines, shorten(text))
	}
	slices.Sort(lines)
	lines = slices.Compact(lines)
	if len(found) > maxProblems {
		lines = append(lines, fmt.Sprintf("and %d more", len(found)-maxProblems))
	}
	return errors.New(strings.Join(lines, "; "))
}

// word writes bounds in plain digits, where the library has "2.5×10⁰⁹".
func word(problem jsonschema.ErrorKind, printer *message.Printer) string {
	var got, want *big.Rat
	switch bound := problem.(type) {
	case *kind.Minimum:
		got, want = bound.Got, bound.Want
	case *kind.Maximum:
		got, want = bound.Got, bound.Want
	case *kind.ExclusiveMinimum:
		got, want = bound.Got, bound.Want
	case *kind.ExclusiveMaximum:
		got, want = bound.Got, bound.Want
	default:
		return problem.LocalizedString(printer)
	}
	digits := func(number *big.Rat) string {
		decimals, _ := number.FloatPrec()
		return number.FloatString(decimals)
	}
	return fmt.Sprintf("%s: got %s, want %s", problem.KeywordPath()[0], digits(got), digits(want))
}

// shorten cuts the middle out: a message starts with the field, may quote a
// long value, and ends with what was expected.
func shorten(text string) string {
	if len(text) <= maxProblemText {
		return text
	}
	return strings.ToValidUTF8(text[:maxProblemText/2]+" … "+text[len(text)-maxProblemText/2:], "")
}
