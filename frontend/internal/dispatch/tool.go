package dispatch

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/grpc"

	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/schema"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

var noArguments = jsontext.Value("{}")

func (d *Dispatcher) callTool(ctx context.Context, r *request.Request) (wire.Result, *wire.Error) {
	if _, refusal := d.Find(r); refusal != nil {
		return wire.Result{}, refusal
	}
	arguments := r.Params.Arguments
	if wire.IsAbsent(arguments) {
		arguments = noArguments
	} else if arguments.Kind() != '{' {
		return wire.Result{}, wire.Malformed("params.arguments must be an object")
	}
	admitted, invalid := r.Entry.Input.Admit(ctx, arguments, schema.MaxDepth)
	if r.HTTP != nil && r.Version == wire.Version && len(r.Entry.Input.Headers) > 0 {
		err := r.Entry.Input.CheckHeaders(arguments, func(name string) (string, bool, error) { return wire.Mirrored(r.HTTP.Header, name) })
		if err != nil {
			return wire.Result{}, wire.HeaderMismatch("%v", err)
		}
	}
	if invalid != nil {
		r.Problem = "invalid_arguments"
		return wire.ToolError("invalid arguments: " + invalid.Error()), nil
	}
	return forward(ctx, d, r, func(ctx context.Context, client pb.BackendServiceClient, call *pb.Call) (grpc.ServerStreamingClient[pb.CallToolResponse], error) {
		return client.CallTool(ctx, &pb.CallToolRequest{Call: call, Name: r.Entry.Declared, Arguments: admitted})
	}, func(response *pb.CallToolResponse) (wire.Result, error) {
		return toolResult(response.GetResult(), r.Entry.PlainOutput)
	})
}

func toolResult(result *pb.ToolResult, plain bool) (wire.Result, error) {
	if result == nil {
		return wire.Result{}, nil
	}
	output := &wire.ToolOutput{Content: result.GetContent(), IsError: result.GetIsError(), PlainOutput: plain}
	if !output.IsError {
		output.Structured = result.GetStructuredContent()
	}
	if len(output.Structured) > 0 && !jsontext.Value(output.Structured).IsValid(jsontext.AllowDuplicateNames(true)) {
		return wire.Result{}, errors.New("the structured content is not JSON")
	}
	for _, block := range output.Content {
		if err := wire.CheckContent(block); err != nil {
			return wire.Result{}, err
		}
	}
	meta, err := wire.ResultMeta(result.GetMeta())
	return wire.Result{Body: output, Meta: meta}, err
}
