package clients

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// startDemo runs "mcpfront demo", whose backends are reached over gRPC.
func startDemo(t *testing.T) *testenv.Frontend {
	demo := testenv.NewFrontend(t)
	demo.Run("demo")
	demo.WaitReady()
	return demo
}

// goClient is the official Go SDK's client, and what it has been told.
type goClient struct {
	*fronttest.Session
	t                          *testing.T
	progress, updated, queries chan string
}

func connectGoClient(t *testing.T, transport mcp.Transport, version string) *goClient {
	c := &goClient{t: t, progress: make(chan string, 1000), updated: make(chan string, 1000), queries: make(chan string, 1)}
	c.Session = fronttest.ConnectOver(t, transport, version, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			c.progress <- fmt.Sprint(r.Params.ProgressToken, " ", r.Params.Message)
		},
		ResourceUpdatedHandler: func(_ context.Context, r *mcp.ResourceUpdatedNotificationRequest) { c.updated <- r.Params.URI },
		ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			c.queries <- r.Params.Message
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"confirm": true}}, nil
		},
	})
	if got := c.InitializeResult().ProtocolVersion; got != version {
		t.Fatalf("the revision is %s, want %s", got, version)
	}
	return c
}

func (c *goClient) try(ctx context.Context, tool, arguments string) (string, error) {
	result, err := c.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments), Meta: mcp.Meta{"progressToken": tool}})
	if err != nil {
		return "", err
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		return "", errors.New(text)
	}
	return text, nil
}

func (c *goClient) call(tool, arguments, want string) {
	c.t.Helper()
	if text, err := c.try(c.t.Context(), tool, arguments); err != nil || !strings.Contains(text, want) {
		c.t.Fatalf("%s gave %q and the error %v, want %s", tool, text, err, want)
	}
}

func (c *goClient) wasTold(from chan string, want string) {
	c.t.Helper()
	if got := fronttest.Receive(c.t, from); !strings.Contains(got, want) {
		c.t.Fatalf("the client was told %q, want %q", got, want)
	}
}

func (c *goClient) driveDemo() {
	ctx := c.t.Context()
	tools, err := c.ListTools(ctx, nil)
	fronttest.Check(c.t, err)
	if !slices.ContainsFunc(tools.Tools, func(tool *mcp.Tool) bool { return tool.Name == "getStockByProduct" }) {
		c.t.Fatalf("the tools are %v", tools.Tools)
	}
	c.call("getStockByProduct", `{"productCode":"COMIC_BOOKS"}`, `{"available":600}`)
	c.call("get_post", `{"id":1}`, `"id":1`)
	c.call("recountStock", `{"seconds":0.1}`, `"units":763`)
	c.wasTold(c.progress, "recountStock shelf 1 of 4")
	c.call("cancelOrder", `{"orderId":"ORD-1002"}`, `"status":"cancelled"`)
	c.wasTold(c.queries, "Cancel order ORD-1002")

	fronttest.Check(c.t, c.Subscribe(ctx, &mcp.SubscribeParams{URI: "stock://COMIC_BOOKS"}))
	// Subscribe may return before the acknowledgement.
	testenv.Eventually(c.t, func() error {
		if len(c.updated) > 0 {
			return nil
		}
		c.call("reserveStock", `{"productCode":"COMIC_BOOKS","quantity":1}`, "reservationId")
		return errors.New("no change was heard")
	})
	c.wasTold(c.updated, "stock://COMIC_BOOKS")
	read, err := c.ReadResource(ctx, &mcp.ReadResourceParams{URI: "stock://COMIC_BOOKS"})
	if err != nil || !strings.HasPrefix(read.Contents[0].Text, `{"available":5`) {
		c.t.Fatalf("the resource is %v, with the error %v", read, err)
	}
}

// cancelRecount gives a long call up once it has begun.
func (c *goClient) cancelRecount() {
	ctx, cancel := context.WithCancel(c.t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := c.try(ctx, "recountStock", `{"seconds":600}`)
		ended <- err
	}()
	for said := ""; !strings.HasSuffix(said, "of 2400"); {
		said = fronttest.Receive(c.t, c.progress)
	}
	cancel()
	if err := fronttest.Receive(c.t, ended); !errors.Is(err, context.Canceled) {
		c.t.Fatalf("the call ended with %v", err)
	}
}

func TestGoSDKDrivesTheDemo(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ transport, version string }{
		{"http", "2026-07-28"}, {"http", newest}, {"sse", "2024-11-05"}, {"stdio", "2026-07-28"}, {"stdio", newest},
	} {
		t.Run(c.transport+" "+c.version, func(t *testing.T) {
			t.Parallel()
			var transport mcp.Transport
			var waitLog func(string)
			switch c.transport {
			case "stdio":
				command := demoProgram(t)
				log := fronttest.NewLog(t)
				command.Stderr, transport, waitLog = log, &mcp.CommandTransport{Command: command}, log.Wait
			case "sse":
				demo := startDemo(t)
				transport, waitLog = &mcp.SSEClientTransport{Endpoint: "http://" + demo.MCP + "/sse"}, demo.WaitLog
			default:
				demo := startDemo(t)
				transport, waitLog = &mcp.StreamableClientTransport{Endpoint: demo.URL()}, demo.WaitLog
			}
			client := connectGoClient(t, transport, c.version)
			client.driveDemo()
			client.cancelRecount()
			waitLog(`"name":"recountStock","backend":"inventory","outcome":"cancelled"`)
		})
	}
}
