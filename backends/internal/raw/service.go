package raw

import (
	"context"
	"crypto/subtle"
	"errors"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// service has the RPCs of one instance that carry a single call.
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
	return s.describe(request)
}

func (i *Instance) describe(request *pb.DescribeRequest) (*pb.DescribeResponse, error) {
	if i.leaving.Load() {
		return nil, errLeaving
	}
	described := i.described()
	response := &pb.DescribeResponse{Digest: i.digestOf(described)}
	if response.Digest == request.GetKnownDigest() {
		return response, nil
	}
	if response.Manifest = described.manifest; i.reusesStreams {
		response.Manifest = proto.CloneOf(described.manifest)
		response.Manifest.ReusesStreams = true
	}
	return response, nil
}

// digestOf returns the digest of a version as this instance describes it. Instances of one backend may differ in their RPCs.
func (i *Instance) digestOf(v *version) string {
	if i.reusesStreams {
		return v.digest + ".streams"
	}
	return v.digest
}

func (s service) CallTool(request *pb.CallToolRequest, stream pb.BackendService_CallToolServer) error {
	return s.serveStream(stream, &pb.CallsRequest{Kind: &pb.CallsRequest_CallTool{CallTool: request}}, func(r *pb.CallsResponse) proto.Message {
		if event := r.GetEvent(); event != nil {
			return toolEvent(event)
		}
		return toolOutcome(r.GetTool())
	})
}

func toolEvent(event *pb.Event) *pb.CallToolResponse {
	return &pb.CallToolResponse{Kind: &pb.CallToolResponse_Event{Event: event}}
}

func toolOutcome(result *pb.ToolResult) *pb.CallToolResponse {
	return &pb.CallToolResponse{Kind: &pb.CallToolResponse_Result{Result: result}}
}

func (s service) ReadResource(request *pb.ReadResourceRequest, stream pb.BackendService_ReadResourceServer) error {
	return s.serveStream(stream, &pb.CallsRequest{Kind: &pb.CallsRequest_ReadResource{ReadResource: request}}, func(r *pb.CallsResponse) proto.Message {
		if event := r.GetEvent(); event != nil {
			return &pb.ReadResourceResponse{Kind: &pb.ReadResourceResponse_Event{Event: event}}
		}
		return &pb.ReadResourceResponse{Kind: &pb.ReadResourceResponse_Result{Result: r.GetResource()}}
	})
}

func (s service) ListResources(request *pb.ListResourcesRequest, stream pb.ListService_ListResourcesServer) error {
	return s.serveStream(stream, &pb.CallsRequest{Kind: &pb.CallsRequest_ListResources{ListResources: request}}, func(r *pb.CallsResponse) proto.Message {
		if event := r.GetEvent(); event != nil {
			return &pb.ListResourcesResponse{Kind: &pb.ListResourcesResponse_Event{Event: event}}
		}
		return &pb.ListResourcesResponse{Kind: &pb.ListResourcesResponse_Result{Result: r.GetPage()}}
	})
}

func (s service) GetPrompt(request *pb.GetPromptRequest, stream pb.BackendService_GetPromptServer) error {
	return s.serveStream(stream, &pb.CallsRequest{Kind: &pb.CallsRequest_GetPrompt{GetPrompt: request}}, func(r *pb.CallsResponse) proto.Message {
		if event := r.GetEvent(); event != nil {
			return &pb.GetPromptResponse{Kind: &pb.GetPromptResponse_Event{Event: event}}
		}
		return &pb.GetPromptResponse{Kind: &pb.GetPromptResponse_Result{Result: r.GetPrompt()}}
	})
}

// Complete has no events, so a status stands for each.
func (s service) Complete(ctx context.Context, request *pb.CompleteRequest) (response *pb.CompleteResponse, _ error) {
	err := s.serveRPC(ctx, &pb.CallsRequest{Kind: &pb.CallsRequest_Complete{Complete: request}}, func(r *pb.CallsResponse, _ *budget.Hold) error {
		if failure := r.GetEvent().GetFailure(); failure != nil {
			return status.Error(codes.Internal, "the backend logged the cause under reference "+failure.GetReference())
		} else if r.GetEvent() != nil {
			return errLeaving
		}
		response = r.GetCompletion()
		return nil
	})
	return response, err
}

// serveStream serves a streaming RPC. wrap makes a response that RPC's own message.
func (i *Instance) serveStream(stream grpc.ServerStream, request *pb.CallsRequest, wrap func(*pb.CallsResponse) proto.Message) error {
	ctx := stream.Context()
	return i.serveRPC(ctx, request, func(response *pb.CallsResponse, hold *budget.Hold) error {
		return i.sendOn(ctx, stream, wrap(response), hold)
	})
}

func (i *Instance) serveRPC(ctx context.Context, request *pb.CallsRequest, send outlet) error {
	if err := i.checkProof(ctx); err != nil {
		return err
	}
	request.Traceparent, request.Tracestate, request.Baggage = incoming(ctx, "traceparent"), incoming(ctx, "tracestate"), incoming(ctx, "baggage")
	return asStatus(ctx, i.answer(ctx, request, send))
}

// asStatus returns the error with which an RPC ends after that of [Instance.answer].
func asStatus(ctx context.Context, err error) error {
	if errors.Is(err, budget.ErrNoRoom) {
		return budget.Refuse(ctx)
	}
	return err
}

// sendOn keeps the room of a large result until the result is on the wire, or its call's time is up.
func (i *Instance) sendOn(call context.Context, stream grpc.ServerStream, message proto.Message, hold *budget.Hold) error {
	if hold == nil || !hold.HasLarge(budget.Adapted) {
		return stream.SendMsg(message)
	}
	deadline, _ := call.Deadline()
	outgoing := budget.Outgoing{Message: message, Hold: new(i.budget.Hold()), Deadline: deadline}
	hold.MoveTo(outgoing.Hold)
	return stream.SendMsg(outgoing)
}
