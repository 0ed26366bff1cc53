package grpcadapter_test

import (
	"context"
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/grpcadapter"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func adapt(t *testing.T, config grpcadapter.Config, options adapter.Options, settings frontend.BackendSettings) *fronttest.Adapted {
	t.Helper()
	options.Logger = fronttest.NewLog(t).Logger()
	adapted, err := grpcadapter.New("shop", config, options)
	fronttest.Check(t, err)
	return fronttest.Adapt(t, adapted, frontend.Config{Backends: map[string]frontend.BackendSettings{"shop": settings}})
}

func compile(t *testing.T, folder string, names ...string) (files []protoreflect.FileDescriptor) {
	t.Helper()
	compiler := protocompile.Compiler{SourceInfoMode: protocompile.SourceInfoStandard, Resolver: protocompile.CompositeResolver{
		&protocompile.SourceResolver{ImportPaths: []string{folder}},
		protocompile.ResolverFunc(func(path string) (protocompile.SearchResult, error) {
			file, err := protoregistry.GlobalFiles.FindFileByPath(path)
			return protocompile.SearchResult{Desc: file}, err
		}),
	}}
	compiled, err := compiler.Compile(context.Background(), names...)
	fronttest.Check(t, err)
	for _, file := range compiled {
		files = append(files, file)
	}
	return files
}

// encodeSet leaves the imports out, as protoc does by default.
func encodeSet(t *testing.T, files []protoreflect.FileDescriptor) string {
	t.Helper()
	var set descriptorpb.FileDescriptorSet
	for _, file := range files {
		set.File = append(set.File, protodesc.ToFileDescriptorProto(file))
	}
	encoded, err := proto.Marshal(&set)
	fronttest.Check(t, err)
	return string(encoded)
}

// listen serves until the test ends or the server is stopped.
func listen(t *testing.T, address string, server *grpc.Server) {
	t.Helper()
	listener := testenv.Listen(t, address)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
}

// shop serves the .proto files of testdata without generated code.
type shop struct {
	protoregistry.Files
	services []string
}

func startShop(t *testing.T, address string, services []string, options ...grpc.ServerOption) *grpc.Server {
	t.Helper()
	s := &shop{services: services}
	for _, file := range compile(t, "testdata", "shop.proto", "gifts.proto", "bank.proto") {
		fronttest.Check(t, s.RegisterFile(file))
	}
	server := grpc.NewServer(append(options, grpc.UnknownServiceHandler(s.handle))...)
	grpc_reflection_v1.RegisterServerReflectionServer(server, reflection.NewServerV1(reflection.ServerOptions{Services: s, DescriptorResolver: s}))
	listen(t, address, server)
	return server
}

// adaptShop is the Stock service behind a frontend.
func adaptShop(t *testing.T, options adapter.Options, settings frontend.BackendSettings) *fronttest.Adapted {
	t.Helper()
	address := testenv.Address(t)
	startShop(t, address, []string{"shop.Stock"})
	return adapt(t, grpcadapter.Config{Target: address}, options, settings)
}

func (s *shop) GetServiceInfo() map[string]grpc.ServiceInfo {
	infos := map[string]grpc.ServiceInfo{}
	for _, name := range s.services {
		infos[name] = grpc.ServiceInfo{}
	}
	return infos
}

func (s *shop) handle(_ any, stream grpc.ServerStream) error {
	full, _ := grpc.MethodFromServerStream(stream)
	found, err := s.FindDescriptorByName(protoreflect.FullName(strings.ReplaceAll(full[1:], "/", ".")))
	if err != nil {
		return status.Error(codes.Unimplemented, full)
	}
	request := dynamicpb.NewMessage(found.(protoreflect.MethodDescriptor).Input())
	if err := stream.RecvMsg(request); err != nil {
		return err
	}
	field := func(name protoreflect.Name) protoreflect.Value {
		return request.Get(request.Descriptor().Fields().ByName(name))
	}
	switch path.Base(full) {
	case "Metadata":
		md, _ := metadata.FromIncomingContext(stream.Context())
		return stream.SendMsg(wrapperspb.String(fmt.Sprint(map[string][]string(md))))
	case "Fail":
		return failure(codes.Code(field("count").Int()))
	case "Pack":
		return stream.SendMsg(&anypb.Any{TypeUrl: "type.googleapis.com/" + field("name").String(), Value: []byte("\n\x02hi")})
	case "Watch":
		return watch(stream, request, field("count").Int(), field("name").String())
	default:
		return stream.SendMsg(request)
	}
}

func watch(stream grpc.ServerStream, item proto.Message, count int64, then string) error {
	for range count {
		if err := stream.SendMsg(item); err != nil {
			return err
		}
	}
	switch then {
	case "hang":
		<-stream.Context().Done()
		return status.FromContextError(stream.Context().Err()).Err()
	case "fail":
		return failure(codes.OutOfRange)
	default:
		return nil
	}
}

func failure(code codes.Code) error {
	detailed, err := status.New(code, "the service's words").WithDetails(
		&errdetails.BadRequest{FieldViolations: []*errdetails.BadRequest_FieldViolation{{Field: "count", Description: "must be even"}}},
		&errdetails.DebugInfo{Detail: "a stack trace"},
	)
	if err != nil {
		return err
	}
	return detailed.Err()
}
