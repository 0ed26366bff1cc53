// Package whoami has a REST, a gRPC and an MCP service that say who is calling, and a provider of tokens for them.
package whoami

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"

	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// Kinds are the names of the services. Each has a tool of its own name, whose text is that of [Answer].
var Kinds = []string{"rest", "grpc", "mcp"}

// UserHeader is the header that the services report. Like many servers, they also take "_" for "-" in it.
const UserHeader = "X-Forwarded-User"

// Answer is what a service says to the user of a token, and to the values of [UserHeader].
func Answer(user string, header ...string) string {
	return fmt.Sprintf("token=(%s) header=(%s)", user, strings.Join(header, ";"))
}

// Identify decides whether a service accepts an Authorization header, which may be empty, and whose it is.
type Identify func(service, authorization string) (user string, ok bool)

// Services are the three services. They stop when their test ends.
type Services struct {
	identify        Identify
	rest, grpc, mcp string

	mu       sync.Mutex
	requests []Request
}

// Request is one that a service has got.
type Request struct {
	Service, Authorization string
	// IsCall says that it was for a tool, and not for a handshake, list or document.
	IsCall bool
}

// Start runs the services.
func Start(t testing.TB, identify Identify) *Services {
	s := &Services{identify: identify}
	for url, handler := range map[*string]http.Handler{&s.rest: s.restHandler(), &s.mcp: s.mcpHandler()} {
		server := httptest.NewServer(handler)
		t.Cleanup(func() {
			server.CloseClientConnections()
			server.Close()
		})
		*url = server.URL
	}
	listener, server := testenv.Listen(t, testenv.AnyPort), grpc.NewServer(grpc.StreamInterceptor(s.guardReflection))
	pb.RegisterBackendServiceServer(server, grpcService{Services: s})
	reflection.Register(server)
	go func() { _ = server.Serve(listener) }() // It ends with Stop.
	t.Cleanup(server.Stop)
	s.grpc = listener.Addr().String()
	return s
}

// Entry returns an item for "backends" with the adapter of one service, and any further keys.
//
// Beside the tool "rest", which is read-only, there is "restWrite". Beside "mcp" there is "mcpAsk", which first asks its client to confirm.
// The kinds "sse" and "stateless" are the MCP service over its other transports.
func (s *Services) Entry(kind string, keys ...string) string {
	return "{" + strings.Join(slices.Concat([]string{"name: " + kind, s.Adapter(kind)}, keys), ", ") + "}"
}

// Adapter returns the keys of an entry that say where a service is.
func (s *Services) Adapter(kind string) string {
	return map[string]string{
		"rest":      fmt.Sprintf("openapi: {spec: %q, base_url: %q}", s.rest+"/openapi.json", s.rest),
		"grpc":      fmt.Sprintf("grpc: {target: %q}, include: ['*/Describe'], rename: {mcpfront.v1.BackendService/Describe: grpc}", s.grpc),
		"mcp":       fmt.Sprintf("mcp: {url: %q}", s.mcp),
		"sse":       fmt.Sprintf("mcp: {url: %q, transport: sse}", s.mcp+"/sse"),
		"stateless": fmt.Sprintf("mcp: {url: %q}", s.mcp+"/stateless"),
	}[kind]
}

// Expose makes one of the [Kinds] a Kubernetes Service of that name, with further lines for its annotation.
func (s *Services) Expose(t testing.TB, kube *testenv.Kube, namespace, kind, more string) testenv.KubeService {
	t.Helper()
	address := map[string]string{"rest": s.rest, "grpc": s.grpc, "mcp": s.mcp}[kind]
	return kube.NewService(t, namespace, kind).Forward(strings.TrimPrefix(address, "http://")).Expose(annotations[kind] + more)
}

// annotations has the least that each of the [Kinds] must say of itself in Kubernetes.
var annotations = map[string]string{
	"rest": "openapi: {}\n",
	"grpc": "grpc: {port: main}\ninclude: ['*/Describe']\nrename: {mcpfront.v1.BackendService/Describe: grpc}\n",
	"mcp":  "mcp: {}\n",
}

// Backends returns the key "backends" of a config file with all three adapters. keys gives the further keys of each.
func (s *Services) Backends(keys func(kind string) string) string {
	var entries []string
	for _, kind := range Kinds {
		entries = append(entries, s.Entry(kind, keys(kind)))
	}
	return "backends: [" + strings.Join(entries, ", ") + "]\n"
}

// Requests returns all that have come so far, also those that were refused.
func (s *Services) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Calls returns the [Services.Requests] that were for a tool.
func (s *Services) Calls() []Request {
	return slices.DeleteFunc(s.Requests(), func(r Request) bool { return !r.IsCall })
}

