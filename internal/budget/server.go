package budget

import (
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"
	grpcproto "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"
)

// Outgoing is a message of a gRPC server with [ServerCodec]. Sending a message
// only queues it, so the message keeps its hold until gRPC has written it.
type Outgoing struct {
	Message proto.Message
	Hold    *Hold
	// Deadline ends the hold if gRPC never lets go of the message, as after a lost connection.
	Deadline time.Time
}

// ServerCodec lets a gRPC server send an [Outgoing] besides the usual messages.
func ServerCodec() grpc.ServerOption {
	return grpc.ForceServerCodecV2(serverCodec{encoding.GetCodecV2(grpcproto.Name)})
}

type serverCodec struct{ encoding.CodecV2 }

func (c serverCodec) Marshal(message any) (mem.BufferSlice, error) {
	out, holds := message.(Outgoing)
	if !holds {
		return c.CodecV2.Marshal(message)
	}
	encoded, err := proto.Marshal(out.Message)
	if err != nil || len(encoded) <= window {
		out.Hold.Release()
		return mem.BufferSlice{mem.SliceBuffer(encoded)}, err
	}
	timer := time.AfterFunc(time.Until(out.Deadline), out.Hold.Release)
	return mem.BufferSlice{mem.NewBuffer(&encoded, releaser{hold: out.Hold, timer: timer})}, nil
}

// releaser poses as the pool of one buffer, and so learns when gRPC is done with it.
type releaser struct {
	mem.NopBufferPool
	hold  *Hold
	timer *time.Timer
}

func (r releaser) Put(*[]byte) {
	r.timer.Stop()
	r.hold.Release()
}
