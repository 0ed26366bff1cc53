package yamlfile

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

type decoder struct {
	env     Lookup
	lines   Lines
	aliases map[*ast.AliasNode]ast.Node
}

// linkAliases finds what each alias stands for. An anchor counts only after its
// own end, so no alias can contain itself.
func (d *decoder) linkAliases(node ast.Node, anchors map[string]ast.Node) {
	switch node := node.(type) {
	case *ast.AnchorNode:
		d.linkAliases(node.Value, anchors)
		anchors[node.Name.GetToken().Value] = node.Value
	case *ast.AliasNode:
		d.aliases[node] = anchors[node.Value.GetToken().Value]
	case *ast.MappingNode:
		for _, pair := range node.Values {
			d.linkAliases(pair.Value, anchors)
		}
	case *ast.SequenceNode:
		for _, item := range node.Values {
			d.linkAliases(item, anchors)
		}
	}
}

func (d *decoder) resolve(node ast.Node, path string) (ast.Node, error) {
	switch node := node.(type) {
	case *ast.AnchorNode:
		return d.resolve(node.Value, path)
	case *ast.AliasNode:
		if d.aliases[node] == nil {
			return nil, errorAt(node, path, `no anchor above has this name; put text that starts with "*" in quotes`)
		}
		return d.resolve(d.aliases[node], path)
	case *ast.TagNode:
		if node.Start.Value != "!!str" {
			return nil, errorAt(node, path, `put text that starts with "!" in quotes`)
		}
		return d.resolve(node.Value, path)
	case *ast.LiteralNode:
		return node.Value, nil
	}
	return node, nil
}

func (d *decoder) value(node ast.Node, into reflect.Value, path string) error {
	node, err := d.resolve(node, path)
	if err != nil || node.Type() == ast.NullType {
		return err
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch node := node.(type) {
	case *ast.MappingNode:
		if into.Kind() == reflect.Struct || into.Kind() == reflect.Map {
			return d.mapping(node, into, path)
		}
	case *ast.SequenceNode:
		if into.Kind() == reflect.Slice {
			return d.sequence(node, into, path)
		}
	default:
		if isScalar(into.Type()) {
			return d.scalar(node, into, path)
		}
	}
	return errorAt(node, path, "expected "+describe(into.Type()))
}

func (d *decoder) scalar(node ast.Node, into reflect.Value, path string) error {
	// The token keeps what was written: version 1.10 does not become 1.1.
	text, err := expand(node.GetToken().Value, d.env)
	if err == nil {
		err = setScalar(into, text)
	}
	if err != nil {
		return errorAt(node, path, err.Error())
	}
	return nil
}

func (d *decoder) sequence(node *ast.SequenceNode, into reflect.Value, path string) error {
	into.Set(reflect.MakeSlice(into.Type(), len(node.Values), len(node.Values)))
	for i, item := range node.Values {
		itemPath := fmt.Sprintf("%s[%d]", path, i)
		d.lines[itemPath] = item.GetToken().Position.Line
		if item.Type() == ast.NullType {
			return errorAt(item, itemPath, "this item is empty")
		}
		if err := d.value(item, into.Index(i), itemPath); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) mapping(node *ast.MappingNode, into reflect.Value, path string) error {
	pairs, err := d.pairs(node, path)
	if err != nil {
		return err
	}
	if into.Kind() == reflect.Map {
		into.Set(reflect.MakeMap(into.Type()))
	}
	for _, pair := range pairs {
		key := pair.Key.GetToken().Value
		keyPath := key
		if path != "" {
			keyPath = path + "." + key
		}
		d.lines[keyPath] = pair.Key.GetToken().Position.Line
		var target reflect.Value
		if into.Kind() == reflect.Map {
			target = reflect.New(into.Type().Elem()).Elem()
		} else if field, ok := Fields(into.Type())[key]; ok {
			target = into.FieldByIndex(field.Index)
		} else {
			return errorAt(pair.Key, path, unknownKey(key, pair.Value.Type() != ast.NullType, into.Type()))
		}
		// Such a key switches something on, as "tls" does: its author would not expect it off.
		if target.Kind() == reflect.Pointer && pair.Value.GetToken().Type == token.ImplicitNullType {
			return errorAt(pair.Key, keyPath, "nothing is indented under this key: add its keys, write {} for none, or remove it")
		}
		if err := d.value(pair.Value, target, keyPath); err != nil {
			return err
		}
		if into.Kind() == reflect.Map {
			into.SetMapIndex(reflect.ValueOf(key), target)
		}
	}
	return nil
}

// pairs returns a mapping's own pairs, then those that "<<" adds to them.
func (d *decoder) pairs(node *ast.MappingNode, path string) ([]*ast.MappingValueNode, error) {
	var pairs []*ast.MappingValueNode
	var sources []ast.Node
	for _, pair := range node.Values {
		if !pair.Key.IsMergeKey() {
			pairs = append(pairs, pair)
		} else if list, ok := pair.Value.(*ast.SequenceNode); ok {
			sources = append(sources, list.Values...)
		} else {
			sources = append(sources, pair.Value)
		}
	}
	for _, source := range sources {
		resolved, err := d.resolve(source, path)
		if err != nil {
			return nil, err
		}
		mapping, ok := resolved.(*ast.MappingNode)
		if !ok {
			return nil, errorAt(source, path, `"<<" takes keys with values`)
		}
		merged, err := d.pairs(mapping, path)
		if err != nil {
			return nil, err
		}
		for _, pair := range merged {
			same := func(p *ast.MappingValueNode) bool { return p.Key.GetToken().Value == pair.Key.GetToken().Value }
			if !slices.ContainsFunc(pairs, same) {
				pairs = append(pairs, pair)
			}
		}
	}
	return pairs, nil
}
