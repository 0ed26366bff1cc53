// Package protoschema maps protobuf messages to a tool's JSON: the schemas, and
// the encoding that agrees with them.
package protoschema

import (
	"fmt"
	"slices"

	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/mcpfront/mcpfront/backends/internal/outline"
	"github.com/mcpfront/mcpfront/internal/schema"
)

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
func Input(message protoreflect.MessageDescriptor) (shown, full []byte, err error) {
	root, err := complete(message)
	if err != nil {
		return nil, nil, err
	}
	if full, err = root.encode(); err != nil {
		return nil, nil, err
	}
	return outline.Fit(published(input, message), outline.InputBytes), full, nil
}

// Output returns the schema of what [Encode] writes.
func Output(message protoreflect.MessageDescriptor) ([]byte, error) {
	if _, err := complete(message); err != nil {
		return nil, err
	}
	return outline.Fit(published(output, message), outline.OutputBytes), nil
}

// StreamOutput returns the schema of a [Stream].
func StreamOutput(message protoreflect.MessageDescriptor) ([]byte, error) {
	if _, err := complete(message); err != nil {
		return nil, err
	}
	return outline.Fit(objectOf(
		outline.Field{Name: "messages", Node: &outline.Node{Types: types{"array"}, Items: published(output, message)}, Required: true},
		outline.Field{Name: "truncated", Node: &outline.Node{Types: types{"string"}, Note: "Present if the stream was left before its end, and says why."}},
	), outline.OutputBytes), nil
}

// complete returns the enforced schema. As it reaches every type, it also finds any that is missing.
func complete(message protoreflect.MessageDescriptor) (*node, error) {
	b := &builder{purpose: enforced, defs: map[string]*node{}}
	root := b.root(message)
	root.Defs = b.defs
	return root, b.err
}

type builder struct {
	purpose purpose
	// err is the first type found that has no definition.
	err error
	// defs holds each message of an enforced schema once.
	defs map[string]*node
	// objects holds each message of a published schema once.
	objects map[protoreflect.FullName]*outline.Object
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
	if b.purpose != enforced {
		return b.object(message)
	}
	name := string(message.FullName())
	if _, seen := b.defs[name]; !seen {
		b.defs[name] = nil
		b.defs[name] = b.object(message)
	}
	return &node{Ref: "#/$defs/" + name}
}

func (b *builder) object(message protoreflect.MessageDescriptor) *node {
	if b.need(message); b.purpose != enforced {
		return b.outlined(message)
	}
	object := &node{Type: types{"object"}, Properties: properties{}, Additional: &additional{}}
	for _, field := range b.fields(message) {
		b.enforce(object, field)
	}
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
	options, _ := field.Options().(*descriptorpb.FieldOptions)
	value.WriteOnly = options.GetDebugRedact()
	present := &node{}
	usual := inputName(field)
	for _, name := range slices.Compact([]string{field.JSONName(), field.TextName()}) {
		// A JSON name beats another field's proto name.
		if owner := field.ContainingMessage().Fields().ByJSONName(name); owner == nil || owner == field {
			object.Properties = append(object.Properties, property{name, value.named(name, usual)})
			present.AnyOf = append(present.AnyOf, &node{Required: []string{name}})
		}
	}
	if required(field) {
		object.AllOf = append(object.AllOf, present)
	}
}

func (b *builder) field(field protoreflect.FieldDescriptor) *node {
	switch {
	case field.IsMap():
		object := &node{Type: types{"object"}, Additional: &additional{b.value(field.MapValue())}}
		if kind := field.MapKey().Kind(); kind != protoreflect.StringKind && b.purpose != enforced {
			object.Description = fmt.Sprintf("Each key is a value of type %s, in quotes.", kind)
		} else if kind != protoreflect.StringKind && kind != protoreflect.BoolKind {
			object.Spelling = &schema.Spelling{Keys: "integer"}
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
	if b.purpose == input {
		return inputName(field)
	}
	return field.JSONName()
}

// inputName is the name under which a field of a request is published.
func inputName(field protoreflect.FieldDescriptor) string {
	if !schema.PortableName(field.JSONName()) {
		return field.TextName()
	}
	return field.JSONName()
}

func (b *builder) need(descriptor protoreflect.Descriptor) {
	if descriptor.IsPlaceholder() && b.err == nil {
		b.err = fmt.Errorf("the definition of %s is missing", descriptor.FullName())
	}
}
