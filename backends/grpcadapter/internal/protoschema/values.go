package protoschema

import (
	"math"
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/mcpfront/mcpfront/backends/internal/outline"
	"github.com/mcpfront/mcpfront/internal/schema"
)

// value is the schema of one value of a field, whatever its cardinality.
func (b *builder) value(field protoreflect.FieldDescriptor) *node {
	switch field.Kind() {
	case protoreflect.MessageKind, protoreflect.GroupKind:
		return b.message(field.Message())
	case protoreflect.EnumKind:
		return b.enum(field.Enum())
	case protoreflect.BoolKind:
		return &node{Type: types{"boolean"}}
	case protoreflect.StringKind:
		return &node{Type: types{"string"}}
	case protoreflect.BytesKind:
		return &node{Type: types{"string"}, Description: "Bytes in base64.", Spelling: b.textOf("base64")}
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		return b.integer(math.MinInt32, math.MaxInt32)
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return b.integer(0, math.MaxUint32)
	case protoreflect.Int64Kind, protoreflect.Sint64Kind, protoreflect.Sfixed64Kind:
		return b.longInteger("^-?[0-9]+$")
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return b.longInteger("^[0-9]+$")
	default:
		return b.float()
	}
}

func (b *builder) integer(lowest, highest int64) *node {
	integer := &node{Type: types{"integer"}}
	if b.purpose == enforced || lowest == 0 {
		integer.Minimum = &lowest
	}
	if b.purpose == enforced {
		integer.Maximum = &highest
	}
	return integer
}

// longInteger is a string, as most JSON parsers round a number beyond 53 bits.
func (b *builder) longInteger(pattern string) *node {
	if b.purpose == enforced {
		return &node{Type: types{"string", "integer"}, Pattern: pattern, Spelling: b.textOf("number")}
	}
	return &node{Type: types{"string"}, Pattern: pattern}
}

func (b *builder) float() *node {
	switch b.purpose {
	case input:
		return &node{Type: types{"number"}}
	case output:
		return &node{Type: types{"number", "string"}, Pattern: "^(NaN|-?Infinity)$"}
	default:
		return &node{Type: types{"number", "string"}, Spelling: b.textOf("number")}
	}
}

func (b *builder) enum(enum protoreflect.EnumDescriptor) *node {
	b.need(enum)
	if enum.FullName() == "google.protobuf.NullValue" {
		return &node{Type: types{"null"}}
	}
	named := &node{Type: types{"string"}}
	var meanings []string
	for i := range enum.Values().Len() {
		value := enum.Values().Get(i)
		named.Enum = append(named.Enum, string(value.Name()))
		if comment := Comment(value); comment != "" && b.purpose != enforced {
			meanings = append(meanings, string(value.Name())+": "+comment)
		}
	}
	switch b.purpose {
	case input:
		named.comment = outline.Lines(meanings...)
		return named
	case output:
		// A value that the descriptor does not know is written as its number.
		return &node{Type: types{"string", "integer"}, comment: outline.Lines("One of "+strings.Join(named.Enum, ", ")+".", outline.Lines(meanings...))}
	default:
		return &node{If: &node{Type: types{"integer"}}, Else: named, Spelling: firstNames(enum)}
	}
}

// textOf tells a frontend's policies what a string holds. Only the enforced schema says that.
func (b *builder) textOf(kind string) *schema.Spelling {
	if b.purpose != enforced {
		return nil
	}
	return &schema.Spelling{Text: kind}
}

// firstNames gives each number of an enum, and each further name for it, the first name that it has.
func firstNames(enum protoreflect.EnumDescriptor) *schema.Spelling {
	names := map[string]string{}
	for i := range enum.Values().Len() {
		value := enum.Values().Get(i)
		if number := strconv.Itoa(int(value.Number())); names[number] == "" {
			names[number] = string(value.Name())
		} else {
			names[string(value.Name())] = names[number]
		}
	}
	return &schema.Spelling{Values: names}
}

// wellKnown returns nil unless message has a JSON form of its own.
func (b *builder) wellKnown(message protoreflect.MessageDescriptor) *node {
	if message.IsPlaceholder() || message.FullName().Parent() != "google.protobuf" {
		return nil
	}
	switch message.Name() {
	case "Timestamp":
		return &node{Type: types{"string"}, Format: "date-time", Description: `An RFC 3339 time, such as "2026-01-31T09:30:00Z".`}
	case "Duration":
		return &node{Type: types{"string"}, Pattern: `^-?[0-9]+(\.[0-9]{1,9})?s$`, Description: `Seconds, such as "1.5s".`}
	case "FieldMask":
		return &node{Type: types{"string"}, Description: `Field paths, separated by commas, such as "user.displayName,photo".`}
	case "Empty":
		return &node{Type: types{"object"}, Properties: properties{}, Additional: &additional{}}
	case "Struct":
		return &node{Type: types{"object"}, Description: "Any JSON object."}
	case "Value":
		return b.anyValue()
	case "ListValue":
		return &node{Type: types{"array"}, Items: b.anyValue()}
	case "Any":
		return &node{Type: types{"object"}, Description: `Any message: "@type", such as "type.googleapis.com/package.Message", beside its fields.`}
	case "BoolValue", "StringValue", "BytesValue", "Int32Value", "UInt32Value", "Int64Value", "UInt64Value", "FloatValue", "DoubleValue":
		if field := message.Fields().ByName("value"); field != nil {
			return b.value(field)
		}
	}
	return nil
}

func (b *builder) anyValue() *node {
	flat := types{"string", "number", "boolean", "object", "null"}
	value := &node{Type: append(types{"array"}, flat...), Description: "Any JSON value."}
	if b.purpose == input {
		value.Items = &node{Type: flat}
	}
	return value
}

func isWellKnown(message protoreflect.MessageDescriptor) bool {
	return new(builder).wellKnown(message) != nil
}

// wrapped reports whether message is not always a JSON object, so that as a
// tool's arguments or result it stands under the key "value".
func wrapped(message protoreflect.MessageDescriptor) bool {
	known := new(builder).wellKnown(message)
	return known != nil && known.Type[0] != "object"
}
