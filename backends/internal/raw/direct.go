package raw

import (
	"context"

	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/hosting"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// RunDirect is [Instance.Run] for an instance that is called from its own process, without gRPC.
// Before the instance registers, RunDirect gives offer the server that takes those calls.
func (i *Instance) RunDirect(ctx context.Context, registry pb.RegistryServiceClient, offer func(hosting.Server)) error {
	i.budget = budget.From(ctx)
	offer(direct{i})
	return i.Run(ctx, InProcess(registry), InProcessAddress)
}

// direct is the server that [Instance.RunDirect] offers. It checks no id or secret, since only the code that runs the instance can reach it.
type direct struct{ instance *Instance }

func (d direct) Describe(_ context.Context, request *pb.DescribeRequest) (*pb.DescribeResponse, error) {
	return d.instance.describe(request)
}

func (d direct) Answer(ctx context.Context, request *pb.CallsRequest, send func(*pb.CallsResponse) error) error {
	return d.instance.answer(ctx, request, func(response *pb.CallsResponse, _ *budget.Hold) error { return send(response) })
}
