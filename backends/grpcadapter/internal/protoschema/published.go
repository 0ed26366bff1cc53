package protoschema

import (
	"slices"
	"sync"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/mcpfront/mcpfront/backends/internal/outline"
	"github.com/mcpfront/mcpfront/backends/internal/source"
)

// maxListed is how many members of a oneof a description spells out.
const maxListed = 20

// published returns the outline of a request or a response.
func published(purpose purpose, message protoreflect.MessageDescriptor) *outline.Node {
	root := (&builder{purpose: purpose, objects: map[protoreflect.FullName]*outline.Object{}}).root(message)
	if wrapped(message) {
		value := outline.Field{Name: "value", Node: root.Properties[0].schema.outline(), Required: true}
		wrapper := objectOf(value)
		wrapper.Object.Closed = purpose == input
		return wrapper
	}
	root.Properties = nil // An outline's root has them anyway.
	return root.outline()
}

func objectOf(fields ...outline.Field) *outline.Node {
	return &outline.Node{Types: types{"object"}, Object: &outline.Object{Fields: func() []outline.Field { return fields }}}
}

// outline converts a node of a published schema.
func (n *node) outline() *outline.Node {
	if n == nil {
		return nil
	}
	converted := &outline.Node{Types: n.Type, Description: n.comment, Note: n.Description, Items: n.Items.outline(), Object: n.object}
	for _, name := range n.Enum {
		converted.Enum = append(converted.Enum, `"`+name+`"`) // It is an identifier.
	}
	rest := node{Format: n.Format, Pattern: n.Pattern, Minimum: n.Minimum, Properties: n.Properties, Additional: n.Additional}
	if n.Additional != nil && n.Additional.schema != nil {
		converted.Values, rest.Additional = n.Additional.schema.outline(), nil
	}
	keywords, _ := rest.encode() // It holds only texts and numbers.
	converted.Keywords = string(keywords[1 : len(keywords)-1])
	return converted
}

// outlined returns the node of a message in a published schema. Its fields are made only if there is room for them.
func (b *builder) outlined(message protoreflect.MessageDescriptor) *node {
	object := b.objects[message.FullName()]
	if object == nil {
		object = &outline.Object{Note: b.choices(message), Fields: sync.OnceValue(func() (fields []outline.Field) {
			for _, field := range b.fields(message) {
				value := b.field(field)
				value.comment = outline.Lines(Comment(field), value.comment)
				fields = append(fields, outline.Field{
					Name: b.name(field), Node: value.outline(), Required: b.purpose == input && required(field), Minor: deprecated(field),
				})
			}
			return fields
		})}
		// A field that is published under another name than a response gives it may be sent back under that.
		renamed := slices.ContainsFunc(b.fields(message), func(field protoreflect.FieldDescriptor) bool { return b.name(field) != field.JSONName() })
		object.Closed = b.purpose == input && message.ExtensionRanges().Len() == 0 && !renamed
		b.objects[message.FullName()] = object
	}
	return &node{Type: types{"object"}, comment: Comment(message), object: object}
}

// choices says in words what each oneof means, since providers refuse its schema.
func (b *builder) choices(message protoreflect.MessageDescriptor) string {
	var lines []string
	for i := range message.Oneofs().Len() {
		var names []string
		members := message.Oneofs().Get(i).Fields()
		for j := range members.Len() {
			names = append(names, b.name(members.Get(j)))
		}
		if len(names) > 1 {
			lines = append(lines, "At most one of these may be set: "+source.Abridge(names, maxListed)+".")
		}
	}
	return outline.Lines(lines...)
}
