package schema

import "slices"

// Abridge returns a valid input schema in at most limit bytes. One that is too long loses
// what it says of the innermost values, level by level, and in the end the arguments' descriptions.
func Abridge(raw []byte, limit int) []byte {
	if len(raw) <= limit {
		return raw
	}
	root, _ := decodeSchema(raw) // It has been compiled.
	for depth := maxAbridged; depth >= 0; depth-- {
		if text, err := encode(abridged(root, depth)); err == nil && len(text) <= limit {
			return text
		}
	}
	return []byte(`{"type":"object"}`)
}

// maxAbridged is the most levels of values that an abridged schema describes.
const maxAbridged = 4

// abridged keeps what a schema says of its own value, and of depth levels below it. Of the values below those, it keeps the types.
func abridged(schema any, depth int) node {
	keywords, _ := schema.(node)
	kept, wanted := node{}, []string{"type"}
	if depth >= 0 {
		wanted = append(wanted, "description", "required", "enum", "format")
		if properties, ok := keywords["properties"].(node); ok {
			inner := node{}
			for name, property := range properties {
				inner[name] = abridged(property, depth-1)
			}
			kept["properties"] = inner
		}
		if items, ok := keywords["items"].(node); ok {
			kept["items"] = abridged(items, depth-1)
		}
	}
	for keyword, value := range keywords {
		if slices.Contains(wanted, keyword) {
			kept[keyword] = value
		}
	}
	return kept
}
