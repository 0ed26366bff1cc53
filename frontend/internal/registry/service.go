package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/recovery"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/mcpfront/mcpfront/frontend/internal/membership"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const minSecret = 16

var hostPattern = regexp.MustCompile(`^[A-Za-z0-9._:-]{0,253}$`)

// NewServer returns a gRPC server of the registry service and the task service.
func (r *Registry) NewServer(options ...grpc.ServerOption) *grpc.Server {
	recovered := recovery.WithRecoveryHandlerContext(func(ctx context.Context, cause any) error {
		r.options.Logger.ErrorContext(ctx, "the registry panicked", "cause", cause)
		return status.Error(codes.Internal, "internal error")
	})
	// After Redis has lost a task, one report holds both its arguments and its result.
	largest := grpc.MaxRecvMsgSize(2*r.options.Dialer.MaxMessageBytes + 4<<20)
	server := grpc.NewServer(append(options, largest, grpc.UnaryInterceptor(recovery.UnaryServerInterceptor(recovered)))...)
	pb.RegisterTaskServiceServer(server, remote{registry: r})
	pb.RegisterRegistryServiceServer(server, remote{registry: r})
	return server
}

// remote serves the instances of other processes.
type remote struct {
	pb.UnimplementedRegistryServiceServer
	pb.UnimplementedTaskServiceServer
	registry *Registry
}

func (s remote) Register(ctx context.Context, request *pb.RegisterRequest) (response *pb.RegisterResponse, err error) {
	instance, err := s.authenticate(ctx, request.GetInstance())
	if err == nil {
		instance.Address, err = address(ctx, request.GetAddress())
	}
	if err == nil {
		response, err = s.registry.register(ctx, instance, request, nil)
	}
	return response, s.registry.registrationStatus(ctx, instance, err)
}

func (s remote) Deregister(ctx context.Context, request *pb.DeregisterRequest) (*pb.DeregisterResponse, error) {
	instance, err := s.authenticate(ctx, request.GetInstance())
	if err == nil {
		err = s.registry.deregister(ctx, instance)
	}
	return &pb.DeregisterResponse{}, statusOf(err)
}

func (s remote) Notify(ctx context.Context, request *pb.NotifyRequest) (response *pb.NotifyResponse, err error) {
	instance, err := s.authenticate(ctx, request.GetInstance())
	if err == nil {
		response, err = s.registry.notify(ctx, instance, request)
	}
	return response, statusOf(err)
}

// authenticate checks what an RPC says of its instance, and its registry token.
func (s remote) authenticate(ctx context.Context, stated *pb.Instance) (membership.Instance, error) {
	instance, invalid := identify(stated)
	token, denied := s.registry.authorize(ctx, instance.Backend)
	instance.Token = token
	if status.Code(denied) == codes.Unauthenticated {
		return instance, denied
	}
	return instance, cmp.Or(invalid, denied)
}

func identify(stated *pb.Instance) (membership.Instance, error) {
	if err := contract.CheckName(stated.GetBackend(), contract.MaxBackendName); err != nil {
		return membership.Instance{}, status.Errorf(codes.InvalidArgument, "instance.backend %.80q: %v", stated.GetBackend(), err)
	}
	instance := membership.Instance{Key: membership.Key{Backend: stated.GetBackend(), ID: stated.GetId()}, Secret: stated.GetSecret()}
	if err := contract.CheckName(instance.ID, contract.MaxName); err != nil {
		return instance, status.Errorf(codes.InvalidArgument, "instance.id: %v", err)
	}
	if len(instance.Secret) < minSecret || contract.CheckName(instance.Secret, contract.MaxName) != nil {
		return instance, status.Errorf(codes.InvalidArgument,
			`instance.secret has %d to %d characters of A-Z, a-z, 0-9, "_", "-" and "."`, minSecret, contract.MaxName)
	}
	return instance, nil
}

// statusOf gives an error the code that the contract has for it. After one that it does not name, the instance tries again.
func statusOf(err error) error {
	if _, isStatus := status.FromError(err); isStatus {
		return err
	}
	switch {
	case errors.Is(err, membership.ErrWrongSecret):
		return status.Error(codes.PermissionDenied, err.Error())
	case errors.Is(err, membership.ErrUnknown):
		return status.Error(codes.FailedPrecondition, err.Error())
	default:
		return status.Error(codes.Unavailable, err.Error())
	}
}

// registrationStatus is statusOf, and puts a refusal on the status page if the instance is still there to get it.
func (r *Registry) registrationStatus(ctx context.Context, instance membership.Instance, err error) error {
	if err != nil && ctx.Err() == nil {
		r.refusals.note(instance.Backend, err)
	}
	return statusOf(err)
}

// address fills in the RPC's source where an instance names no host.
func address(ctx context.Context, announced string) (string, error) {
	host, port, err := net.SplitHostPort(announced)
	if number, _ := strconv.Atoi(port); err != nil || number < 1 || number > 65535 || !hostPattern.MatchString(host) {
		return "", status.Errorf(codes.InvalidArgument, `the address %.300q must be "host:port" or ":port"`, announced)
	}
	if source, ok := peer.FromContext(ctx); ok && (host == "" || net.ParseIP(host).IsUnspecified()) {
		host, _, _ = net.SplitHostPort(fmt.Sprint(source.Addr))
	}
	return net.JoinHostPort(host, port), nil
}
