package yamlfile

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Fields returns a struct's fields by key. A field of the struct itself hides
// one with the same key in a struct that it inlines.
func Fields(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for field := range t.Fields() {
		key, option, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if option == "inline" {
			for key, inner := range Fields(field.Type) {
				if _, hidden := fields[key]; !hidden {
					inner.Index = slices.Concat(field.Index, inner.Index)
					fields[key] = inner
				}
			}
		} else if key != "" && key != "-" {
			fields[key] = field
		}
	}
	return fields
}

// Keys returns the sorted top-level keys of a struct.
func Keys[T any]() []string { return slices.Sorted(maps.Keys(Fields(reflect.TypeFor[T]()))) }

var plainKey = regexp.MustCompile(`^[\w .-]{1,40}$`)

// unknownKey names the valid key nearest to key. It repeats key only if that
// cannot be a misplaced secret, as in {token:abc} or {abc}.
func unknownKey(key string, hasValue bool, t reflect.Type) string {
	folded := strings.ToLower(key)
	folded, _, _ = strings.Cut(folded, ":")
	distance := func(valid string) int {
		edits := levenshtein.ComputeDistance(folded, valid)
		if len(folded) > 3 && strings.Contains(valid, folded) {
			return min(edits, 2)
		}
		return edits
	}
	nearest := slices.MinFunc(slices.Sorted(maps.Keys(Fields(t))), func(a, b string) int { return distance(a) - distance(b) })
	if plainKey.MatchString(key) && (hasValue || distance(nearest) <= 2) {
		return fmt.Sprintf("unknown key %q; the nearest valid key is %q", key, nearest)
	}
	return fmt.Sprintf("unknown key, or no space after a colon; the nearest valid key is %q", nearest)
}
