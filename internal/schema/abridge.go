package schema

// Abridge returns a valid input schema in at most limit bytes. One that is too long loses
// what it says of the innermost values, level by level, and in the end the arguments' descriptions.
// The result is for reading: it merges alternatives, so it may allow more or less.
func Abridge(raw []byte, limit int) []byte {
	if len(raw) <= limit {
		return raw
	}
	root, _ := decodeSchema(raw) // It has been compiled.
	for depth := maxAbridged; depth >= 0; depth-- {
		a := abridger{root: root, left: limit / 4}
		if text, err := encode(a.abridged(root, depth)); err == nil && a.left >= 0 && len(text) <= limit {
			return text
		}
	}
	return []byte(`{"type":"object"}`)
}

// An abridged schema describes at most maxAbridged levels of values, each through at most maxHops references and unions.
const (
	maxAbridged = 4
	maxHops     = 4
)

// abridger follows references, so it counts what it has read: a few of them can stand for very much.
type abridger struct {
	root node
	left int
}

// abridged keeps what a schema says of its own value, and of depth levels below it. Of the values below those, it keeps the types.
func (a *abridger) abridged(schema any, depth int) node {
	kept := node{}
	a.merge(kept, schema, depth, 0)
	return kept
}

// merge adds to kept what it lacks of a schema, of the one that it refers to, and of its branches. hops counts those on the way here.
func (a *abridger) merge(kept node, schema any, depth, hops int) {
	keywords, _ := schema.(node)
	if a.left--; keywords == nil || keywords["type"] == "null" || a.left < 0 || hops > maxHops {
		return
	}
	wanted := []string{"type"}
	if depth >= 0 {
		wanted = append(wanted, "description", "required", "enum", "format")
		a.mergeInner(kept, keywords, depth-1)
	}
	for _, keyword := range wanted {
		if kept[keyword] == nil && keywords[keyword] != nil {
			kept[keyword] = keywords[keyword]
		}
	}
	if reference, ok := keywords["$ref"].(string); ok {
		target, _ := pointedAt(a.root, reference)
		a.merge(kept, target, depth, hops+1)
	}
	for _, keyword := range unions {
		branches, _ := keywords[keyword].([]any)
		for _, branch := range branches {
			a.merge(kept, branch, depth, hops+1)
		}
	}
}

func (a *abridger) mergeInner(kept, keywords node, depth int) {
	properties, _ := keywords["properties"].(node)
	for name, property := range properties {
		if kept["properties"] == nil {
			kept["properties"] = node{}
		}
		if a.left >= 0 {
			kept["properties"].(node)[name] = a.abridged(property, depth)
		}
	}
	if items, ok := keywords["items"].(node); ok {
		kept["items"] = a.abridged(items, depth)
	}
}
