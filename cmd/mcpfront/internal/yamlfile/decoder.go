package yamlfile

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

type decoder struct {
	env   Lookup
	lines Lines
}

// checkAliases refuses an alias inside its own anchor, so that following aliases ends.
func checkAliases(node *yaml.Node, outer []*yaml.Node) error {
	if node.Kind == yaml.AliasNode && slices.Contains(outer, node.Alias) {
		return errorAt(node, "", "an alias cannot be inside its own anchor")
	}
	for _, inner := range node.Content {
		if err := checkAliases(inner, append(outer, node)); err != nil {
			return err
		}
	}
	return nil
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return resolve(node).ShortTag() == "!!null" }

func (d *decoder) value(node *yaml.Node, into reflect.Value, path string) error {
	if node = resolve(node); isNull(node) {
		return nil
	}
	if !strings.HasPrefix(node.ShortTag(), "!!") {
		return errorAt(node, path, `put text that starts with "!" in quotes`)
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch {
	case node.Kind == yaml.MappingNode && (into.Kind() == reflect.Struct || into.Kind() == reflect.Map):
		return d.mapping(node, into, path)
	case node.Kind == yaml.SequenceNode && into.Kind() == reflect.Slice:
		return d.sequence(node, into, path)
	case node.Kind == yaml.ScalarNode && isScalar(into.Type()):
		return d.scalar(node, into, path)
	}
	return errorAt(node, path, "expected "+describe(into.Type()))
}

func (d *decoder) scalar(node *yaml.Node, into reflect.Value, path string) error {
	// The node keeps what was written: version 1.10 does not become 1.1.
	text, err := expand(node.Value, d.env)
	if err == nil {
		err = setScalar(into, text)
	}
	if err != nil {
		return errorAt(node, path, err.Error())
	}
	return nil
}

func (d *decoder) sequence(node *yaml.Node, into reflect.Value, path string) error {
	into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
	for i, item := range node.Content {
		itemPath := fmt.Sprintf("%s[%d]", path, i)
		d.lines[itemPath] = item.Line
		if isNull(item) {
			return errorAt(item, itemPath, "this item is empty")
		}
		if err := d.value(item, into.Index(i), itemPath); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) mapping(node *yaml.Node, into reflect.Value, path string) error {
	pairs, err := pairsOf(node, path)
	if err != nil {
		return err
	}
	if into.Kind() == reflect.Map {
		into.Set(reflect.MakeMap(into.Type()))
	}
	for _, pair := range pairs {
		key := pair.key.Value
		keyPath := strings.TrimPrefix(path+"."+key, ".")
		d.lines[keyPath] = pair.key.Line
		var target reflect.Value
		if into.Kind() == reflect.Map {
			target = reflect.New(into.Type().Elem()).Elem()
		} else if field, ok := Fields(into.Type())[key]; ok {
			target = into.FieldByIndex(field.Index)
		} else {
			return errorAt(pair.key, path, unknownKey(key, !isNull(pair.value), into.Type()))
		}
		// Such a key switches something on, as "tls" does: its author would not expect it off.
		if target.Kind() == reflect.Pointer && isNull(pair.value) && pair.value.Value == "" {
			return errorAt(pair.key, keyPath, "nothing is indented under this key: add its keys, write {} for none, or remove it")
		}
		if into.Kind() == reflect.Map && isNull(pair.value) && strings.Contains(key, ":") {
			return errorAt(pair.key, path, "a colon needs a space after it")
		}
		if err := d.value(pair.value, target, keyPath); err != nil {
			return err
		}
		if into.Kind() == reflect.Map {
			into.SetMapIndex(reflect.ValueOf(key), target)
		}
	}
	return nil
}

type pair struct{ key, value *yaml.Node }

// pairsOf returns a mapping's own pairs, then those that "<<" adds to them.
func pairsOf(node *yaml.Node, path string) (pairs []pair, err error) {
	var sources []*yaml.Node
	lines := map[string]int{}
	for next := range slices.Chunk(node.Content, 2) {
		key, value := resolve(next[0]), next[1]
		switch first, repeated := lines[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			return nil, errorAt(key, path, `a key must be text; put a value that starts with "{" or "[" in quotes`)
		case repeated:
			return nil, errorAt(key, path, fmt.Sprintf("this key is already set on line %d", first))
		case key.ShortTag() != "!!merge":
			pairs, lines[key.Value] = append(pairs, pair{key, value}), key.Line
		case value.Kind == yaml.SequenceNode:
			sources = append(sources, value.Content...)
		default:
			sources = append(sources, value)
		}
	}
	for _, source := range sources {
		if resolve(source).Kind != yaml.MappingNode {
			return nil, errorAt(source, path, `"<<" takes keys with values`)
		}
		merged, err := pairsOf(resolve(source), path)
		if err != nil {
			return nil, err
		}
		for _, next := range merged {
			if _, set := lines[next.key.Value]; !set {
				pairs, lines[next.key.Value] = append(pairs, next), next.key.Line
			}
		}
	}
	return pairs, nil
}
