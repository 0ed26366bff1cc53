package apischema

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/mcpfront/mcpfront/backends/internal/outline"
	"github.com/mcpfront/mcpfront/internal/schema"
)

// purpose is what an outline is for.
type purpose int

const (
	input purpose = iota
	// output requires nothing, limits nothing and allows null everywhere. Clients
	// refuse a result that breaks its schema, and APIs often stray from their documents.
	output
)

const (
	// maxLists is the most arrays and maps that are spelled out right inside each other.
	maxLists = 3
	// maxDescription is the longest description of a field, even where there is room for more.
	maxDescription = 1000
	// maxNote bounds a list of names or values in a description.
	maxNote = 300
)

// InputOutline returns what is published for the object s as a tool's arguments, in about size bytes.
func (s *Schema) InputOutline(size int) []byte {
	return outline.Fit(&outline.Node{Types: []string{"object"}, Note: s.shape().note, Object: input.object(s)}, size)
}

// OutputOutline is [Schema.InputOutline] for a response. Many operations have the same one, so it is kept.
func (r *Reader) OutputOutline(s *Schema, size int) []byte {
	key := sizedObject{output.object(s), size}
	if r.outputs[key] == nil {
		put(&r.outputs, key, outline.Fit(&outline.Node{Types: []string{"object"}, Object: key.object}, size))
	}
	return r.outputs[key]
}

type sizedObject struct {
	object *outline.Object
	size   int
}

// node returns the outline of s, which lies right inside so many arrays and maps.
func (p purpose) node(s *Schema, lists int) *outline.Node {
	shape := s.shape()
	node := &outline.Node{Types: shape.kinds(), Description: outline.Cut(outline.Plain(shape.description), maxDescription), Note: shape.note}
	switch {
	case shape.onlyNull() && p == input:
		node.Types = []string{"null"}
	case len(node.Types) == 0 || lists > maxLists:
		// A provider wants a type for each node and items for each array, so an array in an array has to be left out.
		node.Types = []string{"object", "array", "string", "number", "boolean"}
		node.Items = &outline.Node{Types: []string{"object", "string", "number", "boolean", "null"}}
	default:
		p.descend(node, s, lists)
	}
	if p == output {
		node.Types = union(node.Types, []string{"null"})
	} else {
		constrain(node, shape)
	}
	return node
}

func (p purpose) descend(node *outline.Node, s *Schema, lists int) {
	shape := s.shape()
	if slices.Contains(node.Types, "array") {
		node.Items = p.node(cmp.Or(shape.items, &Schema{}), lists+1)
	}
	if !slices.Contains(node.Types, "object") {
		return
	}
	if len(shape.properties) > 0 || p == input && (shape.closed || len(shape.everRequired()) > 0) {
		node.Object = p.object(s)
	} else if others := s.Others(); others != nil && len(others.shape().kinds()) > 0 {
		node.Values = p.node(others, lists+1)
	}
}

// object returns the fields of s. All the schemas that only refer to one get the same object.
func (p purpose) object(s *Schema) *outline.Object {
	for s.shape().same != nil {
		s = s.shape().same
	}
	shape := s.shape()
	if shape.objects[p] == nil {
		names, unportable := p.names(shape)
		object := &outline.Object{Fields: sync.OnceValue(func() []outline.Field { return p.fields(s, names) })}
		if len(unportable) > 0 {
			object.Note = outline.Cut("It also has the fields "+strings.Join(unportable, ", ")+".", maxNote)
		}
		if p == input {
			object.Note, object.Closed = outline.Lines(object.Note, shape.objectForms()), shape.closed && len(unportable) == 0
		}
		shape.objects[p] = object
	}
	return shape.objects[p]
}

// names returns the names of the fields that are shown, the required ones first. Providers refuse those in unportable.
func (p purpose) names(s *shape) (names, unportable []string) {
	var required []string
	all := slices.Sorted(maps.Keys(s.properties))
	if p == input {
		required, all = s.required, union(union(s.required, all), s.everRequired())
	}
	for _, name := range all {
		switch property := cmp.Or(s.properties[name], &Schema{}).shape(); {
		case property.never, p == output && property.writeOnly, p == input && property.readOnly:
		case schema.PortableName(name):
			names = append(names, name)
		case slices.Contains(required, name):
			unportable = append(unportable, name+" (required)")
		default:
			unportable = append(unportable, name)
		}
	}
	return names, unportable
}

// everRequired returns the names that the shape, or one of its alternatives, requires.
func (a *shape) everRequired() []string {
	names := a.required
	for _, form := range a.forms {
		names = union(names, form.required)
	}
	return names
}

// saysReadOnly reports whether a description says in words what readOnly would.
func saysReadOnly(description string) bool {
	return strings.Contains(description, "Read-only.") || strings.Contains(description, "Output only.") || strings.Contains(description, "Populated by the system.")
}

func (p purpose) fields(s *Schema, names []string) []outline.Field {
	shape := s.shape()
	fields := make([]outline.Field, len(names))
	for i, name := range names {
		// A name can be required and have no property.
		property := cmp.Or(shape.properties[name], s.Others(), &Schema{})
		fields[i] = outline.Field{Name: name, Node: p.node(property, 0), Required: p == input && slices.Contains(shape.required, name)}
		// In Kubernetes and the APIs that follow it, a caller writes "spec" and the server writes "status".
		serverSide := name == "status" && shape.properties["spec"] != nil || saysReadOnly(property.shape().description)
		fields[i].Minor = property.shape().deprecated || p == input && serverSide
	}
	return fields
}
