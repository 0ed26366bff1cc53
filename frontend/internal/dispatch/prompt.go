package dispatch

import (
	"context"

	"github.com/go-json-experiment/json"
	"google.golang.org/grpc"

	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

func (d *Dispatcher) getPrompt(ctx context.Context, r *request.Request) (wire.Result, *wire.Error) {
	if _, refusal := d.Find(r); refusal != nil {
		return wire.Result{}, refusal
	}
	var arguments map[string]string
	if !wire.IsAbsent(r.Params.Arguments) && json.Unmarshal(r.Params.Arguments, &arguments) != nil {
		return wire.Result{}, wire.Malformed("params.arguments must be an object of strings")
	}
	for _, name := range r.Entry.Required {
		if _, given := arguments[name]; !given {
			return wire.Result{}, wire.InvalidParams("the prompt needs the argument %q", name)
		}
	}
	return forward(ctx, d, r, func(ctx context.Context, client pb.BackendServiceClient, call *pb.Call) (grpc.ServerStreamingClient[pb.GetPromptResponse], error) {
		return client.GetPrompt(ctx, &pb.GetPromptRequest{Call: call, Name: r.Entry.Declared, Arguments: arguments})
	}, func(response *pb.GetPromptResponse) (wire.Result, error) {
		result := response.GetResult()
		if result == nil {
			return wire.Result{}, nil
		}
		for _, message := range result.GetMessages() {
			if err := wire.CheckContent(message.GetContent()); err != nil {
				return wire.Result{}, err
			}
		}
		meta, err := wire.ResultMeta(result.GetMeta())
		return wire.Result{Body: &wire.PromptOutput{Description: result.GetDescription(), Messages: result.GetMessages()}, Meta: meta}, err
	})
}
