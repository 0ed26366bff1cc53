package raw

import (
	"context"
	"fmt"

	"github.com/mcpfront/mcpfront/internal/budget"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// outlet sends one message of a call. hold has the room that a result has taken, and is nil for an event or a completion.
type outlet func(response *pb.CallsResponse, hold *budget.Hold) error

func (send outlet) event(event *pb.Event) error {
	return send(&pb.CallsResponse{Kind: &pb.CallsResponse_Event{Event: event}}, nil)
}

// answer serves a request, however it has come, and sends exactly one outcome.
// Otherwise it returns the status of a call that was given up, [budget.ErrNoRoom], or the error of send.
func (i *Instance) answer(ctx context.Context, request *pb.CallsRequest, send outlet) error {
	if !i.calls.enter() {
		return send.event(refusal(pb.RefusalKind_REFUSAL_KIND_UNAVAILABLE, "the instance is shutting down"))
	}
	defer i.calls.leave()
	ctx = withTrace(ctx, request)
	switch kind := request.GetKind().(type) {
	case *pb.CallsRequest_CallTool:
		return i.callTool(ctx, kind.CallTool, send)
	case *pb.CallsRequest_ReadResource:
		return i.readResource(ctx, kind.ReadResource, send)
	case *pb.CallsRequest_GetPrompt:
		return i.getPrompt(ctx, kind.GetPrompt, send)
	case *pb.CallsRequest_Complete:
		return i.complete(ctx, kind.Complete, send)
	case *pb.CallsRequest_ListResources:
		return i.listResources(ctx, kind.ListResources, send)
	default:
		return send.event(refusal(pb.RefusalKind_REFUSAL_KIND_NOT_FOUND, "the backend knows no such kind of request"))
	}
}

func (i *Instance) callTool(ctx context.Context, request *pb.CallToolRequest, send outlet) error {
	op := operation{method: &callTool, target: request.GetName(), arguments: request.GetArguments(), call: request.GetCall()}
	tool, found := i.find(KindTool, op.target).(Tool)
	if found && request.GetTask() != nil {
		return i.serveTask(ctx, op, request, tool, send)
	}
	return respond(ctx, i, op, send, toolResponse, func(ctx context.Context) (*pb.ToolResult, error) {
		if !found {
			return nil, notFound(KindTool, op.target)
		}
		return tool.Call(ctx, request)
	})
}

func toolResponse(result *pb.ToolResult) *pb.CallsResponse {
	return &pb.CallsResponse{Kind: &pb.CallsResponse_Tool{Tool: result}}
}

func (i *Instance) readResource(ctx context.Context, request *pb.ReadResourceRequest, send outlet) error {
	op := operation{method: &readResource, target: request.GetUri(), call: request.GetCall()}
	wrap := func(result *pb.ResourceResult) *pb.CallsResponse {
		return &pb.CallsResponse{Kind: &pb.CallsResponse_Resource{Resource: result}}
	}
	return respond(ctx, i, op, send, wrap, func(ctx context.Context) (*pb.ResourceResult, error) {
		read := i.reader(op.target)
		if read == nil {
			return nil, notFound(KindResource, op.target)
		}
		return read(ctx, request)
	})
}

func (i *Instance) listResources(ctx context.Context, request *pb.ListResourcesRequest, send outlet) error {
	op := operation{method: &listPage, target: request.GetPrefix(), call: request.GetCall()}
	wrap := func(page *pb.ResourcePage) *pb.CallsResponse {
		return &pb.CallsResponse{Kind: &pb.CallsResponse_Page{Page: page}}
	}
	return respond(ctx, i, op, send, wrap, func(ctx context.Context) (*pb.ResourcePage, error) {
		prefix, _ := i.find(KindPrefix, op.target).(Prefix)
		if prefix.List == nil {
			return nil, notFound(KindPrefix, op.target)
		}
		return prefix.list(ctx, request)
	})
}

func (i *Instance) getPrompt(ctx context.Context, request *pb.GetPromptRequest, send outlet) error {
	op := operation{method: &getPrompt, target: request.GetName(), call: request.GetCall()}
	wrap := func(result *pb.PromptResult) *pb.CallsResponse {
		return &pb.CallsResponse{Kind: &pb.CallsResponse_Prompt{Prompt: result}}
	}
	return respond(ctx, i, op, send, wrap, func(ctx context.Context) (*pb.PromptResult, error) {
		prompt, ok := i.find(KindPrompt, op.target).(Prompt)
		if !ok {
			return nil, notFound(KindPrompt, op.target)
		}
		return prompt.Get(ctx, request)
	})
}

// complete answers with suggestions or a failure. A completion that is refused, or asks a question, has no suggestions.
func (i *Instance) complete(ctx context.Context, request *pb.CompleteRequest, send outlet) error {
	op := operation{method: &complete, target: request.GetPrompt() + request.GetUriTemplate(), call: request.GetCall()}
	response, event, err := run(ctx, i, op, func(ctx context.Context) (*pb.CompleteResponse, error) {
		if suggest := i.completer(request); suggest != nil {
			return suggest(ctx, request)
		}
		return &pb.CompleteResponse{}, nil
	})
	switch {
	case err != nil:
		return err
	case event.GetFailure() != nil:
		return send.event(event)
	case event != nil:
		response = &pb.CompleteResponse{}
	}
	return send(&pb.CallsResponse{Kind: &pb.CallsResponse_Completion{Completion: response}}, nil)
}

func (i *Instance) completer(request *pb.CompleteRequest) CompleteFunc {
	if prompt, ok := i.find(KindPrompt, request.GetPrompt()).(Prompt); ok {
		return prompt.Complete
	}
	template, _ := i.find(KindTemplate, request.GetUriTemplate()).(Template)
	return template.Complete
}

func notFound(kind Kind, name string) error {
	return Refuse(pb.RefusalKind_REFUSAL_KIND_NOT_FOUND, fmt.Sprintf("there is no %s", Key{kind, name}))
}

// respond runs a handler, and sends its outcome. wrap makes a result a message.
func respond[R any](ctx context.Context, i *Instance, op operation, send outlet, wrap func(*R) *pb.CallsResponse, handle func(context.Context) (*R, error)) error {
	op.send, op.hold = send.event, new(i.budget.Hold())
	defer op.hold.Release()
	result, event, err := run(ctx, i, op, handle)
	switch {
	case err != nil:
		return err
	case event != nil:
		return send.event(event)
	}
	return send(wrap(result), op.hold)
}
