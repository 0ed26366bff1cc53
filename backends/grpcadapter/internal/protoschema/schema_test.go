package protoschema_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/mcpfront/mcpfront/backends/grpcadapter/internal/protoschema"
	"github.com/mcpfront/mcpfront/internal/schema"
)

type failer interface {
	Helper()
	Fatal(...any)
}

func check(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// compile returns the messages of a file of testdata or, if given, of text.
func compile(t failer, path, text string) protoreflect.MessageDescriptors {
	t.Helper()
	compiler := protocompile.Compiler{
		SourceInfoMode: protocompile.SourceInfoStandard,
		Resolver: protocompile.CompositeResolver{
			&protocompile.SourceResolver{ImportPaths: []string{"testdata"}},
			&protocompile.SourceResolver{Accessor: protocompile.SourceAccessorFromMap(map[string]string{path: text})},
			protocompile.ResolverFunc(func(path string) (protocompile.SearchResult, error) {
				file, err := protoregistry.GlobalFiles.FindFileByPath(path)
				return protocompile.SearchResult{Desc: file}, err
			}),
		},
	}
	files, err := compiler.Compile(context.Background(), path)
	check(t, err)
	// Through bytes, as a descriptor reaches the adapter.
	data, err := proto.Marshal(protodesc.ToFileDescriptorProto(files[0]))
	check(t, err)
	var decoded descriptorpb.FileDescriptorProto
	check(t, proto.Unmarshal(data, &decoded))
	file, err := protodesc.NewFile(&decoded, protoregistry.GlobalFiles)
	check(t, err)
	return file.Messages()
}

func TestPublishedSchemaExplainsAMessage(t *testing.T) {
	published, _, err := protoschema.Input(compile(t, "kinds.proto", "").ByName("Order"))
	check(t, err)
	want := jsontext.Value(`{"type": "object", "description": "An order.\nAt most one of these may be set: card, voucher.", "properties": {
		"customerName": {"type": "string", "description": "Who pays."},
		"id": {"type": "string", "description": "Its number.", "pattern": "^-?[0-9]+$"},
		"size": {"type": "string", "description": "SIZE_SMALL: Fits a letterbox.", "enum": ["SIZE_UNSPECIFIED", "SIZE_SMALL"]},
		"card": {"type": "string"},
		"voucher": {"type": "string", "description": "Bytes in base64."},
		"count": {"type": "integer", "minimum": 0},
		"parts": {"type": "object", "description": "Each key is a value of type int32, in quotes.", "additionalProperties": {"type": "object",
			"description": "An order.\nIt has the same fields as the object of its kind that holds it."}},
		"weights": {"type": "array", "description": "Deprecated.", "items": {"type": "number"}},
		"odd": {"type": "boolean"}
	}, "required": ["customerName"]}`)
	check(t, want.Compact())
	if diff := cmp.Diff(string(want), string(published)); diff != "" {
		t.Error(diff)
	}
}

func TestArgumentsAreHeldToTheFullRules(t *testing.T) {
	order := compile(t, "kinds.proto", "").ByName("Order")
	_, full, err := protoschema.Input(order)
	check(t, err)
	enforced, err := schema.CompileInput(full)
	check(t, err)
	for fields, want := range map[string]string{
		`"id":9223372036854775807`:                    `"id":"9223372036854775807"`,
		`"id":"-9223372036854775808"`:                 `"id":"-9223372036854775808"`,
		`"size":1,"card":null,"voucher":"AQ=="`:       `"size":"SIZE_SMALL","voucher":"AQ=="`,
		`"count":"3"`:                                 `"count":3`,
		`"odd":true`:                                  `"@odd":true`,
		`"parts":{"1":{"customer_name":"b"}}`:         `"1":{"customerName":"b"`,
		`"weights":["NaN"]`:                           `"weights":["NaN"]`,
		`"id":9223372036854775808`:                    `error: invalid value for int64 field id`,
		`"count":-1`:                                  `error: count: minimum`,
		`"size":"HUGE"`:                               `error: size: value must be one of 'SIZE_UNSPECIFIED', 'SIZE_SMALL'`,
		`"card":"4","voucher":""`:                     `error: error parsing "voucher", oneof kinds.Order.payment is already set`,
		`"voucher":"hello"`:                           `error: invalid value for bytes field voucher: "hello"; bytes are given in base64`,
		`"parts":{"1":{}}`:                            `error: parts.1: missing property 'customerName'`,
		`"parts":{"1":{"customerName":null}}`:         `error: parts.1.customerName: got null`,
		`"parts":{"1":{"customerName":"b","typo":1}}`: `error: parts.1: additional properties 'typo' not allowed`,
	} {
		got, err := func() ([]byte, error) {
			admitted, err := enforced.Admit(t.Context(), []byte(`{"customerName":"a",`+fields+`}`), schema.MaxDepth)
			if err != nil {
				return nil, err
			}
			message, err := protoschema.Decode(admitted, order, protoregistry.GlobalTypes)
			if err != nil {
				return nil, err
			}
			return protoschema.Encode(message, protoregistry.GlobalTypes)
		}()
		if err != nil {
			got = []byte("error: " + err.Error())
		}
		if !strings.Contains(string(got), want) {
			t.Errorf("%s\n got %s\nwant %s", fields, got, want)
		}
	}
}

func TestSchemaOfAWideAndDeepMessageStaysSmall(t *testing.T) {
	// Written out, M0 would have 12^30 fields.
	var text strings.Builder
	text.WriteString(`syntax = "proto3"; message M30 {}`)
	for level := range 30 {
		fmt.Fprintf(&text, "message M%d {", level)
		for number := 1; number <= 12; number++ {
			fmt.Fprintf(&text, "M%d f%d = %d;", level+1, number, number)
		}
		text.WriteString("}")
	}
	published, _, err := protoschema.Input(compile(t, "wide.proto", text.String()).ByName("M0"))
	check(t, err)
	if len(published) > 16<<10 || !strings.Contains(string(published), "Its fields: f1, f2") {
		t.Errorf("%d bytes: %.500s", len(published), published)
	}
}

func TestArgumentsOfTooManyValuesAreRefusedBeforeTheyAreConverted(t *testing.T) {
	arguments := `{"a":[` + strings.Repeat("{},", 1_000_000) + "{}]}"
	_, err := protoschema.Decode([]byte(arguments), new(structpb.Struct).ProtoReflect().Descriptor(), protoregistry.GlobalTypes)
	if err == nil || !strings.Contains(err.Error(), "over 2000000 names, values and brackets") {
		t.Errorf("got the error %v", err)
	}
}

func TestPublishedRequestIsClosedAndResponseIsNot(t *testing.T) {
	const text = `syntax = "proto3"; import "google/protobuf/empty.proto"; import "google/protobuf/struct.proto";
		message A { B b = 1; google.protobuf.Struct free = 2; google.protobuf.Empty none = 3; } message B { string c = 1; }`
	message := compile(t, "closed.proto", text).ByName("A")
	published, enforced, err := protoschema.Input(message)
	check(t, err)
	for arguments, fits := range map[string]bool{`{"free":{"x":1},"none":{}}`: true, `{"x":1}`: false, `{"b":{"x":1}}`: false, `{"none":{"x":1}}`: false} {
		for _, text := range [][]byte{published, enforced} {
			rules, err := schema.Compile(text)
			check(t, err)
			if err := rules.Validate(t.Context(), []byte(arguments)); (err == nil) != fits {
				t.Errorf("%s gives %v under %s", arguments, err, text)
			}
		}
	}
	output, err := protoschema.Output(message.Fields().Get(0).Message())
	if check(t, err); strings.Contains(string(output), "additionalProperties") {
		t.Errorf("a response that gains a field would break %s", output)
	}
}
