package schema

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpfront/mcpfront/internal/schema/ecma"
)

// PublishInput returns a valid schema as clients get it. A property whose schema
// is a boolean gets the object that means the same, because the TypeScript 1.x
// client throws away the whole list of tools for it. Nothing else changes.
func PublishInput(raw []byte) []byte {
	root, _ := decodeSchema(raw) // It has been compiled.
	return spellOutBooleans(root).apply(raw)
}

// PublishOutput is [PublishInput] for an output schema, which that client also
// compiles. It drops the patterns that JavaScript refuses, and returns them. The
// result allows every value that raw does.
func PublishOutput(raw []byte) (published []byte, dropped []string) {
	root, _ := decodeSchema(raw) // It has been compiled.
	changes := spellOutBooleans(root)
	walk(root, nil, func(schema any, _ []string) { dropped = append(dropped, refusedPatterns(schema)...) })
	if dropped == nil {
		return changes.apply(raw), nil
	}
	walk(root, nil, changes.dropPatterns)
	slices.Sort(dropped)
	return changes.applyToOutput(raw, root), slices.Compact(dropped)
}

// applyToOutput is [edits.apply] for an output schema, which allows any value if a reference led into a part that has gone.
func (e edits) applyToOutput(raw []byte, root node) []byte {
	published := e.apply(raw)
	if len(e) == 0 {
		return published
	} else if _, err := Compile(published); err == nil {
		return published
	} else if root["type"] == "object" {
		return []byte(`{"type":"object"}`)
	}
	return []byte(`{}`)
}

// edits are changes to members of a schema's text, by [editKey].
type edits map[string]edit

// edit gives a member a new name or a new value, as JSON. The zero edit drops the member.
type edit struct{ name, value string }

func editKey(path []string, more ...string) string {
	return strings.Join(slices.Concat(path, more), "\x00")
}

func spellOutBooleans(root node) edits {
	changes := edits{}
	walk(root, nil, func(schema any, path []string) {
		keywords, _ := schema.(node)
		properties, _ := keywords["properties"].(node)
		for name, property := range properties {
			switch property {
			case true:
				changes[editKey(path, "properties", name)] = edit{value: `{}`}
			case false:
				changes[editKey(path, "properties", name)] = edit{value: `{"not":{}}`}
			}
		}
	})
	return changes
}

// refusedPatterns returns those of a schema's own patterns that JavaScript refuses.
func refusedPatterns(schema any) []string {
	keywords, _ := schema.(node)
	byPattern, _ := keywords["patternProperties"].(node)
	patterns := slices.Collect(maps.Keys(byPattern))
	if pattern, ok := keywords["pattern"].(string); ok {
		patterns = append(patterns, pattern)
	}
	return slices.DeleteFunc(patterns, ecma.Strict)
}

// dropPatterns drops a schema's refused patterns, and the keywords that would refuse more without them.
func (e edits) dropPatterns(schema any, path []string) {
	keywords, _ := schema.(node)
	drop := func(applies bool, names ...string) {
		for _, name := range names {
			if applies {
				e[editKey(path, name)] = edit{}
			}
		}
	}
	for _, pattern := range refusedPatterns(schema) {
		drop(keywords["pattern"] == pattern, "pattern")
		if byPattern, _ := keywords["patternProperties"].(node); byPattern[pattern] != nil {
			e[editKey(path, "patternProperties", pattern)] = edit{}
			drop(true, "additionalProperties")
		}
	}
	drop(mayLoosen(keywords["not"]), "not")
	drop(mayLoosen(keywords["if"]), "if", "then", "else")
	drop(mayLoosen(keywords["contains"]), "maxContains")
	drop(mayLoosen(schema), "unevaluatedProperties", "unevaluatedItems")
	if branches, _ := keywords["oneOf"].([]any); slices.ContainsFunc(branches, mayLoosen) {
		e.allowOverlap(keywords, path)
	}
}

// allowOverlap lets a value fit several branches of a schema's oneOf.
func (e edits) allowOverlap(keywords node, path []string) {
	if e[editKey(path, "oneOf")] = (edit{name: `"anyOf"`}); keywords["anyOf"] != nil {
		e[editKey(path, "oneOf")] = edit{}
	}
}

// mayLoosen reports whether a schema holds a refused pattern, or a reference that may lead to one.
func mayLoosen(schema any) (found bool) {
	walk(schema, nil, func(inner any, _ []string) {
		keywords, _ := inner.(node)
		refers := keywords["$ref"] != nil || keywords["$dynamicRef"] != nil || keywords["$recursiveRef"] != nil
		found = found || refers || len(refusedPatterns(inner)) > 0
	})
	return found
}

// apply returns the edited text, in which all else keeps its order and spelling.
func (e edits) apply(raw []byte) []byte {
	if len(e) == 0 {
		return raw
	}
	r := newRun(context.Background(), len(raw), 0)
	defer r.release()
	root, _ := r.load(raw, MaxDepth) // It has been decoded.
	return e.write(nil, r, root, nil)
}

func (e edits) write(out []byte, r *run, v value, path []string) []byte {
	if r.typeOf(v)&containers == 0 {
		return append(out, r.bytes(v)...)
	}
	out = append(out, r.data[v.at])
	empty := len(out)
	for c := r.enter(v); r.next(&c); {
		key := strconv.Itoa(c.index)
		if c.inObject {
			key = string(r.text(c.name))
		}
		change, edited := e[editKey(path, key)]
		if edited && change == (edit{}) {
			continue
		}
		if len(out) > empty {
			out = append(out, ',')
		}
		if c.inObject {
			out = append(append(out, cmp.Or(change.name, string(r.bytes(c.name)))...), ':')
		}
		if out = append(out, change.value...); change.value == "" {
			out = e.write(out, r, c.value, append(path, key))
		}
	}
	return append(out, r.data[v.end-1])
}
