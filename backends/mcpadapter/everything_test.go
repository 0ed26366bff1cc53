package mcpadapter_test

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/mcpadapter"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const (
	everything = "node_modules/@modelcontextprotocol/server-everything/dist/index.js"
	document   = "demo://resource/static/document/architecture.md"
	// onLoopback is loaded first, as the server has no setting for its address.
	onLoopback = `import {Server} from "node:net"; const {listen} = Server.prototype;
		Server.prototype.listen = function (port, ready) { return listen.call(this, port, "127.0.0.1", ready) }`
)

func adapt(t *testing.T, config mcpadapter.Config, options adapter.Options, front frontend.Config) *fronttest.Adapted {
	t.Helper()
	options.Logger = fronttest.NewLog(t).Logger()
	adapted, err := mcpadapter.New("other", config, options)
	fronttest.Check(t, err)
	return fronttest.Adapt(t, adapted, front)
}

func startEverything(t *testing.T, transport, address string) *testenv.Process {
	t.Helper()
	command := testenv.Node(t, "--import", "data:text/javascript,"+url.PathEscape(onLoopback), everything, transport)
	command.Env = append(command.Env, "PORT="+testenv.Port(address))
	command.Stdout = io.Discard // It prints a line for each request.
	process := testenv.StartCommand(t, command)
	process.WaitListening(address)
	return process
}

func TestServerEverythingAsACommand(t *testing.T) {
	t.Parallel()
	node := testenv.Node(t, everything, "stdio")
	front := adapt(t, mcpadapter.Config{Command: node.Args, Dir: node.Dir, Env: map[string]string{"GIVEN": "yes"}}, adapter.Options{}, frontend.Config{})
	useEverything(t, front)
	if got := front.Call("get-env", `{}`); !strings.Contains(got, `"GIVEN": "yes"`) || strings.Contains(got, "PATH") || strings.Contains(got, "HOME") {
		t.Errorf("the child's environment: %s", got)
	}
}

func TestServerEverythingByURLAndAfterItsRestart(t *testing.T) {
	t.Parallel()
	for transport, path := range map[string]string{"streamableHttp": "/mcp", "sse": "/sse"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			address := testenv.Address(t)
			server := startEverything(t, transport, address)
			front := adapt(t, mcpadapter.Config{URL: "http://" + address + path}, adapter.Options{}, frontend.Config{})
			useEverything(t, front)

			server.Kill()
			echo := func() string { return front.Call("echo", `{"message":"again"}`) }
			fronttest.Await(t, echo, "isError: ", "did not run")
			startEverything(t, transport, address)
			fronttest.Await(t, echo, "Echo: again")
		})
	}
}

func useEverything(t *testing.T, front *fronttest.Adapted) {
	// It adds the tools that ask questions only after the handshake, with a list change.
	fronttest.Await(t, front.ToolNames, "echo", "trigger-elicitation-request", "trigger-sampling-request")
	useTools(t, front)
	usePromptsAndResources(t, front)
	answerQuestions(t, front)

	heard := fronttest.NewLog(t)
	client := front.Replica.Connect(heard.Options())
	fronttest.Contains(t, client.CallWith(mcp.Meta{"progressToken": "p"}, "trigger-long-running-operation", `{"duration":0.1,"steps":2}`), "completed")
	fronttest.Await(t, heard.String, "progress 1 of 2\nprogress 2 of 2")
	fronttest.Check(t, client.Subscribe(t.Context(), &mcp.SubscribeParams{URI: document}))
	fronttest.Await(t, func() string {
		client.Call("toggle-subscriber-updates", `{}`)
		return heard.String()
	}, "updated "+document)
}

func useTools(t *testing.T, front *fronttest.Adapted) {
	fronttest.Contains(t, front.Call("get-sum", `{"a":2,"b":"3"}`), "The sum of 2 and 3 is 5.")
	fronttest.Contains(t, front.Call("get-sum", `{"a":2}`), "isError: ", "'b'")
	if tool := front.Tool("get-structured-content"); tool.OutputSchema == nil || tool.Title == "" || !tool.Annotations.ReadOnlyHint {
		t.Errorf("the tool lost part of its description: %+v", tool)
	}
	call := func(name string, arguments map[string]any) *mcp.CallToolResult {
		result, err := front.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: arguments})
		fronttest.Check(t, err)
		return result
	}
	fronttest.Contains(t, fmt.Sprint(call("get-structured-content", map[string]any{"location": "Chicago"}).StructuredContent), "temperature:")
	fronttest.Contains(t, string(call("get-tiny-image", nil).Content[1].(*mcp.ImageContent).Data), "\x89PNG")
	fronttest.Contains(t, call("get-resource-links", nil).Content[1].(*mcp.ResourceLink).URI, "demo://resource/dynamic/")
	fronttest.Contains(t, call("get-resource-reference", nil).Content[1].(*mcp.EmbeddedResource).Resource.Text, "Resource 1")
	if note := call("get-annotated-message", map[string]any{"messageType": "error"}).Content[0].(*mcp.TextContent).Annotations; note.Priority != 1 || len(note.Audience) != 2 {
		t.Errorf("annotations: %+v", note)
	}
}

func usePromptsAndResources(t *testing.T, front *fronttest.Adapted) {
	prompt, err := front.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "args-prompt", Arguments: map[string]string{"city": "Oslo"}})
	fronttest.Check(t, err)
	fronttest.Contains(t, prompt.Messages[0].Content.(*mcp.TextContent).Text, "Oslo")
	completed, err := front.Complete(t.Context(), &mcp.CompleteParams{
		Ref:      &mcp.CompleteReference{Type: "ref/prompt", Name: "completable-prompt"},
		Argument: mcp.CompleteParamsArgument{Name: "department", Value: "E"},
	})
	fronttest.Check(t, err)
	fronttest.Contains(t, fmt.Sprint(completed.Completion.Values), "[Engineering]")
	fronttest.Contains(t, read(t, front.Session, document), "Architecture")
	fronttest.Contains(t, read(t, front.Session, "demo://resource/dynamic/blob/7"), "Resource 7")
}

func read(t *testing.T, client *fronttest.Session, uri string) string {
	result, err := client.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
	if err != nil {
		return "failed: " + err.Error()
	}
	return result.Contents[0].Text + string(result.Contents[0].Blob)
}

// answering is a client whose user gives a name, and whose model says it.
func answering(name string) *mcp.ClientOptions {
	return &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": name}}, nil
		},
		CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) { //nolint:staticcheck // Deprecated in MCP, and still in use.
			return &mcp.CreateMessageResult{Role: "assistant", Model: "m", Content: &mcp.TextContent{Text: name}}, nil //nolint:staticcheck // Deprecated in MCP, and still in use.
		},
	}
}

func answerQuestions(t *testing.T, front *fronttest.Adapted) {
	client := front.Replica.Connect(answering("blue"))
	fronttest.Contains(t, client.Call("trigger-elicitation-request", `{}`), "Name: blue")
	fronttest.Contains(t, client.Call("trigger-sampling-request", `{"prompt":"a colour"}`), `"text": "blue"`)
	fronttest.Contains(t, front.Call("trigger-elicitation-request", `{}`), "isError: ", "the client does not support elicitation/create")
}
