// Package loan decodes a backend's large answer in place, in a buffer that is
// used again. Otherwise each would leave two copies to the garbage collector.
package loan

import (
	"errors"
	"sync"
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

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Loan is what a stream with the [Codec] can receive into. The long strings and
// bytes of its Message then lie in a borrowed buffer.
type Loan struct {
	Message proto.Message
	buffer  *[]byte
}

// Return gives the buffer back. No part of the last message may be used
// afterwards. It is always safe not to call it.
func (l *Loan) Return() {
	if l.buffer != nil {
		buffers.Put(l.buffer)
	}
	l.Keep()
}

// Keep makes the last message its holder's for good.
func (l *Loan) Keep() { l.buffer = nil }

// Codec returns gRPC's own codec, extended to take a [*Loan].
func Codec() encoding.CodecV2 { return codec{encoding.GetCodecV2(grpcproto.Name)} }

type codec struct{ encoding.CodecV2 }

// Name is empty, so that the content type stays the usual one.
func (codec) Name() string { return "" }

func (c codec) Unmarshal(data mem.BufferSlice, into any) error {
	l, isLoan := into.(*Loan)
	if !isLoan {
		return c.CodecV2.Unmarshal(data, into)
	}
	l.Keep()
	size := data.Len()
	if size < large {
		return c.CodecV2.Unmarshal(data, l.Message)
	}
	if l.buffer = buffers.Get().(*[]byte); len(*l.buffer) < size {
		*l.buffer = make([]byte, size)
	}
	data.CopyTo(*l.buffer)
	return alias((*l.buffer)[:size], l.Message.ProtoReflect())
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
