package schema

import (
	"regexp"
	"strings"
)

var portableName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// PortableName reports whether model providers take name for a tool or a property.
func PortableName(name string) bool { return portableName.MatchString(name) }

// Warnings lists what some model providers refuse in a valid input schema:
// each kind of thing once, with the first place where it stands.
func Warnings(raw []byte) []string {
	root, err := decodeSchema(raw)
	if err != nil {
		return []string{err.Error()}
	}
	var warnings []string
	seen := map[string]bool{}
	walk(root, nil, func(schema any, path []string) {
		for _, what := range unportable(schema, path) {
			if !seen[what] {
				seen[what] = true
				warnings = append(warnings, "some model providers refuse "+what+" (at /"+strings.Join(path, "/")+")")
			}
		}
	})
	return warnings
}

func unportable(schema any, path []string) (found []string) {
	note := func(applies bool, what string) {
		if applies {
			found = append(found, what)
		}
	}
	depth := len(path)
	isProperty := depth >= 2 && path[depth-2] == "properties"
	isItem := depth >= 1 && path[depth-1] == "items"
	note(isProperty && !PortableName(path[depth-1]), "a property name beyond 64 characters of A-Z, a-z, 0-9, _ and -")
	object, ok := schema.(node)
	if !ok {
		note(isProperty || isItem, "a boolean schema")
		return found
	}
	composed := object["oneOf"] != nil || object["anyOf"] != nil || object["allOf"] != nil
	note(depth == 0 && object["properties"] == nil, `a root without "properties"`)
	note(depth == 0 && composed, "oneOf, anyOf or allOf at the root")
	note(object["$ref"] != nil, "$ref")
	note((isProperty || isItem) && object["$ref"] == nil && object["type"] == nil, `a schema without "type"`)
	note(object["type"] == "array" && object["items"] == nil, `an array without "items"`)
	return found
}
