// Package protoschema maps protobuf messages to a tool's JSON: the schemas, and
// the encoding that agrees with them.
package protoschema

import (
	"fmt"
	"slices"

	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/mcpfront/mcpfront/backends/internal/source"
	"github.com/mcpfront/mcpfront/internal/schema"
)

// A published schema is written out in full, as deep as these bounds allow.
const (
	maxDepth = 8
	maxNodes = 250
)

// maxListed is how many fields a description spells out.
const maxListed = 20

// purpose is what a schema is for.
type purpose int

const (
	// input shows a model one way to write each value, in terms that all providers take.
	input purpose = iota
	// enforced takes every spelling of an argument, and nothing else.
	enforced
	// output takes all that [Encode] can write.
	output
)

// Input returns the schema to publish for a request, and the one to enforce.
func Input(message protoreflect.MessageDescriptor) (published, full []byte, err error) {
	root, err := complete(message)
	if err != nil {
		return nil, nil, err
	}
	if full, err = root.encode(); err != nil {
		return nil, nil, err
	}
	published, err = inline(input, message).encode()
	return published, full, err
}

// Output returns the schema of what [Encode] writes.
func Output(message protoreflect.MessageDescriptor) ([]byte, error) {
	if _, err := complete(message); err != nil {
		return nil, err
	}
	return inline(output, message).encode()
}

// StreamOutput returns the schema of a [Stream].
func StreamOutput(message protoreflect.MessageDescriptor) ([]byte, error) {
	if _, err := complete(message); err != nil {
		return nil, err
	}
	return (&node{
		Type: types{"object"},
		Properties: properties{
			{"messages", &node{Type: types{"array"}, Items: inline(output, message)}},
			{"truncated", &node{Type: types{"string"}, Description: "Present if the stream was left before its end, and says why."}},
		},
		Required: []string{"messages"},
	}).encode()
}

// complete returns the enforced schema. As it reaches every type, it also finds any that is missing.
func complete(message protoreflect.MessageDescriptor) (*node, error) {
	b := &builder{purpose: enforced, defs: map[string]*node{}}
	root := b.root(message)
	root.Defs = b.defs
	return root, b.err
}

// inline returns the deepest schema that stays within maxNodes. The message's
// own fields are always there.
func inline(purpose purpose, message protoreflect.MessageDescriptor) *node {
	for depth := maxDepth; ; depth-- {
		b := &builder{purpose: purpose, depth: depth}
		if root := b.root(message); b.nodes <= maxNodes || depth == 1 {
			return root
		}
	}
}

type builder struct {
	purpose purpose
	// err is the first type found that has no definition.
	err error
	// defs holds each message of an enforced schema once.
	defs map[string]*node
	// path holds the messages around the current one in a published schema, up to depth.
	path  []protoreflect.FullName
	depth int
	nodes int
}

// root is always an object with properties, as MCP and model providers ask.
func (b *builder) root(message protoreflect.MessageDescriptor) *node {
	root := b.wellKnown(message)
	switch {
	case root == nil:
		return b.object(message)
	case wrapped(message):
		root = &node{Type: types{"object"}, Properties: properties{{"value", root}}, Required: []string{"value"}}
		if b.purpose == enforced {
			root.Additional = &additional{}
		}
	case root.Properties == nil:
		root.Properties = properties{}
	}
	return root
}

func (b *builder) message(message protoreflect.MessageDescriptor) *node {
	if known := b.wellKnown(message); known != nil {
		return known
	}
	name := message.FullName()
	switch {
	case b.purpose == enforced:
		if _, seen := b.defs[string(name)]; !seen {
			b.defs[string(name)] = nil
			b.defs[string(name)] = b.object(message)
		}
		return &node{Ref: "#/$defs/" + string(name)}
	case slices.Contains(b.path, name):
		return b.open(message, "Another %s, like the one that contains it, with the fields: %s.")
	case len(b.path) >= b.depth || b.nodes > maxNodes:
		return b.open(message, "A %s, with the fields: %s.")
	default:
		return b.object(message)
	}
}

