package schema

import (
	"slices"
	"strconv"
)

// Without returns a valid input schema without the properties that gone names, and those of them that it had.
func Without(raw []byte, gone func(name string) bool) (published []byte, dropped []string) {
	root, _ := decodeSchema(raw) // It has been compiled.
	r := remover{root: root, gone: gone, changes: edits{}, seen: map[string]bool{}}
	r.remove(root, nil)
	return r.changes.apply(raw), r.dropped
}

type remover struct {
	root    node
	gone    func(name string) bool
	changes edits
	dropped []string
	seen    map[string]bool
}

// remove edits a schema of the arguments, and the others that it applies to them.
func (r *remover) remove(schema any, path []string) {
	keywords := r.dropMembers(schema, path)
	if keywords == nil {
		return
	}
	path = slices.Clip(path)
	for _, keyword := range unions {
		branches, _ := keywords[keyword].([]any)
		for i, branch := range branches {
			r.remove(branch, append(path, keyword, strconv.Itoa(i)))
		}
	}
	r.remove(keywords["then"], append(path, "then"))
	r.remove(keywords["else"], append(path, "else"))
	if reference, ok := keywords["$ref"].(string); ok {
		r.remove(pointedAt(r.root, reference))
	}
}

// dropMembers takes the names that are gone out of one schema's own keywords, and returns those. It returns nil for a schema that it has seen.
func (r *remover) dropMembers(schema any, path []string) node {
	keywords, _ := schema.(node)
	if keywords == nil || r.seen[editKey(path)] {
		return nil
	}
	r.seen[editKey(path)], path = true, slices.Clip(path)
	properties, _ := keywords["properties"].(node)
	for name := range properties {
		if r.gone(name) {
			r.changes[editKey(path, "properties", name)], r.dropped = edit{}, append(r.dropped, name)
		}
	}
	r.unrequire(keywords["required"], append(path, "required"))
	for _, keyword := range []string{"dependentRequired", "dependencies"} {
		needs, _ := keywords[keyword].(node)
		for name, required := range needs {
			r.unrequire(required, append(path, keyword, name))
		}
	}
	return keywords
}

// unrequire drops a list of names that has become empty, which draft 4 forbids.
func (r *remover) unrequire(list any, path []string) {
	names, _ := list.([]any)
	left := len(names)
	for i, name := range names {
		if text, _ := name.(string); r.gone(text) {
			r.changes[editKey(path, strconv.Itoa(i))], left = edit{}, left-1
		}
	}
	if left == 0 && len(names) > 0 {
		r.changes[editKey(path)] = edit{}
	}
}
