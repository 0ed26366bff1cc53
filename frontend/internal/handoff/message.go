package handoff

import (
	"context"
	"errors"
	"fmt"
	"time"

	statuspb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/frontend/internal/parcel"
	"github.com/mcpfront/mcpfront/internal/budget"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Each message in a parcel is a protobuf Any. It holds a request of the contract, an event or a result, or the status with which the call failed.

// send hands a message over, piece by piece.
func send(ctx context.Context, p *parcel.Parcel, message proto.Message, patience time.Duration) error {
	named, err := anypb.New(message)
	if err != nil {
		return err
	}
	rest, err := proto.Marshal(named)
	for last := false; err == nil && !last; {
		size := min(len(rest), parcel.PieceBytes)
		last = size == len(rest)
		err, rest = p.Send(ctx, rest[:size], last, patience), rest[size:]
	}
	return err
}

// receive waits up to patience for a message to begin. room grows with it.
func receive(ctx context.Context, p *parcel.Parcel, room *budget.Growing, limit int, patience time.Duration) (proto.Message, error) {
	// envelope is more than an Any adds to its message.
	const envelope = 256
	var encoded []byte
	for last := false; !last; patience = parcel.Prompt {
		piece, isLast, err := p.Receive(ctx, patience)
		if err != nil {
			return nil, err
		}
		if encoded, last = append(encoded, piece...), isLast; len(encoded) > limit+envelope {
			return nil, instances.ErrTooLarge
		}
		if err := room.Reach(ctx, min(len(encoded), limit)); err != nil {
			return nil, err
		}
	}
	room.Settle(len(encoded))
	named := &anypb.Any{}
	if err := proto.Unmarshal(encoded, named); err != nil {
		return nil, err
	}
	return named.UnmarshalNew()
}

// ownErrors are the errors of a stream that are no status, each with the code that stands for it.
var ownErrors = map[codes.Code]error{codes.OutOfRange: instances.ErrTooLarge, codes.ResourceExhausted: budget.ErrNoRoom}

// messageOf returns the message that stands for the outcome of [instances.Stream.Next].
func messageOf(reply instances.Reply, err error) proto.Message {
	for code, own := range ownErrors {
		if errors.Is(err, own) {
			return status.New(code, own.Error()).Proto()
		}
	}
	switch {
	case err != nil:
		return status.Convert(err).Proto()
	case reply.Tool != nil:
		return reply.Tool
	case reply.Resource != nil:
		return reply.Resource
	case reply.Prompt != nil:
		return reply.Prompt
	default:
		return reply.Event
	}
}

// asReply is the inverse of [messageOf].
func asReply(message proto.Message) (reply instances.Reply, _ error) {
	switch reply.Bytes = proto.Size(message); message := message.(type) {
	case *pb.ToolResult:
		reply.Tool = message
	case *pb.ResourceResult:
		reply.Resource = message
	case *pb.PromptResult:
		reply.Prompt = message
	case *pb.Event:
		reply.Event = message
	case *statuspb.Status:
		if own := ownErrors[codes.Code(message.GetCode())]; own != nil && own.Error() == message.GetMessage() {
			return reply, own
		}
		return reply, status.ErrorProto(message)
	default:
		return reply, fmt.Errorf("another replica sent a %T", message)
	}
	return reply, nil
}
