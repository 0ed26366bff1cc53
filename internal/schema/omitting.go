package schema

import (
	"bytes"
	"slices"
)

// Omitting returns an output schema for values that have lost, at any depth, the members that gone names.
// Whatever fitted the valid schema raw before that loss fits the result after it.
func Omitting(raw []byte, gone func(name string) bool) []byte {
	root, _ := decodeSchema(raw) // It has been compiled.
	r := remover{root: root, gone: gone, changes: edits{}, seen: map[string]bool{}}
	r.loosen(root, nil)
	return r.changes.applyToOutput(raw, root)
}

// loosen edits a schema, all below it, and those that they refer to.
func (r *remover) loosen(schema any, path []string) {
	walk(schema, path, func(schema any, path []string) {
		keywords := r.dropMembers(schema, path)
		if reference, ok := keywords["$ref"].(string); ok {
			if target, at := pointedAt(r.root, reference); target != nil && !r.seen[editKey(at)] {
				r.loosen(target, at)
			}
		}
		// These keywords can come to refuse a value that has lost a member, or that fits an edited schema which it did not fit before.
		doubtful := []string{"minProperties", "not", "if", "then", "else", "maxContains", "unevaluatedProperties", "unevaluatedItems"}
		if items, _ := keywords["items"].(node); !isScalar(items) || keywords["prefixItems"] != nil {
			doubtful = append(doubtful, "uniqueItems")
		}
		for _, keyword := range []string{"enum", "const"} {
			if text, _ := encode(keywords[keyword]); bytes.IndexByte(text, '{') >= 0 {
				doubtful = append(doubtful, keyword)
			}
		}
		for _, keyword := range doubtful {
			if _, has := keywords[keyword]; has {
				r.changes[editKey(path, keyword)] = edit{}
			}
		}
		if keywords["oneOf"] != nil {
			r.changes.allowOverlap(keywords, path)
		}
	})
}

// isScalar reports whether a schema's type rules out objects and arrays.
func isScalar(keywords node) bool {
	types, isList := keywords["type"].([]any)
	if !isList {
		types = []any{keywords["type"]}
	}
	return !slices.ContainsFunc(types, func(name any) bool { return name == nil || name == "object" || name == "array" })
}
