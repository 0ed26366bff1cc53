package instances

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// endGrace is how long an instance has to end its stream after the outcome. Seeing the end spares
// it a reset, and some servers close a connection on which many streams are reset.
const endGrace = 10 * time.Millisecond

// ownRPC is a call that has an RPC to itself.
type ownRPC struct {
	rpc     grpc.ClientStream
	request proto.Message
	cancel  context.CancelFunc
	// timer calls cancel at the deadline, and after the outcome once the grace is over.
	timer *time.Timer
	// ended says that the outcome has been received.
	ended bool
}

var streaming, unary = &grpc.StreamDesc{ServerStreams: true}, &grpc.StreamDesc{}

func openRPC(ctx context.Context, conn *grpc.ClientConn, deadline time.Time, request proto.Message) (Stream, error) {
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
	s := &ownRPC{request: request, cancel: cancel, timer: time.AfterFunc(time.Until(deadline), cancel)}
	rpc, err := conn.NewStream(&timed{ctx, deadline}, kind, method)
	if err == nil {
		err = rpc.SendMsg(request)
	}
	if err != nil {
		s.Close()
		return nil, err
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

func (s *ownRPC) Next() (reply Reply, err error) {
	switch s.request.(type) {
	case *pb.CallToolRequest:
		message := &pb.CallToolResponse{}
		reply.Bytes, err = receive(s.rpc, s.request, message)
		reply.Event, reply.Tool = message.GetEvent(), message.GetResult()
	case *pb.ReadResourceRequest:
		message := &pb.ReadResourceResponse{}
		reply.Bytes, err = receive(s.rpc, s.request, message)
		reply.Event, reply.Resource = message.GetEvent(), message.GetResult()
	case *pb.GetPromptRequest:
		message := &pb.GetPromptResponse{}
		reply.Bytes, err = receive(s.rpc, s.request, message)
		reply.Event, reply.Prompt = message.GetEvent(), message.GetResult()
	case *pb.ListResourcesRequest:
		message := &pb.ListResourcesResponse{}
		reply.Bytes, err = receive(s.rpc, s.request, message)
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
func (s *ownRPC) receiveCompletion() (reply Reply, err error) {
	reply.Completion = &pb.CompleteResponse{}
	reply.Bytes, err = receive(s.rpc, s.request, reply.Completion)
	switch code := status.Code(err); {
	case code == codes.Unimplemented:
		return reply, nil
	// A broken connection has the same code, but only a status that the instance sent comes with trailers.
	case code == codes.Unavailable && len(s.rpc.Trailer()) > 0:
		return declined(status.Convert(err).Message()), nil
	default:
		return reply, err
	}
}

func (s *ownRPC) Close() {
	if s.ended {
		s.timer.Reset(endGrace)
		_ = s.rpc.RecvMsg(&emptypb.Empty{}) // All that may come is the end.
	}
	s.timer.Stop()
	s.cancel()
}
