package hosting

import (
	"context"
	"net"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Server is an instance of a backend that code in the same process calls without gRPC, under the same contract.
type Server interface {
	Describe(context.Context, *pb.DescribeRequest) (*pb.DescribeResponse, error)
	// Answer serves one request of StreamService.Calls, whose time limit is that of ctx. It
	// owns the request. It never calls send concurrently, and send must copy what it keeps.
	// Its error is a gRPC status, [budget.ErrNoRoom], or that of send.
	Answer(ctx context.Context, request *pb.CallsRequest, send func(*pb.CallsResponse) error) error
}

// DirectListener is the listener that a frontend gives an embedded backend.
type DirectListener interface {
	net.Listener
	// Offer has the frontend call server instead of connecting. It must come before the first registration.
	Offer(server Server)
}
