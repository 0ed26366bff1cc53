package clients

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/reflection"

	"github.com/mcpfront/mcpfront/frontend"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const contractPage = "docs/contract.md"

// contractBlock returns the only code block of the contract's page that holds part.
func contractBlock(t *testing.T, language, part string) string {
	t.Helper()
	var found []string
	for _, block := range testenv.Blocks(t, contractPage, language) {
		if strings.Contains(block, part) {
			found = append(found, block)
		}
	}
	if len(found) != 1 {
		t.Fatalf("%s has %d blocks of %s with %s, want one", contractPage, len(found), language, part)
	}
	return found[0]
}

func withoutSpace(t *testing.T, text string) string {
	t.Helper()
	value := jsontext.Value(text)
	fronttest.Check(t, value.Compact())
	return string(value)
}

// refunder is a backend that uses no library, as one in another language would. Its tool "refund" asks
// its question until a call has answers, and hands each such call to the test.
type refunder struct {
	pb.UnimplementedBackendServiceServer
	question *pb.InputRequired
	answered chan *pb.CallToolRequest
}

func (*refunder) Describe(context.Context, *pb.DescribeRequest) (*pb.DescribeResponse, error) {
	return &pb.DescribeResponse{Digest: "1", Manifest: &pb.Manifest{Tools: []*pb.Tool{{Name: "refund"}}}}, nil
}

func (r *refunder) CallTool(request *pb.CallToolRequest, stream grpc.ServerStreamingServer[pb.CallToolResponse]) error {
	if len(request.GetCall().GetInputResponses()) == 0 {
		event := &pb.Event{Kind: &pb.Event_InputRequired{InputRequired: r.question}}
		return stream.Send(&pb.CallToolResponse{Kind: &pb.CallToolResponse_Event{Event: event}})
	}
	r.answered <- request
	return stream.Send(&pb.CallToolResponse{Kind: &pb.CallToolResponse_Result{Result: &pb.ToolResult{}}})
}

func (r *refunder) serve(t *testing.T) (address string) {
	t.Helper()
	listener, server := testenv.Listen(t, testenv.AnyPort), grpc.NewServer()
	pb.RegisterBackendServiceServer(server, r)
	reflection.Register(server)
	go func() { _ = server.Serve(listener) }() // It ends with Stop.
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func (r *refunder) join(t *testing.T, replica *fronttest.Replica) {
	t.Helper()
	conn, err := grpc.NewClient(replica.Registry, grpc.WithTransportCredentials(insecure.NewCredentials()))
	fronttest.Check(t, err)
	defer conn.Close()
	_, err = pb.NewRegistryServiceClient(conn).Register(t.Context(), &pb.RegisterRequest{
		Instance: &pb.Instance{Backend: "refunds", Id: rand.Text(), Secret: rand.Text()},
		Address:  r.serve(t), ManifestDigest: "1",
	})
	fronttest.Check(t, err)
	replica.WaitTools("refund")
}

func TestDocumentedQuestionAndAnswerPassThroughAFrontend(t *testing.T) {
	t.Parallel()
	const call = `"name":"refund","arguments":{"order":1002}`
	requests, state := contractBlock(t, "json", `"elicitation/create"`), contractBlock(t, "json", `"asked"`)
	answers := withoutSpace(t, contractBlock(t, "json", `"action"`))
	backend := &refunder{
		question: &pb.InputRequired{Requests: []byte(requests), State: []byte(state)},
		answered: make(chan *pb.CallToolRequest, 1),
	}
	replica := fronttest.Start(t, frontend.Config{})
	backend.join(t, replica)
	wantRound := func(answers, state string) {
		t.Helper()
		got := fronttest.Receive(t, backend.answered)
		if withoutSpace(t, string(got.GetCall().GetInputResponses())) != answers || string(got.GetCall().GetState()) != state ||
			string(got.GetArguments()) != `{"order":1002}` {
			t.Fatalf("the backend got %v, want the answers %s and the state %q", got, answers, state)
		}
	}

	// The official SDK shows that a real client can read the question, and that its answer is the page's.
	for _, version := range []string{"2026-07-28", newest} {
		fronttest.ConnectOver(t, replica.Streamable(), version, &mcp.ClientOptions{
			ElicitationHandler: func(_ context.Context, question *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				if !strings.Contains(requests, fmt.Sprintf(`"message": %q`, question.Params.Message)) {
					t.Errorf("a client of %s was asked %q", version, question.Params.Message)
				}
				return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"confirm": true}}, nil
			},
		}).Succeeds("refund", `{"order":1002}`)
		wantRound(answers, state)
	}

	client := replica.Client
	client.Send("tools/call", call).Answer().Failed(-32021)
	client.Capabilities = answersAll
	asking := client.Send("tools/call", call).Answer().Has(`"inputRequests":` + withoutSpace(t, requests)).Lacks("cents")
	// The same state serves for each of these rounds, and the last answer does not fit the question's schema.
	for _, sent := range []string{answers, `{"refund":{"action":"decline"}}`, `{"refund":{"action":"accept","content":{"confirm":7}}}`} {
		client.Send("tools/call", fmt.Sprintf(`%s,"inputResponses":%s,"requestState":%q`, call, sent, asking.Result.RequestState)).Answer().Succeeded()
		wantRound(sent, state)
	}
	client.Send("tools/call", call+`,"inputResponses":`+answers).Answer().Succeeded()
	wantRound(answers, "")
}