// open stands for a message that is not written out.
func (b *builder) open(message protoreflect.MessageDescriptor, format string) *node {
	var names []string
	for _, field := range b.fields(message) {
		names = append(names, b.name(field))
	}
	return &node{Type: types{"object"}, Description: fmt.Sprintf(format, message.Name(), source.Abridge(names, maxListed))}
}

func (b *builder) object(message protoreflect.MessageDescriptor) *node {
	b.need(message)
	b.path = append(b.path, message.FullName())
	defer func() { b.path = b.path[:len(b.path)-1] }()

	object := &node{Type: types{"object"}, Properties: properties{}}
	for _, field := range b.fields(message) {
		if b.purpose == enforced {
			b.enforce(object, field)
			continue
		}
		object.Properties = append(object.Properties, property{b.name(field), b.field(field).explain(Comment(field), b.choice(field))})
		if b.purpose == input && required(field) {
			object.Required = append(object.Required, b.name(field))
		}
	}
	if b.purpose != enforced {
		return object.explain(Comment(message))
	}
	object.Additional = &additional{}
	if message.ExtensionRanges().Len() > 0 {
		object.PatternProperties = map[string]*node{`^\[.+\]$`: {}}
	}
	return object
}

// enforce adds a field under both of its names. Null counts as leaving it out.
// That a oneof has one member at most is left to [Decode].
func (b *builder) enforce(object *node, field protoreflect.FieldDescriptor) {
	value := b.field(field)
	if !required(field) {
		value = &node{If: &node{Type: types{"null"}}, Else: value}
	}
	present := &node{}
	for _, name := range slices.Compact([]string{field.JSONName(), field.TextName()}) {
		// A JSON name beats another field's proto name.
		if owner := field.ContainingMessage().Fields().ByJSONName(name); owner == nil || owner == field {
			object.Properties = append(object.Properties, property{name, value})
			present.AnyOf = append(present.AnyOf, &node{Required: []string{name}})
		}
	}
	if required(field) {
		object.AllOf = append(object.AllOf, present)
	}
}

func (b *builder) field(field protoreflect.FieldDescriptor) *node {
	b.nodes++
	switch {
	case field.IsMap():
		object := &node{Type: types{"object"}, Additional: &additional{b.value(field.MapValue())}}
		if kind := field.MapKey().Kind(); kind != protoreflect.StringKind && b.purpose != enforced {
			object.Description = fmt.Sprintf("Each key is a value of type %s, in quotes.", kind)
		}
		return object
	case field.IsList():
		return &node{Type: types{"array"}, Items: b.value(field)}
	default:
		return b.value(field)
	}
}

// fields leaves out of a published request what only the server sets.
func (b *builder) fields(message protoreflect.MessageDescriptor) []protoreflect.FieldDescriptor {
	var fields []protoreflect.FieldDescriptor
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		if b.purpose != input || required(field) || !behaves(field, annotations.FieldBehavior_OUTPUT_ONLY) {
			fields = append(fields, field)
		}
	}
	return fields
}

func (b *builder) name(field protoreflect.FieldDescriptor) string {
	if b.purpose == input && !schema.PortableName(field.JSONName()) {
		return field.TextName()
	}
	return field.JSONName()
}

// choice says in words what a oneof means, since providers refuse its schema.
func (b *builder) choice(field protoreflect.FieldDescriptor) string {
	oneof := field.ContainingOneof()
	if oneof == nil || oneof.Fields().Len() == 1 {
		return ""
	}
	var names []string
	for i := range oneof.Fields().Len() {
		names = append(names, b.name(oneof.Fields().Get(i)))
	}
	return "At most one of these may be set: " + source.Abridge(names, maxListed) + "."
}

func (b *builder) need(descriptor protoreflect.Descriptor) {
	if descriptor.IsPlaceholder() && b.err == nil {
		b.err = fmt.Errorf("the definition of %s is missing", descriptor.FullName())
	}
}
