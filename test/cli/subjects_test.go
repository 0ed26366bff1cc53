package cli_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/mcpfront/mcpfront/test/testenv"
)

// subject is a service of one kind that a test can hold up, stop and start. Each
// kind has the tool healthTool, which answers SERVING, and takes one token.
type subject struct {
	t             *testing.T
	kind, address string
	token         atomic.Value
	// asked is closed by the first request. While hold is write-locked, requests wait.
	asked     chan struct{}
	markAsked func()
	hold      sync.RWMutex
	stop      func()
}

// eachKind runs a test with a gRPC, a REST and an MCP service, whose token is "right".
func eachKind(t *testing.T, test func(*testing.T, *subject)) {
	for _, kind := range []string{"grpc", "openapi", "mcp"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, startSubject(t, kind))
		})
	}
}

func startSubject(t *testing.T, kind string) *subject {
	s := &subject{t: t, kind: kind, address: testenv.Address(t), asked: make(chan struct{})}
	s.markAsked = sync.OnceFunc(func() { close(s.asked) })
	s.token.Store("right")
	s.start()
	return s
}

// config returns a config file whose one adapter, clinic, sends a token. Keys are more keys of its entry.
func (s *subject) config(token string, keys ...string) string {
	service := map[string]string{
		"grpc":    `{target: "%s"}`,
		"openapi": `{spec: "http://%s/spec", base_url: "http://%[1]s"}`,
		"mcp":     `{url: "http://%s/mcp"}`,
	}[s.kind]
	return fmt.Sprintf("backends:\n- {name: clinic, %s: %s, refresh: 200ms, headers: {Authorization: %s}, %s}\n",
		s.kind, fmt.Sprintf(service, s.address), token, strings.Join(keys, ", "))
}

// holdUp makes requests wait until release is called.
func (s *subject) holdUp() (release func()) {
	s.hold.Lock()
	release = sync.OnceFunc(s.hold.Unlock)
	s.t.Cleanup(release)
	return release
}

func (s *subject) admits(token string) bool {
	s.markAsked()
	s.hold.RLock()
	defer s.hold.RUnlock()
	return token == s.token.Load()
}

func (s *subject) start() {
	var serve func(net.Listener) error
	if s.kind == "grpc" {
		server := s.newGRPC()
		serve, s.stop = server.Serve, server.Stop
	} else {
		server := &http.Server{Handler: s.newHTTP()}
		serve, s.stop = server.Serve, func() { server.Close() }
	}
	listener := testenv.Listen(s.t, s.address)
	go func() { _ = serve(listener) }()
	s.t.Cleanup(s.stop)
}

func (s *subject) newGRPC() *grpc.Server {
	check := func(ctx context.Context) error {
		if !s.admits(strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), "")) {
			return status.Error(codes.Unauthenticated, "Unauthorized")
		}
		return nil
	}
	return newHealthService(s.t,
		grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
			if err := check(ctx); err != nil {
				return nil, err
			}
			return handle(ctx, request)
		}),
		grpc.StreamInterceptor(func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
			if err := check(stream.Context()); err != nil {
				return err
			}
			return handle(server, stream)
		}))
}

func (s *subject) newHTTP() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "clinic"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: healthTool}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "SERVING"}}}, nil, nil
	})
	routes := http.NewServeMux()
	routes.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	routes.HandleFunc("/check", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "SERVING") })
	routes.HandleFunc("/spec", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"openapi":"3.0.0","paths":{"/check":{"get":{"operationId":%q}}}}`, healthTool)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.admits(r.Header.Get("Authorization")) {
			http.Error(w, "Unauthorized", http.StatusUnauthorized)
			return
		}
		routes.ServeHTTP(w, r)
	})
}
