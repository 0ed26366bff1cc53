package instances

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/internal/budget"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

var (
	// ErrTooLarge is the error for a reply over the limit of one message.
	ErrTooLarge  = errors.New("the reply is over the limit")
	errNoOutcome = errors.New("the stream ended without an outcome")
	errWrongKind = errors.New("the result is of another kind than the request")
)

// Reply is one message of an instance. At most one of its pointers is set.
type Reply struct {
	Event      *pb.Event
	Tool       *pb.ToolResult
	Resource   *pb.ResourceResult
	Prompt     *pb.PromptResult
	Completion *pb.CompleteResponse
	Page       *pb.ResourcePage
	// Bytes is its size.
	Bytes int
	// TokenRefused marks an outcome that came after the event of that name.
	TokenRefused bool
}

// IsOutcome reports whether the reply ends its call.
func (r Reply) IsOutcome() bool {
	return r.Tool != nil || r.Resource != nil || r.Prompt != nil || r.Completion != nil || r.Page != nil ||
		r.Event.GetInputRequired() != nil || r.Event.GetRefusal() != nil || r.Event.GetFailure() != nil || r.Event.GetTaskStarted() != nil
}

// Stream is one call on one instance. It is all that the dispatcher knows of how an instance is reached.
type Stream interface {
	// Next returns the next reply. Its error is [ErrTooLarge], [budget.ErrNoRoom] or says why the call failed.
	Next() (Reply, error)
	// Close ends the call, and cancels it unless its outcome has come. It waits for the instance for no longer than [endGrace].
	Close()
}

// Open sends one of the contract's requests for work. After an error the
// request has not left. Otherwise the stream must be closed.
func (i *Instance) Open(ctx context.Context, deadline time.Time, request proto.Message) (Stream, error) {
	if i.direct != nil {
		return i.direct.open(ctx, deadline, request)
	}
	conn, err := i.connection()
	if err != nil {
		return nil, err
	}
	if i.reusesStreams.Load() {
		return i.pool.open(ctx, conn, deadline, request)
	}
	return openRPC(ctx, conn, deadline, request)
}

// enveloped returns a request as StreamService takes it, with the trace context that ctx has for a gRPC call.
func enveloped(ctx context.Context, request proto.Message) *pb.CallsRequest {
	envelope := &pb.CallsRequest{}
	switch request := request.(type) {
	case *pb.CallToolRequest:
		envelope.Kind = &pb.CallsRequest_CallTool{CallTool: request}
	case *pb.ReadResourceRequest:
		envelope.Kind = &pb.CallsRequest_ReadResource{ReadResource: request}
	case *pb.GetPromptRequest:
		envelope.Kind = &pb.CallsRequest_GetPrompt{GetPrompt: request}
	case *pb.CompleteRequest:
		envelope.Kind = &pb.CallsRequest_Complete{Complete: request}
	case *pb.ListResourcesRequest:
		envelope.Kind = &pb.CallsRequest_ListResources{ListResources: request}
	}
	if trace, traced := metadata.FromOutgoingContext(ctx); traced {
		get := func(key string) string { return strings.Join(trace[key], ",") }
		envelope.Traceparent, envelope.Tracestate, envelope.Baggage = get("traceparent"), get("tracestate"), get("baggage")
	}
	return envelope
}

func replyOf(response *pb.CallsResponse, size int) Reply {
	return Reply{
		Event: response.GetEvent(), Tool: response.GetTool(), Resource: response.GetResource(), Prompt: response.GetPrompt(),
		Completion: response.GetCompletion(), Page: response.GetPage(), Bytes: size,
	}
}

// suits reports whether a reply is an event, or else the kind of result that the request asks for.
func (r Reply) suits(request *pb.CallsRequest) bool {
	return (r.Tool == nil || request.GetCallTool() != nil) &&
		(r.Resource == nil || request.GetReadResource() != nil) &&
		(r.Prompt == nil || request.GetGetPrompt() != nil) &&
		(r.Completion == nil || request.GetComplete() != nil) &&
		(r.Page == nil || request.GetListResources() != nil)
}

// declined returns the refusal that says that a call has not run. It stands in for that
// event where an instance has said the same by the way in which it ended the RPC.
func declined(why string) Reply {
	return Reply{Event: &pb.Event{Kind: &pb.Event_Refusal{Refusal: &pb.Refusal{Kind: pb.RefusalKind_REFUSAL_KIND_UNAVAILABLE, Message: why}}}}
}

// receive reads the next message of an RPC on which request was sent, and returns its size.
func receive(rpc grpc.ClientStream, request, message proto.Message) (size int, err error) {
	into := sized{message: message}
	switch err = rpc.RecvMsg(&into); {
	case err == nil:
	case errors.Is(err, io.EOF):
		err = errNoOutcome
	// gRPC words a request that the instance found too large alike, but for its size.
	case isOversized(err) && !strings.Contains(err.Error(), fmt.Sprintf("(%d vs", proto.Size(request))):
		err = ErrTooLarge
	case budget.Refused(rpc):
		err = budget.ErrNoRoom
	}
	return into.bytes, err
}

func isOversized(err error) bool {
	return status.Code(err) == codes.ResourceExhausted && strings.Contains(err.Error(), "message larger than max")
}
