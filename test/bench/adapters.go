//go:build linux

package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/mcpfront/mcpfront/test/bench/internal/work"
)

// stockFile is the small tool as a gRPC service.
const stockFile = `file { name: "stock.proto" syntax: "proto3"
	message_type { name: "Query" field { name: "product_code" number: 1 type: TYPE_STRING } field { name: "quantity" number: 2 type: TYPE_INT32 } }
	message_type { name: "Units" field { name: "available" number: 1 type: TYPE_INT32 } }
	service { name: "Stock" method { name: "Get" input_type: ".Query" output_type: ".Units" } } }`

// startStockService returns the address of the service of stockFile, and the path of its descriptor set.
func startStockService() (address, descriptors string) {
	var set descriptorpb.FileDescriptorSet
	check(prototext.Unmarshal([]byte(stockFile), &set))
	check(os.WriteFile(inScratch("stock.binpb"), must(proto.Marshal(&set)), 0o600))
	units := mem.SliceBuffer(must(proto.Marshal(wrapperspb.Int32(int32(work.Look(work.Query{ProductCode: "COMIC_BOOKS", Quantity: 2}).Available)))))
	listener, server := must(net.Listen("tcp", "127.0.0.1:0")), newGRPCServer()
	server.RegisterService(&grpc.ServiceDesc{ServiceName: "Stock", Methods: []grpc.MethodDesc{{
		MethodName: "Get",
		Handler: func(_ any, _ context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
			return units, decode(&emptypb.Empty{})
		},
	}}}, nil)
	go func() { check(server.Serve(listener)) }()
	return listener.Addr().String(), inScratch("stock.binpb")
}

// adapters compares the small call through each kind of adapter with a floor that calls the same kind of service.
func (b *bench) adapters() {
	address, descriptors := startStockService()
	api, mcp := startSmallAPI(), httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serveMCP(w, r, "") }))
	defer api.Close()
	defer mcp.Close()
	for _, kind := range []struct{ name, entry, tool, service string }{
		{"gRPC", fmt.Sprintf("grpc: {target: %q, descriptor_set: %q}", address, descriptors), "Stock_Get", b.backends.address},
		{"REST", fmt.Sprintf("openapi: {spec: %q}", api.URL+"/openapi.json"), work.Tool, "GET " + api.URL + "/stock?productCode=COMIC_BOOKS&quantity=2"},
		{"MCP", fmt.Sprintf("mcp: {url: %q}", mcp.URL), work.Tool, "POST " + mcp.URL},
	} {
		heading("A small call through the " + kind.name + " adapter inside the frontend: the server's CPU, with 64 connections")
		adapted := func() *job {
			return b.startFrontend("mcpfront", "backends: [{name: stock, "+kind.entry+"}]\n").call(kind.tool, work.Answer)
		}
		all := b.costs(connections, b.startPeer("floor", "floor", kind.service).smallCall(), b.startTunedFloor(kind.service).smallCall(), adapted())
		met := judge("mcpfront / floor", all[2].over(all[0]), "", 1.6)
		show("mcpfront / floor with the minimum heap", all[2].over(all[1]), "")
		b.explainCPU(met, connections, adapted)
		b.stopAll()
	}
}
