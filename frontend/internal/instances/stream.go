package instances

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/mcpfront/mcpfront/internal/budget"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// endGrace is how long an instance has to end its stream after the outcome. Seeing the end spares
// it a reset, and some servers close a connection on which many streams are reset.
const endGrace = 10 * time.Millisecond

var (
	// ErrTooLarge is the error for a reply over the limit of one message.
	ErrTooLarge  = errors.New("the reply is over the limit")
	errNoOutcome = errors.New("the stream ended without an outcome")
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
type Stream struct {
	rpc     grpc.ClientStream
	request proto.Message
	cancel  context.CancelFunc
	// timer calls cancel at the deadline, and after the outcome once the grace is over.
	timer *time.Timer
	// ended says that the outcome has been received.
	ended bool
}

var streaming, unary = &grpc.StreamDesc{ServerStreams: true}, &grpc.StreamDesc{}

// Open sends one of the contract's requests for work. After an error the
// request has not left. Otherwise the stream must be closed.
func (i *Instance) Open(ctx context.Context, deadline time.Time, request proto.Message) (Stream, error) {
	// Complete goes as a stream too: only an error from opening one proves that a request never left.
	kind, method := unary, pb.BackendService_Complete_FullMethodName
	switch request.(type) {
	case *pb.CallToolRequest:
		kind, method = streaming, pb.BackendService_CallTool_FullMethodName
	case *pb.ReadResourceRequest:
		kind, method = streaming, pb.BackendService_ReadResource_FullMethodName
	case *pb.GetPromptRequest:
		kind, method = streaming, pb.BackendService_GetPrompt_FullMethodName
	case *pb.ListResourcesRequest:
		kind, method = streaming, pb.ListService_ListResources_FullMethodName
	}
	ctx, cancel := context.WithCancel(ctx)
	s := Stream{request: request, cancel: cancel, timer: time.AfterFunc(time.Until(deadline), cancel)}
	rpc, err := i.conn.NewStream(&timed{ctx, deadline}, kind, method)
	if err == nil {
		err = rpc.SendMsg(request)
	}
	if err != nil {
		s.Close()
		return Stream{}, err
	}
	s.rpc = rpc
	return s, nil
}

// timed tells gRPC the deadline of a context that the stream's own timer ends. It spares each call a second timer.
type timed struct {
	context.Context
	deadline time.Time
}

func (t *timed) Deadline() (time.Time, bool) { return t.deadline, true }

// Next returns the next reply. Its error is [ErrTooLarge], [budget.ErrNoRoom] or says why the RPC failed.
func (s *Stream) Next() (reply Reply, err error) {
	switch s.request.(type) {
	case *pb.CallToolRequest:
		message := &pb.CallToolResponse{}
		reply.Bytes, err = s.receive(message)
		reply.Event, reply.Tool = message.GetEvent(), message.GetResult()
	case *pb.ReadResourceRequest:
		message := &pb.ReadResourceResponse{}
		reply.Bytes, err = s.receive(message)
		reply.Event, reply.Resource = message.GetEvent(), message.GetResult()
	case *pb.GetPromptRequest:
		message := &pb.GetPromptResponse{}
		reply.Bytes, err = s.receive(message)
		reply.Event, reply.Prompt = message.GetEvent(), message.GetResult()
	case *pb.ListResourcesRequest:
		message := &pb.ListResourcesResponse{}
		reply.Bytes, err = s.receive(message)
		reply.Event, reply.Page = message.GetEvent(), message.GetResult()
	default:
		reply, err = s.receiveCompletion()
	}
	if err != nil {
		return Reply{}, err
	}
	s.ended = reply.IsOutcome()
	return reply, nil
}

// receiveCompletion reads the answer to Complete. That RPC has no events, so a draining
// instance declines it with a status, which becomes the refusal that the other RPCs send.
func (s *Stream) receiveCompletion() (reply Reply, err error) {
	reply.Completion = &pb.CompleteResponse{}
	reply.Bytes, err = s.receive(reply.Completion)
	switch code := status.Code(err); {
	case code == codes.Unimplemented:
		return reply, nil
	// A broken connection has the same code, but only a status that the instance sent comes with trailers.
	case code == codes.Unavailable && len(s.rpc.Trailer()) > 0:
		refusal := &pb.Refusal{Kind: pb.RefusalKind_REFUSAL_KIND_UNAVAILABLE, Message: status.Convert(err).Message()}
		return Reply{Event: &pb.Event{Kind: &pb.Event_Refusal{Refusal: refusal}}}, nil
	default:
		return reply, err
	}
}

func (s *Stream) receive(message proto.Message) (size int, err error) {
	into := sized{message: message}
	switch err = s.rpc.RecvMsg(&into); {
	case err == nil:
	case errors.Is(err, io.EOF):
		err = errNoOutcome
	case s.tooLarge(err):
		err = ErrTooLarge
	case budget.Refused(s.rpc):
		err = budget.ErrNoRoom
	}
	return into.bytes, err
}

// IsOversized reports whether an RPC has failed because one of its messages was over a limit.
func IsOversized(err error) bool {
	return status.Code(err) == codes.ResourceExhausted && strings.Contains(err.Error(), "message larger than max")
}

// tooLarge tells a reply over the limit from a request that the instance found too
// large. gRPC words both alike, but only the first comes after the reply's headers.
func (s *Stream) tooLarge(err error) bool {
	if !IsOversized(err) {
		return false
	}
	header, _ := s.rpc.Header()
	return header != nil
}

// Close ends the call. It does not wait for an instance that goes on after its outcome.
func (s *Stream) Close() {
	if s.ended {
		s.timer.Reset(endGrace)
		_ = s.rpc.RecvMsg(&emptypb.Empty{}) // All that may come is the end.
	}
	s.timer.Stop()
	s.cancel()
}
