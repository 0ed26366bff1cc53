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

// unknownKey suggests a valid key, if one is near. It repeats key only if that
// cannot be a misplaced secret, as in {token:abc} or {abc}.
func unknownKey(key string, hasValue bool, t reflect.Type) string {
	folded, _, _ := strings.Cut(strings.ToLower(key), ":")
	distance := func(valid string) int {
		edits := levenshtein.ComputeDistance(folded, valid)
		if isPartOf(folded, valid) {
			return min(edits, 2)
		}
		return edits
	}
	near := slices.DeleteFunc(slices.Sorted(maps.Keys(Fields(t))), func(valid string) bool { return !isNear(folded, valid) })
	suggestion, isTypo := "", false
	if len(near) > 0 {
		nearest := slices.MinFunc(near, func(a, b string) int { return distance(a) - distance(b) })
		suggestion, isTypo = fmt.Sprintf("; the nearest valid key is %q", nearest), distance(nearest) <= 2
	}
	if plainKey.MatchString(key) && (hasValue || isTypo) {
		return fmt.Sprintf("unknown key %q%s", key, suggestion)
	}
	return "unknown key, or no space after a colon" + suggestion
}

// isNear reports whether someone who wrote key may have meant valid: at most one letter
// in three is wrong, the letters are in another order, or one of the two is part of the other.
func isNear(key, valid string) bool {
	letters := func(word string) []byte { return slices.Sorted(slices.Values([]byte(word))) }
	return levenshtein.ComputeDistance(key, valid) <= max(len(key)/3, 1) ||
		slices.Equal(letters(key), letters(valid)) || isPartOf(key, valid) || isPartOf(valid, key)
}

// isPartOf ignores a part of up to three letters, which many words hold by chance.
func isPartOf(part, whole string) bool { return len(part) > 3 && strings.Contains(whole, part) }
