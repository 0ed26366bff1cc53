package dispatch

import (
	"context"
	"maps"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const maxCompletions = 100

func (d *Dispatcher) complete(ctx context.Context, r *request.Request) (wire.Result, *wire.Error) {
	if _, refusal := d.Find(r); refusal != nil {
		return wire.Result{}, refusal
	}
	asked := &pb.CompleteRequest{Argument: r.Params.Argument.Name, Value: r.Params.Argument.Value, Resolved: r.Params.Context.Arguments}
	switch r.Entry.Kind {
	case catalog.Prompt:
		asked.Target = &pb.CompleteRequest_Prompt{Prompt: r.Entry.Declared}
	case catalog.Template:
		asked.Target = &pb.CompleteRequest_UriTemplate{UriTemplate: r.Entry.Declared}
	default:
		return completion(&pb.CompleteResponse{}), nil
	}
	return d.reach(ctx, r, func(ctx context.Context, client pb.BackendServiceClient, call *pb.Call) outcome {
		asked.Call = call
		response, err := client.Complete(ctx, asked)
		if status.Code(err) == codes.Unimplemented {
			response, err = &pb.CompleteResponse{}, nil
		}
		if err != nil {
			return outcome{err: err, sent: true}
		}
		if r.Entry.Kind == catalog.Template {
			d.withhold(r, response)
		}
		return outcome{result: completion(response)}
	})
}

// withhold removes the values that lead to a resource which the caller may not use.
func (d *Dispatcher) withhold(r *request.Request, response *pb.CompleteResponse) {
	view, values := d.Registry.Catalog().View(r.Endpoint.View), map[string]string{}
	maps.Copy(values, r.Params.Context.Arguments)
	offered := len(response.Values)
	response.Values = slices.DeleteFunc(response.Values, func(value string) bool {
		values[r.Params.Argument.Name] = value
		return view.Withholds(r.Entry.Expand(values), r.Caller.May)
	})
	if len(response.Values) < offered {
		response.Total = 0
	}
}

func completion(response *pb.CompleteResponse) wire.Result {
	type values struct {
		Values  []string `json:"values"`
		Total   uint32   `json:"total,omitzero"`
		HasMore bool     `json:"hasMore"`
	}
	all := response.GetValues()
	return wire.Result{Body: wire.Object(wire.Marshal(struct {
		Completion values `json:"completion"`
	}{values{all[:min(len(all), maxCompletions)], response.GetTotal(), response.GetHasMore() || len(all) > maxCompletions}}))}
}
