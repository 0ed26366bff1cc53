package raw

import (
	"context"
	"crypto/subtle"
	"fmt"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// service is the BackendService and the ListService of one instance.
type service struct {
	pb.UnimplementedBackendServiceServer
	pb.UnimplementedListServiceServer
	*Instance
}

var (
	errUnproven = status.Error(codes.Unauthenticated, "the call does not prove that it comes from a frontend of this instance")
	errLeaving  = status.Error(codes.Unavailable, "the instance is shutting down")
)

func (i *Instance) checkProof(ctx context.Context) error {
	id := subtle.ConstantTimeCompare([]byte(incoming(ctx, contract.InstanceIDKey)), []byte(i.identity.GetId()))
	secret := subtle.ConstantTimeCompare([]byte(incoming(ctx, contract.InstanceSecretKey)), []byte(i.identity.GetSecret()))
	if id&secret != 1 {
		return errUnproven
	}
	return nil
}

func incoming(ctx context.Context, key string) string {
	if values := metadata.ValueFromIncomingContext(ctx, key); len(values) > 0 {
		return values[0]
	}
	return ""
}

func (s service) Describe(ctx context.Context, request *pb.DescribeRequest) (*pb.DescribeResponse, error) {
	if err := s.checkProof(ctx); err != nil {
		return nil, err
	}
	if s.leaving.Load() {
		return nil, errLeaving
	}
	described := s.described()
	manifest, digest := described.manifest, described.digest
	if digest == request.GetKnownDigest() {
		manifest = nil
	}
	return &pb.DescribeResponse{Digest: digest, Manifest: manifest}, nil
}

func (s service) CallTool(request *pb.CallToolRequest, stream pb.BackendService_CallToolServer) error {
	op := operation{method: &callTool, target: request.GetName(), arguments: request.GetArguments(), call: request.GetCall()}
	op.send = func(event *pb.Event) error { return stream.Send(toolEvent(event)) }
	tool, found := s.find(KindTool, op.target).(Tool)
	if found && request.GetTask() != nil {
		return s.serveTask(stream, op, request, tool)
	}
	return answer(stream, s.Instance, op, func(ctx context.Context) (*pb.ToolResult, error) {
		if !found {
			return nil, notFound(KindTool, op.target)
		}
		return tool.Call(ctx, request)
	}, func(result *pb.ToolResult) proto.Message { return toolOutcome(result) })
}

func toolEvent(event *pb.Event) *pb.CallToolResponse {
	return &pb.CallToolResponse{Kind: &pb.CallToolResponse_Event{Event: event}}
}

func toolOutcome(result *pb.ToolResult) *pb.CallToolResponse {
	return &pb.CallToolResponse{Kind: &pb.CallToolResponse_Result{Result: result}}
}

func (s service) ReadResource(request *pb.ReadResourceRequest, stream pb.BackendService_ReadResourceServer) error {
	op := operation{method: &readResource, target: request.GetUri(), call: request.GetCall()}
	op.send = func(event *pb.Event) error {
		return stream.Send(&pb.ReadResourceResponse{Kind: &pb.ReadResourceResponse_Event{Event: event}})
	}
	return answer(stream, s.Instance, op, func(ctx context.Context) (*pb.ResourceResult, error) {
		read := s.reader(op.target)
		if read == nil {
			return nil, notFound(KindResource, op.target)
		}
		return read(ctx, request)
	}, func(result *pb.ResourceResult) proto.Message {
		return &pb.ReadResourceResponse{Kind: &pb.ReadResourceResponse_Result{Result: result}}
	})
}

func (s service) ListResources(request *pb.ListResourcesRequest, stream pb.ListService_ListResourcesServer) error {
	op := operation{method: &listPage, target: request.GetPrefix(), call: request.GetCall()}
	op.send = func(event *pb.Event) error {
		return stream.Send(&pb.ListResourcesResponse{Kind: &pb.ListResourcesResponse_Event{Event: event}})
	}
	return answer(stream, s.Instance, op, func(ctx context.Context) (*pb.ResourcePage, error) {
		prefix, _ := s.find(KindPrefix, op.target).(Prefix)
		if prefix.List == nil {
			return nil, notFound(KindPrefix, op.target)
		}
		return prefix.list(ctx, request)
	}, func(page *pb.ResourcePage) proto.Message {
		return &pb.ListResourcesResponse{Kind: &pb.ListResourcesResponse_Result{Result: page}}
	})
}

func (s service) GetPrompt(request *pb.GetPromptRequest, stream pb.BackendService_GetPromptServer) error {
	op := operation{method: &getPrompt, target: request.GetName(), call: request.GetCall()}
	op.send = func(event *pb.Event) error {
		return stream.Send(&pb.GetPromptResponse{Kind: &pb.GetPromptResponse_Event{Event: event}})
	}
	return answer(stream, s.Instance, op, func(ctx context.Context) (*pb.PromptResult, error) {
		prompt, ok := s.find(KindPrompt, op.target).(Prompt)
		if !ok {
			return nil, notFound(KindPrompt, op.target)
		}
		return prompt.Get(ctx, request)
	}, func(result *pb.PromptResult) proto.Message {
		return &pb.GetPromptResponse{Kind: &pb.GetPromptResponse_Result{Result: result}}
	})
}

func (s service) Complete(ctx context.Context, request *pb.CompleteRequest) (*pb.CompleteResponse, error) {
	if err := s.checkProof(ctx); err != nil {
		return nil, err
	}
	if !s.calls.enter() {
		return nil, errLeaving
	}
	defer s.calls.leave()
	op := operation{method: &complete, target: request.GetPrompt() + request.GetUriTemplate(), call: request.GetCall()}
	response, event, err := run(ctx, s.Instance, op, func(ctx context.Context) (*pb.CompleteResponse, error) {
		if suggest := s.completer(request); suggest != nil {
			return suggest(ctx, request)
		}
		return &pb.CompleteResponse{}, nil
	})
	if failure := event.GetFailure(); failure != nil {
		return nil, status.Error(codes.Internal, "the backend logged the cause under reference "+failure.GetReference())
	}
	if event != nil {
		return &pb.CompleteResponse{}, nil
	}
	return response, err
}

func (s service) completer(request *pb.CompleteRequest) CompleteFunc {
	if prompt, ok := s.find(KindPrompt, request.GetPrompt()).(Prompt); ok {
		return prompt.Complete
	}
	template, _ := s.find(KindTemplate, request.GetUriTemplate()).(Template)
	return template.Complete
}

func notFound(kind Kind, name string) error {
	return Refuse(pb.RefusalKind_REFUSAL_KIND_NOT_FOUND, fmt.Sprintf("there is no %s", Key{kind, name}))
}

// enterCall checks a streaming RPC's proof, and counts it among the calls, which it must leave. If it has not entered, the RPC is to end with err.
func (i *Instance) enterCall(ctx context.Context, op operation) (entered bool, err error) {
	if err := i.checkProof(ctx); err != nil {
		return false, err
	}
	if !i.calls.enter() {
		return false, op.send(refusal(pb.RefusalKind_REFUSAL_KIND_UNAVAILABLE, "the instance is shutting down"))
	}
	return true, nil
}

// answer serves a streaming RPC: it runs handle and sends exactly one outcome. wrap makes a result the RPC's message.
func answer[R any](stream grpc.ServerStream, i *Instance, op operation, handle func(context.Context) (*R, error), wrap func(*R) proto.Message) error {
	ctx := stream.Context()
	if entered, err := i.enterCall(ctx, op); !entered {
		return err
	}
	defer i.calls.leave()
	op.hold = new(i.budget.Hold())
	defer op.hold.Release()
	result, event, err := run(ctx, i, op, handle)
	switch {
	case err != nil:
		return err
	case event != nil:
		return op.send(event)
	}
	return i.sendResult(stream, op.hold, wrap(result))
}

// sendResult keeps the room of a large result until the result is on the wire.
func (i *Instance) sendResult(stream grpc.ServerStream, hold *budget.Hold, result proto.Message) error {
	if !hold.HasLarge(budget.Adapted) {
		return stream.SendMsg(result)
	}
	deadline, _ := stream.Context().Deadline()
	outgoing := budget.Outgoing{Message: result, Hold: new(i.budget.Hold()), Deadline: deadline}
	hold.MoveTo(outgoing.Hold)
	return stream.SendMsg(outgoing)
}
