package instances

import (
	"bytes"
	"errors"
	"unicode/utf8"
	"unsafe"

	"google.golang.org/grpc/encoding"
	grpcproto "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// large is the size from which a message, and a field in it, is not copied.
const large = 64 << 10

// sized is what the codec receives into. It learns the size of its message.
type sized struct {
	message proto.Message
	bytes   int
}

// codec is gRPC's own, except that it copies a large message once instead of twice:
// the long strings and bytes point into one buffer, which belongs to the message for good.
type codec struct{ encoding.CodecV2 }

func newCodec() codec { return codec{encoding.GetCodecV2(grpcproto.Name)} }

// Name is empty, so that the content type stays the usual one.
func (codec) Name() string { return "" }

func (c codec) Unmarshal(data mem.BufferSlice, into any) error {
	s, isSized := into.(*sized)
	if !isSized {
		return c.CodecV2.Unmarshal(data, into)
	}
	if s.bytes = data.Len(); s.bytes < large {
		return c.CodecV2.Unmarshal(data, s.message)
	}
	parts := make([][]byte, len(data))
	for i, part := range data {
		parts[i] = part.ReadOnlyData()
	}
	// Unlike make, Join does not clear the buffer before it fills it.
	return decodeOwned(bytes.Join(parts, nil), s.message)
}

// decodeOwned is [proto.Unmarshal] for bytes that belong to the message from now on.
func decodeOwned(data []byte, message proto.Message) error {
	if len(data) < large {
		return proto.Unmarshal(data, message)
	}
	return alias(data, message.ProtoReflect())
}

// alias is [proto.Unmarshal], except that large fields point into data.
func alias(data []byte, message protoreflect.Message) error {
	merge := proto.UnmarshalOptions{Merge: true}
	// The small fields from start on are still to be decoded.
	start := 0
	for at := 0; at < len(data); {
		number, kind, size := protowire.ConsumeField(data[at:])
		if size < 0 {
			return protowire.ParseError(size)
		}
		at += size
		if size < large || kind != protowire.BytesType {
			continue
		}
		field := message.Descriptor().Fields().ByNumber(number)
		if field == nil || field.IsMap() || field.IsList() && field.Message() == nil {
			continue
		}
		if err := merge.Unmarshal(data[start:at-size], message.Interface()); err != nil {
			return err
		}
		_, _, tag := protowire.ConsumeTag(data[at-size:])
		value, _ := protowire.ConsumeBytes(data[at-size+tag:])
		if err := set(message, field, value[:len(value):len(value)]); err != nil {
			return err
		}
		start = at
	}
	return merge.Unmarshal(data[start:], message.Interface())
}

func set(message protoreflect.Message, field protoreflect.FieldDescriptor, value []byte) error {
	switch {
	case field.IsList():
		return alias(value, message.Mutable(field).List().AppendMutable().Message())
	case field.Kind() == protoreflect.MessageKind:
		return alias(value, message.Mutable(field).Message())
	case field.Kind() == protoreflect.BytesKind:
		message.Set(field, protoreflect.ValueOfBytes(value))
	case field.Kind() == protoreflect.StringKind && utf8.Valid(value):
		message.Set(field, protoreflect.ValueOfString(unsafe.String(unsafe.SliceData(value), len(value))))
	default:
		return errors.New("the field " + string(field.FullName()) + " holds invalid UTF-8, or has the wrong type")
	}
	return nil
}
