package registry

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"regexp"
	"strconv"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/recovery"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const minSecret = 16

var hostPattern = regexp.MustCompile(`^[A-Za-z0-9._:-]{0,253}$`)

// NewServer returns a gRPC server of the registry service.
func (r *Registry) NewServer(options ...grpc.ServerOption) *grpc.Server {
	recovered := recovery.WithRecoveryHandlerContext(func(ctx context.Context, cause any) error {
		r.options.Logger.ErrorContext(ctx, "the registry panicked", "cause", cause)
		return status.Error(codes.Internal, "internal error")
	})
	server := grpc.NewServer(append(options, grpc.UnaryInterceptor(recovery.UnaryServerInterceptor(recovered)))...)
	pb.RegisterRegistryServiceServer(server, remote{registry: r})
	return server
}

// remote serves the instances of other processes.
type remote struct {
	pb.UnimplementedRegistryServiceServer
	registry *Registry
}

func (s remote) Register(ctx context.Context, request *pb.RegisterRequest) (response *pb.RegisterResponse, err error) {
	a, err := s.admitted(ctx, request.GetInstance())
	if err == nil {
		a.address, err = address(ctx, request.GetAddress())
	}
	if err == nil {
		response, err = s.registry.register(ctx, a, request.GetManifestDigest(), nil)
	}
	s.registry.noteOutcome(ctx, a.backend, err)
	return response, err
}

func (s remote) Deregister(ctx context.Context, request *pb.DeregisterRequest) (*pb.DeregisterResponse, error) {
	a, err := s.admitted(ctx, request.GetInstance())
	if err != nil {
		return nil, err
	}
	return &pb.DeregisterResponse{}, s.registry.deregister(ctx, a)
}

func (s remote) Notify(ctx context.Context, request *pb.NotifyRequest) (*pb.NotifyResponse, error) {
	a, err := s.admitted(ctx, request.GetInstance())
	if err != nil {
		return nil, err
	}
	return s.registry.notify(ctx, a, request)
}

func (s remote) admitted(ctx context.Context, instance *pb.Instance) (announcement, error) {
	a, invalid := identify(instance)
	token, denied := s.registry.authorize(ctx, a.backend)
	a.token = token
	if status.Code(denied) == codes.Unauthenticated {
		return a, denied
	}
	return a, cmp.Or(invalid, denied)
}

func identify(instance *pb.Instance) (announcement, error) {
	if err := contract.CheckName(instance.GetBackend(), contract.MaxBackendName); err != nil {
		return announcement{}, status.Errorf(codes.InvalidArgument, "instance.backend %.80q: %v", instance.GetBackend(), err)
	}
	a := announcement{backend: instance.GetBackend(), id: instance.GetId(), secret: instance.GetSecret()}
	if err := contract.CheckName(a.id, contract.MaxName); err != nil {
		return a, status.Errorf(codes.InvalidArgument, "instance.id: %v", err)
	}
	if len(a.secret) < minSecret || contract.CheckName(a.secret, contract.MaxName) != nil {
		return a, status.Errorf(codes.InvalidArgument, `instance.secret has %d to %d characters of A-Z, a-z, 0-9, "_", "-" and "."`, minSecret, contract.MaxName)
	}
	return a, nil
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

// InProcess returns the registry as a backend inside this process sees it.
// dial connects to that backend, and registered is called after each registration.
func (r *Registry) InProcess(dial func(context.Context) (net.Conn, error), registered func()) pb.RegistryServiceClient {
	return inProcess{r, dial, registered}
}

type inProcess struct {
	registry   *Registry
	dial       dialer
	registered func()
}

func (c inProcess) Register(ctx context.Context, request *pb.RegisterRequest, _ ...grpc.CallOption) (response *pb.RegisterResponse, err error) {
	defer c.registered()
	a, err := identify(request.GetInstance())
	if err == nil {
		response, err = c.registry.register(ctx, a, request.GetManifestDigest(), c.dial)
	}
	c.registry.noteOutcome(ctx, a.backend, err)
	return response, err
}

func (c inProcess) Deregister(ctx context.Context, request *pb.DeregisterRequest, _ ...grpc.CallOption) (*pb.DeregisterResponse, error) {
	a, err := identify(request.GetInstance())
	if err != nil {
		return nil, err
	}
	// No other replica routes to it, so none needs to hear.
	_ = c.registry.deregister(ctx, a)
	return &pb.DeregisterResponse{}, nil
}

func (c inProcess) Notify(ctx context.Context, request *pb.NotifyRequest, _ ...grpc.CallOption) (*pb.NotifyResponse, error) {
	a, err := identify(request.GetInstance())
	if err != nil {
		return nil, err
	}
	return c.registry.notify(ctx, a, request)
}
