//go:build linux

package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/bench/internal/work"
)

// backends is one gRPC server that stands for every instance. It has its
// answers ready, and leaves the load's cores to the load.
type backends struct {
	pb.UnimplementedBackendServiceServer
	pb.UnimplementedStreamServiceServer
	address string
	// instances holds each *instance by its id.
	instances sync.Map
	small     *pb.CallToolResponse
	// large holds the encoded answers, which all calls share.
	large map[string]mem.SliceBuffer
}

func answer(result *pb.ToolResult) *pb.CallToolResponse {
	return &pb.CallToolResponse{Kind: &pb.CallToolResponse_Result{Result: result}}
}

func startBackends() *backends {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	b := &backends{address: listener.Addr().String(), small: answer(&pb.ToolResult{StructuredContent: []byte(work.Answer)}), large: map[string]mem.SliceBuffer{}}
	for _, result := range largeResults {
		b.large[result.tool()] = must(proto.Marshal(answer(result.encode())))
	}
	for name, result := range heavyResults() {
		b.large[name] = must(proto.Marshal(answer(result)))
	}
	server := newGRPCServer()
	reflection.Register(server)
	pb.RegisterBackendServiceServer(server, b)
	pb.RegisterStreamServiceServer(server, b)
	go func() { check(server.Serve(listener)) }()
	return b
}

func newGRPCServer() *grpc.Server {
	return grpc.NewServer(grpc.StaticStreamWindowSize(4<<20), grpc.StaticConnWindowSize(16<<20),
		grpc.MaxRecvMsgSize(17<<20), grpc.ForceServerCodecV2(preEncoded{encoding.GetCodecV2("proto")}))
}

// preEncoded sends bytes as they are.
type preEncoded struct{ encoding.CodecV2 }

func (c preEncoded) Marshal(message any) (mem.BufferSlice, error) {
	if encoded, ok := message.(mem.SliceBuffer); ok {
		return mem.BufferSlice{encoded}, nil
	}
	return c.CodecV2.Marshal(message)
}

func (b *backends) Describe(ctx context.Context, _ *pb.DescribeRequest) (*pb.DescribeResponse, error) {
	found, ok := b.instances.Load(strings.Join(metadata.ValueFromIncomingContext(ctx, contract.InstanceIDKey), ""))
	if !ok {
		return nil, status.Error(codes.Unavailable, "the instance has left")
	}
	return found.(*instance).described.Load(), nil
}

func (b *backends) CallTool(request *pb.CallToolRequest, stream grpc.ServerStreamingServer[pb.CallToolResponse]) error {
	return b.answer(request, stream)
}

// Calls answers as CallTool does. A tool's result has the same bytes in the responses of both.
func (b *backends) Calls(stream grpc.BidiStreamingServer[pb.CallsRequest, pb.CallsResponse]) error {
	for {
		request, err := stream.Recv()
		if err == nil {
			err = b.answer(request.GetCallTool(), stream)
		}
		if err != nil {
			return err
		}
	}
}

func (b *backends) answer(request *pb.CallToolRequest, stream grpc.ServerStream) error {
	if large := b.large[request.GetName()]; large != nil {
		return stream.SendMsg(large)
	}
	if !strings.Contains(string(request.GetArguments()), work.Arguments) {
		return status.Error(codes.Internal, "the arguments did not arrive")
	}
	return stream.SendMsg(b.small)
}

// tool is like the small one, with a schema of its own.
func tool(name string) *pb.Tool {
	return &pb.Tool{
		Name: name, Description: "How many units of a product are left after an order.",
		InputSchema: fmt.Appendf(nil, `{"title":%q,"type":"object","properties":{"productCode":{"type":"string"},"quantity":{"type":"integer"}},`+
			`"required":["productCode","quantity"],"additionalProperties":false}`, name),
	}
}

func shop() *pb.DescribeResponse {
	manifest := &pb.Manifest{Tools: []*pb.Tool{tool(work.Tool)}, UriPrefixes: []*pb.UriPrefix{{Prefix: "stock://"}}, KeepsAddedHeaders: true, ReusesStreams: true}
	for _, result := range largeResults {
		manifest.Tools = append(manifest.Tools, tool(result.tool()))
	}
	return &pb.DescribeResponse{Digest: "shop", Manifest: manifest}
}

// many has 50 tools, whose schemas differ with the version.
func many(backend string, version int) *pb.DescribeResponse {
	manifest := &pb.Manifest{ReusesStreams: true}
	for i := range 50 {
		manifest.Tools = append(manifest.Tools, tool(fmt.Sprintf("%s_%02d_v%d", backend, i, version)))
	}
	return &pb.DescribeResponse{Digest: fmt.Sprint("v", version), Manifest: manifest}
}

// instance does not renew its lease unless told to. The frontends then keep it, by asking it.
type instance struct {
	*pb.Instance
	backends  *backends
	frontend  *server
	described atomic.Pointer[pb.DescribeResponse]
}

func (b *backends) join(frontend *server, name string, described *pb.DescribeResponse) *instance {
	i := &instance{Instance: &pb.Instance{Backend: name, Id: rand.Text(), Secret: rand.Text()}, backends: b, frontend: frontend}
	b.instances.Store(i.GetId(), i)
	i.offer(described)
	return i
}

func (i *instance) offer(described *pb.DescribeResponse) {
	i.described.Store(described)
	i.renew()
}

func (i *instance) renew() {
	must(i.frontend.registry.Register(context.Background(), &pb.RegisterRequest{Instance: i.Instance, Address: i.backends.address, ManifestDigest: i.described.Load().GetDigest()}))
}

func (i *instance) leave() {
	must(i.frontend.registry.Deregister(context.Background(), &pb.DeregisterRequest{Instance: i.Instance}))
	i.backends.instances.Delete(i.GetId())
}

func (i *instance) notify(uri string) {
	response := must(i.frontend.registry.Notify(context.Background(), &pb.NotifyRequest{Instance: i.Instance, Resources: []*pb.ResourceChange{{Uri: uri}}}))
	if len(response.GetRefused()) > 0 {
		check(fmt.Errorf("the change was refused: %v", response))
	}
}

// keepLeases renews as the library does, each instance every third of a lease, until stop is called.
func keepLeases(instances []*instance) (stop func()) {
	ticker := time.NewTicker(10 * time.Second / 3 / time.Duration(len(instances)))
	var renewing sync.WaitGroup
	var stopped atomic.Bool
	renewing.Go(func() {
		for turn := 0; !stopped.Load(); turn++ {
			instances[turn%len(instances)].renew()
			<-ticker.C
		}
	})
	return func() {
		stopped.Store(true)
		renewing.Wait()
	}
}