// startOrdinaryService serves a REST API with the operation "getOrder", and an MCP server with the tool "findOrder".
func startOrdinaryService(t *testing.T) (address string) {
	server := mcp.NewServer(&mcp.Implementation{Name: "orders", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "findOrder"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "found by MCP"}}}, nil, nil
	})
	routes := http.NewServeMux()
	routes.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	for path, body := range map[string]string{
		"/openapi.json": `{"openapi":"3.0.3","info":{"title":"orders","version":"1"},"paths":{"/order":{"get":{"operationId":"getOrder","responses":{}}}}}`,
		"/order":        "found by REST",
	} {
		routes.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })
	}
	service := httptest.NewServer(routes)
	t.Cleanup(service.Close)
	return service.Listener.Addr().String()
}

func TestDocumentedAdaptersPublishOrdinaryServices(t *testing.T) {
	t.Parallel()
	replica := fronttest.Start(t, frontend.Config{})
	// Any gRPC service will do for the second entry.
	services := strings.NewReplacer("localhost:8080", startOrdinaryService(t), "localhost:50051", new(refunder).serve(t))
	config := testenv.WriteFile(t, "adapter.yaml", services.Replace(contractBlock(t, "yaml", "# adapter.yaml")))
	words := strings.Fields(strings.Replace(contractBlock(t, "sh", "mcpfront adapt"), "127.0.0.1:9001", replica.Registry, 1))
	command := testenv.Command(t, testenv.Build(t, "cmd/mcpfront"), words[1:]...)
	command.Dir = filepath.Dir(config)
	testenv.StartCommand(t, command)

	fronttest.Await(t, func() string { return strings.Join(replica.Tools(), " ") }, "getOrder", "BackendService_Describe", "findOrder")
	replica.Call("getOrder", "{}").Succeeded("found by REST")
	replica.Call("BackendService_Describe", "{}").Succeeded(`"name":"refund"`)
	replica.Call("findOrder", "{}").Succeeded("found by MCP")
}

// The tests in test/teams give the Service of docs/teams.md to a real API server, which is too slow to start again here.
func TestDocumentedLabelIsThatOfTheTestedService(t *testing.T) {
	t.Parallel()
	metadata := strings.TrimSpace(contractBlock(t, "yaml", "labels:"))
	fronttest.Contains(t, strings.Join(testenv.Blocks(t, "docs/teams.md", "yaml"), ""), "\n  "+strings.ReplaceAll(metadata, "\n", "\n  ")+"\n")
}