func (s *Services) admit(service string, isCall bool, header http.Header) (user string, ok bool) {
	authorization := strings.Join(valuesOf(header, "Authorization"), ",")
	s.mu.Lock()
	s.requests = append(s.requests, Request{service, authorization, isCall})
	s.mu.Unlock()
	return s.identify(service, authorization)
}

func valuesOf(header http.Header, wanted string) (values []string) {
	for name := range header {
		if contract.SameHeader(name, wanted) {
			values = append(values, header[name]...)
		}
	}
	return values
}

const document = `{"openapi":"3.0.3","info":{"title":"whoami","version":"1"},"paths":{"/me":{
	"parameters":[{"name":"X_Forwarded_User","in":"header","schema":{"type":"string"}}],
	"get":{"operationId":"rest","responses":{}},"post":{"operationId":"restWrite","responses":{}}}}}`

func (s *Services) restHandler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch user, ok := s.admit("rest", r.URL.Path == "/me", r.Header); {
		case !ok:
			http.Error(w, "Unauthorized", http.StatusUnauthorized)
		case r.URL.Path != "/me":
			_, _ = io.WriteString(w, document)
		case slices.Contains(r.Header["Connection"], UserHeader):
			// A proxy drops the headers that Connection names.
			_, _ = io.WriteString(w, Answer(user))
		default:
			_, _ = io.WriteString(w, Answer(user, valuesOf(r.Header, UserHeader)...))
		}
	})
}

// grpcService borrows one method of the backend contract, whose code is generated already.
type grpcService struct {
	pb.UnimplementedBackendServiceServer
	*Services
}

var errUnauthenticated = status.Error(codes.Unauthenticated, "Unauthorized")

func (s grpcService) Describe(ctx context.Context, _ *pb.DescribeRequest) (*pb.DescribeResponse, error) {
	md, _ := metadata.FromIncomingContext(ctx)
	user, ok := s.admit("grpc", true, http.Header(md))
	if !ok {
		return nil, errUnauthenticated
	}
	return &pb.DescribeResponse{Digest: Answer(user, valuesOf(http.Header(md), UserHeader)...)}, nil
}

func (s *Services) guardReflection(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	md, _ := metadata.FromIncomingContext(stream.Context())
	if _, ok := s.admit("grpc", false, http.Header(md)); !ok {
		return errUnauthenticated
	}
	return handle(server, stream)
}

// mcpHandler is the official SDK's server with sessions. Like many, it runs a session's calls as whoever
// opened that. The SDK refuses a request in a session whose token is another user's.
func (s *Services) mcpHandler() http.Handler {
	newServer := func(r *http.Request) *mcp.Server {
		var user string
		if token := auth.TokenInfoFromContext(r.Context()); token != nil {
			user = token.UserID
		}
		answer := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: Answer(user, valuesOf(r.Header, UserHeader)...)}}}
		server := mcp.NewServer(&mcp.Implementation{Name: "whoami"}, nil)
		mcp.AddTool(server, &mcp.Tool{Name: "mcp"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return answer, nil, nil
		})
		mcp.AddTool(server, &mcp.Tool{Name: "mcpAsk"}, func(ctx context.Context, call *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
			_, err := call.Session.Elicit(ctx, &mcp.ElicitParams{Message: "Go on?", RequestedSchema: map[string]string{"type": "object"}})
			return answer, nil, err
		})
		return server
	}
	sessions := http.NewServeMux()
	sessions.Handle("/", mcp.NewStreamableHTTPHandler(newServer, nil))
	sessions.Handle("/sse", mcp.NewSSEHandler(newServer, nil))
	sessions.Handle("/stateless", mcp.NewStreamableHTTPHandler(newServer, &mcp.StreamableHTTPOptions{Stateless: true}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // The SDK refuses one that was cut short.
		r.Body = io.NopCloser(bytes.NewReader(body))
		switch user, ok := s.admit("mcp", bytes.Contains(body, []byte(`"tools/call"`)), r.Header); {
		case !ok:
			http.Error(w, "Unauthorized", http.StatusUnauthorized)
		case user == "":
			sessions.ServeHTTP(w, r)
		default:
			auth.RequireBearerToken(func(context.Context, string, *http.Request) (*auth.TokenInfo, error) {
				return &auth.TokenInfo{UserID: user, Expiration: time.Now().Add(time.Hour)}, nil
			}, nil)(sessions).ServeHTTP(w, r)
		}
	})
}
