package protoschema_test

import (
	"flag"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"
	_ "google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/fieldmaskpb"
	_ "google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	_ "google.golang.org/protobuf/types/known/wrapperspb"
	"pgregory.net/rapid"

	"github.com/mcpfront/mcpfront/backends/grpcadapter/internal/protoschema"
	"github.com/mcpfront/mcpfront/internal/schema"
)

// TestMain fixes the seed, unless -rapid.seed names another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var (
	keyTypes   = strings.Fields("string bool int32 sint32 sfixed32 uint32 fixed32 int64 sint64 sfixed64 uint64 fixed64")
	valueTypes = append(strings.Fields("bytes float double E M0 M1 M2 M0 M1 M2"), keyTypes...)
	knownTypes = strings.Fields("Any Duration Empty FieldMask Struct Value ListValue Timestamp BoolValue BytesValue " +
		"DoubleValue FloatValue Int32Value Int64Value StringValue UInt32Value UInt64Value")
)

func TestRandomMessagesOfRandomTypesFitTheirSchemasAndSurviveTheRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		roundTrips(t, compile(t, "random.proto", randomFile(t)).ByName("M0"))
	})
}

func TestRandomMessagesOfEveryKindFitTheirSchemasAndSurviveTheRoundTrip(t *testing.T) {
	kinds := compile(t, "kinds.proto", "")
	descriptors := []protoreflect.MessageDescriptor{kinds.ByName("Order"), kinds.ByName("Known"), compile(t, "old.proto", "").ByName("Record")}
	// A well-known type can also be a method's whole request or response.
	for i := range knownTypes {
		descriptors = append(descriptors, kinds.ByName("Known").Fields().Get(i).Message())
	}
	for _, descriptor := range descriptors {
		t.Run(string(descriptor.Name()), rapid.MakeCheck(func(t *rapid.T) { roundTrips(t, descriptor) }))
	}
}

func roundTrips(t *rapid.T, descriptor protoreflect.MessageDescriptor) {
	published, enforced, err := protoschema.Input(descriptor)
	check(t, err)
	output, err := protoschema.Output(descriptor)
	check(t, err)
	if warnings := schema.Warnings(published); warnings != nil {
		t.Fatalf("%v in %s", warnings, published)
	}
	// The published input schema shows only the plain way to write a value.
	for _, trial := range []struct {
		schema []byte
		plain  bool
	}{{published, true}, {enforced, false}, {output, false}} {
		compiled, err := schema.CompileInput(trial.schema)
		check(t, err)
		message := dynamicpb.NewMessage(descriptor)
		filler{t, trial.plain}.message(message, 3)
		encoded, err := protoschema.Encode(message, protoregistry.GlobalTypes)
		check(t, err)
		if err := compiled.Validate(t.Context(), encoded); err != nil {
			t.Fatalf("%s does not fit %s: %v", encoded, trial.schema, err)
		}
		decoded, err := protoschema.Decode(encoded, descriptor, protoregistry.GlobalTypes)
		check(t, err)
		if !proto.Equal(message, decoded) {
			t.Fatalf("%v came back from %s as %v", message, encoded, decoded)
		}
	}
}

// randomFile declares three messages that refer to themselves and each other.
func randomFile(t *rapid.T) string {
	var text strings.Builder
	text.WriteString(`syntax = "proto3"; package random; enum E { ZERO = 0; ONE = 1; MINUS = -1; }`)
	for name := range strings.FieldsSeq("any duration empty field_mask struct timestamp wrappers") {
		fmt.Fprintf(&text, `import "google/protobuf/%s.proto";`, name)
	}
	known := rapid.Map(rapid.SampledFrom(knownTypes), func(name string) string { return "google.protobuf." + name })
	types := rapid.OneOf(rapid.SampledFrom(valueTypes), rapid.SampledFrom(valueTypes), known)
	for message := range 3 {
		fmt.Fprintf(&text, "\nmessage M%d {", message)
		for number := range rapid.IntRange(0, 12).Draw(t, "fields") {
			kind, rest := types.Draw(t, "type"), fmt.Sprintf(" field_x%d = %d;", number, number+1)
			text.WriteString(rapid.SampledFrom([]string{
				kind + rest,
				"optional " + kind + rest,
				"repeated " + kind + rest,
				"map<" + rapid.SampledFrom(keyTypes).Draw(t, "key") + ", " + kind + ">" + rest,
				fmt.Sprintf("oneof choice%d { %s%s bool other%[1]d = %[4]d; }", number, kind, rest, number+100),
			}).Draw(t, "field"))
		}
		text.WriteString("}")
	}
	return text.String()
}

type filler struct {
	t *rapid.T
	// plain leaves out unnamed enum values, floats that are not finite, and lists right inside lists.
	plain bool
}

