package registry

import (
	"context"

	"google.golang.org/grpc"

	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// InProcess returns the registry as a backend inside this process sees it. It is a [pb.TaskServiceClient] too.
// port leads to that backend, and registered is called after each registration, unless the
// backend was lent a manifest, and so is about to register again.
func (r *Registry) InProcess(port *instances.Port, registered func()) pb.RegistryServiceClient {
	return inProcess{r, port, registered}
}

type inProcess struct {
	registry   *Registry
	port       *instances.Port
	registered func()
}

func (c inProcess) Register(ctx context.Context, request *pb.RegisterRequest, _ ...grpc.CallOption) (response *pb.RegisterResponse, err error) {
	// Only after a reading of Redis is it known what the same backend has inside other replicas.
	select {
	case <-c.registry.triedRedis:
	case <-ctx.Done():
	}
	instance, err := identify(request.GetInstance())
	if err == nil {
		response, err = c.registry.register(ctx, instance, request, c.port)
	}
	if response.GetLentManifest() == nil {
		c.registered()
	}
	return response, c.registry.registrationStatus(ctx, instance, err)
}

func (c inProcess) Deregister(ctx context.Context, request *pb.DeregisterRequest, _ ...grpc.CallOption) (*pb.DeregisterResponse, error) {
	instance, err := identify(request.GetInstance())
	if err != nil {
		return nil, err
	}
	_ = c.registry.deregister(ctx, instance) // It fails only when the frontend has stopped, which withdraws the instance too.
	return &pb.DeregisterResponse{}, nil
}

func (c inProcess) Notify(ctx context.Context, request *pb.NotifyRequest, _ ...grpc.CallOption) (response *pb.NotifyResponse, err error) {
	instance, err := identify(request.GetInstance())
	if err == nil {
		response, err = c.registry.notify(ctx, instance, request)
	}
	return response, statusOf(err)
}
