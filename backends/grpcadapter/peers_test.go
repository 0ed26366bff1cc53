package grpcadapter_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/grpc"
	channelz "google.golang.org/grpc/channelz/service"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1alpha"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/grpcadapter"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/internal/schema"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// startRouteGuide runs grpc-go's example, and returns its address and the folder of its .proto file.
func startRouteGuide(t *testing.T) (address, protos string) {
	t.Helper()
	inModule := func(args ...string) string {
		command := exec.Command(testenv.Program(t, "go"), args...)
		command.Dir, command.Stderr = "testdata/routeguide", t.Output()
		output, err := command.Output()
		fronttest.Check(t, err)
		return strings.TrimSpace(string(output))
	}
	const examples = "google.golang.org/grpc/examples"
	program := filepath.Join(t.TempDir(), "server")
	inModule("build", "-buildvcs=false", "-o", program, examples+"/route_guide/server")
	port := testenv.Port(testenv.Address(t))
	testenv.Start(t, program, "-port", port).WaitListening("localhost:" + port)
	return "localhost:" + port, inModule("list", "-f", "{{.Dir}}", examples+"/route_guide/routeguide")
}

func TestRouteGuideBecomesTools(t *testing.T) {
	t.Parallel()
	address, protos := startRouteGuide(t)
	bare := adapt(t, grpcadapter.Config{Target: address}, adapter.Options{}, frontend.BackendSettings{})
	fronttest.Contains(t, bare.Skipped(), "shop: cannot load the service: the server has no reflection service", "descriptor_set")

	set := testenv.WriteFile(t, "guide.binpb", encodeSet(t, compile(t, protos, "route_guide.proto")))
	front := adapt(t, grpcadapter.Config{Target: address, DescriptorSet: set, MaxStreamMessages: 3}, adapter.Options{}, frontend.BackendSettings{})
	if got := front.ToolNames(); got != "RouteGuide_GetFeature RouteGuide_ListFeatures" {
		t.Errorf("tools: %s", got)
	}
	fronttest.Contains(t, front.Skipped(), "RouteGuide_RecordRoute: the method takes a stream of requests", "RouteGuide_RouteChat: the method takes a stream")
	fronttest.Contains(t, front.Tool("RouteGuide_GetFeature").Description, "Obtains the feature at a given position.")
	fronttest.Contains(t, front.Call("RouteGuide_GetFeature", `{"latitude":409146138,"longitude":-746188906}`), `"name":"Berkshire Valley Management Area Trail, Jefferson, NJ, USA"`)
	fronttest.Contains(t, front.Call("RouteGuide_GetFeature", `{"latitude":"north"}`), "isError: ", "latitude")

	heard := fronttest.NewLog(t)
	text := front.Replica.Connect(heard.Options()).CallWith(mcp.Meta{"progressToken": 1}, "RouteGuide_ListFeatures",
		`{"lo":{"latitude":400000000,"longitude":-750000000},"hi":{"latitude":420000000,"longitude":-730000000}}`)
	fronttest.Contains(t, text, "Patriots Path", `"truncated":"There are more than 3 messages (max_stream_messages)."`)
	if count := strings.Count(text, `"location"`); count != 3 {
		t.Errorf("%d features in %s", count, text)
	}
	fronttest.Await(t, heard.String, "progress 1 ", "progress 3 ")
	fitsOutputSchema(t, front.Tool("RouteGuide_ListFeatures"), text)
}

func fitsOutputSchema(t *testing.T, tool *mcp.Tool, result string) {
	t.Helper()
	encoded, err := json.Marshal(tool.OutputSchema)
	fronttest.Check(t, err)
	compiled, err := schema.Compile(encoded)
	fronttest.Check(t, err)
	fronttest.Check(t, compiled.Validate(t.Context(), []byte(result)))
}

func TestEitherVersionOfReflectionDescribesGRPCsOwnServices(t *testing.T) {
	t.Parallel()
	for version, register := range map[string]func(*grpc.Server){
		"v1": func(server *grpc.Server) {
			grpc_reflection_v1.RegisterServerReflectionServer(server, reflection.NewServerV1(reflection.ServerOptions{Services: server}))
		},
		"v1alpha": func(server *grpc.Server) {
			grpc_reflection_v1alpha.RegisterServerReflectionServer(server, reflection.NewServer(reflection.ServerOptions{Services: server}))
		},
	} {
		t.Run(version, func(t *testing.T) {
			server, config := grpc.NewServer(), grpcadapter.Config{Target: testenv.Address(t)}
			grpc_health_v1.RegisterHealthServer(server, health.NewServer())
			channelz.RegisterChannelzServiceToServer(server)
			register(server)
			listen(t, config.Target, server)

			unasked := adapt(t, config, adapter.Options{Include: []string{"*"}}, frontend.BackendSettings{})
			if got := unasked.ToolNames(); got != "" {
				t.Errorf("published without being named: %s", got)
			}
			fronttest.Contains(t, unasked.Skipped(), `add "grpc.health.v1.Health/*" to include`)

			front := adapt(t, config, adapter.Options{Include: []string{"grpc.*"}}, frontend.BackendSettings{})
			fronttest.Contains(t, front.Call("Health_Check", `{}`), `{"status":"SERVING"}`)
			fronttest.Contains(t, front.Call("Health_Check", `{"service":"other"}`), "isError: NotFound: unknown service")
			servers := front.Call("Channelz_GetServers", `{}`)
			fronttest.Contains(t, servers, `"callsStarted":"`, `"lastCallStartedTimestamp":"2`)
			fitsOutputSchema(t, front.Tool("Channelz_GetServers"), servers)
		})
	}
}
