package schema

import (
	"maps"
	"slices"
	"strconv"
)

// The keywords whose values hold schemas: by name, and singly or in a list.
var (
	namedSchemas = []string{"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
	plainSchemas = []string{
		"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains",
		"additionalProperties", "unevaluatedProperties", "propertyNames",
		"allOf", "anyOf", "oneOf", "not", "if", "then", "else",
	}
)

// walk visits a schema and all below it, in a fixed order. A schema is a node or a boolean.
func walk(schema any, path []string, visit func(schema any, path []string)) {
	visit(schema, path)
	parent, ok := schema.(node)
	if !ok {
		return
	}
	path = slices.Clip(path)
	for _, keyword := range namedSchemas {
		children, _ := parent[keyword].(node)
		for _, name := range slices.Sorted(maps.Keys(children)) {
			walk(children[name], append(path, keyword, name), visit)
		}
	}
	for _, keyword := range plainSchemas {
		switch child := parent[keyword].(type) {
		case node, bool:
			walk(child, append(path, keyword), visit)
		case []any:
			for i, item := range child {
				walk(item, append(path, keyword, strconv.Itoa(i)), visit)
			}
		}
	}
}
