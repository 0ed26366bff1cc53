package registry

import (
	"context"

	"google.golang.org/grpc"

	"github.com/mcpfront/mcpfront/frontend/internal/membership"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// ReportTasks needs a token for the backend, but no registration: an instance reports
// through a frontend that has only just started, and for as long as its own drain takes.
func (s remote) ReportTasks(ctx context.Context, request *pb.ReportTasksRequest) (*pb.ReportTasksResponse, error) {
	instance, err := s.authenticate(ctx, request.GetInstance())
	if err != nil {
		return nil, err
	}
	return s.registry.reportTasks(ctx, instance, request)
}

func (c inProcess) ReportTasks(ctx context.Context, request *pb.ReportTasksRequest, _ ...grpc.CallOption) (*pb.ReportTasksResponse, error) {
	instance, err := identify(request.GetInstance())
	if err != nil {
		return nil, err
	}
	return c.registry.reportTasks(ctx, instance, request)
}

func (r *Registry) reportTasks(ctx context.Context, instance membership.Instance, request *pb.ReportTasksRequest) (*pb.ReportTasksResponse, error) {
	verdicts, err := r.options.Tasks.Report(ctx, instance.Backend, instance.ID, request.GetReports())
	return &pb.ReportTasksResponse{Verdicts: verdicts}, statusOf(err)
}