func (f filler) message(message protoreflect.Message, depth int) {
	descriptor := message.Descriptor()
	if known := f.constrained(descriptor.FullName()); known != nil {
		data, err := proto.Marshal(known)
		check(f.t, err)
		check(f.t, proto.Unmarshal(data, message.Interface()))
		return
	}
	fields := descriptor.Fields()
	if descriptor.FullName() == "google.protobuf.Value" {
		f.jsonValue(message, depth)
		return
	}
	for i := range fields.Len() {
		field := fields.Get(i)
		if field.Cardinality() == protoreflect.Required || depth > 0 && rapid.Bool().Draw(f.t, "set") {
			f.field(message, field, depth-1)
		}
	}
}

// jsonValue sets exactly one kind, and no number that JSON cannot hold.
func (f filler) jsonValue(message protoreflect.Message, depth int) {
	kinds := message.Descriptor().Fields().Len()
	if f.plain && depth < 3 {
		kinds-- // The last is a list.
	}
	field := message.Descriptor().Fields().Get(rapid.IntRange(0, kinds-1).Draw(f.t, "kind"))
	filler{f.t, f.plain || field.Message() == nil}.field(message, field, depth-1)
}

// constrained draws the well-known types of which not every value is valid.
func (f filler) constrained(name protoreflect.FullName) proto.Message {
	switch name {
	case "google.protobuf.Timestamp":
		return timestamppb.New(time.Unix(rapid.Int64Range(-62135596800, 253402300799).Draw(f.t, "s"), rapid.Int64Range(0, 999999999).Draw(f.t, "ns")))
	case "google.protobuf.Duration":
		return durationpb.New(time.Duration(rapid.Int64().Draw(f.t, "ns")))
	case "google.protobuf.FieldMask":
		return &fieldmaskpb.FieldMask{Paths: rapid.SliceOfN(rapid.StringMatching(`[a-z]{1,3}([_.][a-z]{1,3})?`), 0, 3).Draw(f.t, "paths")}
	case "google.protobuf.Any":
		packed, err := anypb.New(&descriptorpb.EnumValueDescriptorProto{Name: new(rapid.String().Draw(f.t, "name"))})
		check(f.t, err)
		return packed
	}
	return nil
}

func (f filler) field(message protoreflect.Message, field protoreflect.FieldDescriptor, depth int) {
	switch {
	case field.IsMap():
		for range rapid.IntRange(0, 3).Draw(f.t, "entries") {
			message.Mutable(field).Map().Set(f.value(field.MapKey(), depth).MapKey(), f.value(field.MapValue(), depth))
		}
	case field.IsList():
		for range rapid.IntRange(0, 3).Draw(f.t, "items") {
			message.Mutable(field).List().Append(f.value(field, depth))
		}
	default:
		message.Set(field, f.value(field, depth))
	}
}

func (f filler) value(field protoreflect.FieldDescriptor, depth int) protoreflect.Value {
	switch field.Kind() {
	case protoreflect.MessageKind, protoreflect.GroupKind:
		message := dynamicpb.NewMessage(field.Message())
		f.message(message, depth)
		return protoreflect.ValueOf(message)
	case protoreflect.EnumKind:
		values := field.Enum().Values()
		if !f.plain && values.Len() > 1 && rapid.Bool().Draw(f.t, "unnamed") {
			return protoreflect.ValueOf(protoreflect.EnumNumber(rapid.Int32().Draw(f.t, "number")))
		}
		return protoreflect.ValueOf(values.Get(rapid.IntRange(0, values.Len()-1).Draw(f.t, "value")).Number())
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		if !f.plain && rapid.Bool().Draw(f.t, "special") {
			special := rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}).Draw(f.t, "float")
			if field.Kind() == protoreflect.FloatKind {
				return protoreflect.ValueOf(float32(special))
			}
			return protoreflect.ValueOf(special)
		}
	}
	return protoreflect.ValueOf(scalars[field.Kind()].Draw(f.t, "scalar"))
}

var scalars = map[protoreflect.Kind]*rapid.Generator[any]{
	protoreflect.BoolKind: rapid.Bool().AsAny(), protoreflect.StringKind: rapid.String().AsAny(),
	protoreflect.BytesKind: rapid.SliceOf(rapid.Byte()).AsAny(),
	protoreflect.FloatKind: rapid.Float32().AsAny(), protoreflect.DoubleKind: rapid.Float64().AsAny(),
	protoreflect.Int32Kind: rapid.Int32().AsAny(), protoreflect.Int64Kind: rapid.Int64().AsAny(),
	protoreflect.Sint32Kind: rapid.Int32().AsAny(), protoreflect.Sint64Kind: rapid.Int64().AsAny(),
	protoreflect.Sfixed32Kind: rapid.Int32().AsAny(), protoreflect.Sfixed64Kind: rapid.Int64().AsAny(),
	protoreflect.Uint32Kind: rapid.Uint32().AsAny(), protoreflect.Uint64Kind: rapid.Uint64().AsAny(),
	protoreflect.Fixed32Kind: rapid.Uint32().AsAny(), protoreflect.Fixed64Kind: rapid.Uint64().AsAny(),
}
