package schema

import "slices"

// Texts are what a schema says in words.
type Texts struct {
	// Names are those of properties, Values the strings of "enum" and "const", and Descriptions include titles.
	Names, Values, Descriptions []string
}

// Vocabulary returns the texts of a valid input schema: those of the arguments themselves, and those of what lies inside them.
func Vocabulary(raw []byte) (own, nested Texts) {
	root, _ := decodeSchema(raw) // It has been compiled.
	walk(root, nil, func(schema any, path []string) {
		keywords, _ := schema.(node)
		texts, first := &own, slices.Index(path, "properties")
		if first >= 0 && slices.Contains(path[min(first+2, len(path)):], "properties") {
			texts = &nested
		}
		if last := len(path) - 1; last > 0 && path[last-1] == "properties" {
			texts.Names = append(texts.Names, path[last])
		}
		values, _ := keywords["enum"].([]any)
		texts.Values = appendTexts(appendTexts(texts.Values, values...), keywords["const"])
		texts.Descriptions = appendTexts(texts.Descriptions, keywords["title"], keywords["description"])
	})
	return own, nested
}

func appendTexts(texts []string, values ...any) []string {
	for _, value := range values {
		if text, ok := value.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}
