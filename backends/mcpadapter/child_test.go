//go:build unix

package mcpadapter_test

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/mcpadapter"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// TestMain lets the test binary be a rough server of the first revision, as ROLE says.
func TestMain(m *testing.M) {
	switch role := os.Getenv("ROLE"); role {
	case "":
		// The tests mostly wait for other processes.
		_ = flag.Set("test.parallel", "4")
		testenv.OwnResolver()
		goleak.VerifyTestMain(m)
	case "broken":
		fmt.Fprint(os.Stderr, "starting\nAPI_KEY ")
		fmt.Fprint(os.Stderr, "is not set")
		os.Exit(3)
	case "stubborn":
		signal.Ignore(syscall.SIGTERM)
		if listener, err := net.Listen("tcp", os.Getenv("ADDRESS")); err == nil {
			time.Sleep(2 * testenv.Patience)
			listener.Close()
		}
	case "launcher":
		worker := exec.Command(os.Args[0])
		worker.Env = append(os.Environ(), "ROLE=stubborn")
		if worker.Start() == nil {
			signal.Ignore(syscall.SIGTERM)
			serveRoughly(role)
			_ = worker.Wait()
		}
	default:
		serveRoughly(role)
	}
}

const roughTools = `{"tools":[
	{"name":"mirror","inputSchema":{"type":"object","properties":{"n":{"const":1234567890123456789}}}},
	{"name":"odd"},{"name":"crash"},{"name":"throw"},{"name":"wait"},{"name":"ask"},{"name":"nan"},
	{"name":"malformed","description":7},{"name":"invalid","inputSchema":{"type":"string"}}]}`

func serveRoughly(role string) {
	fmt.Print("Starting up...\r\n{\"level\":\"info\"}\n\n")
	var asking, waiting jsontext.Value
	lines := bufio.NewScanner(os.Stdin)
	for lines.Buffer(nil, 16<<20); lines.Scan(); {
		var m struct {
			ID     jsontext.Value `json:"id"`
			Method string         `json:"method"`
			Params struct {
				Name      string         `json:"name"`
				Arguments jsontext.Value `json:"arguments"`
			} `json:"params"`
		}
		if json.Unmarshal(lines.Bytes(), &m) != nil || m.ID == nil {
			continue
		}
		send := func(id jsontext.Value, rest string) {
			fmt.Printf("{\"jsonrpc\":\"2.0\",\"id\":%s,%s}\r\n", id, strings.ReplaceAll(rest, "\n", ""))
		}
		switch m.Method + m.Params.Name {
		case "server/discover":
			if role == "fragile" {
				os.Exit(1)
			} else if role != "silent" {
				send(m.ID, `"error":{"code":-32601,"message":"unknown"}`)
			}
		case "initialize":
			send(m.ID, `"result":{"protocolVersion":"2024-11-05","capabilities":{"tools":{},"resources":{}},"serverInfo":{"name":"rough","version":"1"}}`)
		case "tools/list":
			send(m.ID, `"result":`+roughTools)
		case "tools/callmirror":
			send(m.ID, `"result":{"content":[],"structuredContent":`+string(m.Params.Arguments)+`}`)
		case "tools/callodd":
			send(m.ID, `"result":{"content":[{"type":"text","text":"cut \ud83d"},{"type":"video","url":"v"}]}`)
		case "tools/callnan":
			// Python writes such a number, and the TypeScript SDK puts the id last.
			fmt.Printf(`{"result":{"structuredContent":{"n":NaN,"id":0}},"jsonrpc":"2.0","id":%s}`+"\n", m.ID)
		case "tools/callcrash":
			os.Exit(1)
		case "tools/callwait":
			waiting = m.ID
			fmt.Println(`{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"waiting"}}`)
		case "tools/callask":
			asking = m.ID
			send(jsontext.Value(`"q"`), `"method":"elicitation/create","params":{"message":"Who?","requestedSchema":{"type":"object","properties":{}}}`)
		case "":
			send(asking, `"result":{"content":[],"structuredContent":`+lines.Text()+`}`)
			if waiting != nil {
				send(waiting, `"result":{"content":[{"type":"text","text":"waited"}]}`)
			}
			waiting = nil
		default:
			send(m.ID, `"error":{"code":-32603,"message":"out of paper"}`)
		}
	}
}

func child(role string) mcpadapter.Config {
	return mcpadapter.Config{Command: []string{os.Args[0]}, Env: map[string]string{"ROLE": role}}
}

func TestRoughServerLosesNoDigitsAndNoResults(t *testing.T) {
	t.Parallel()
	front := adapt(t, child("rough"), adapter.Options{}, frontend.Config{})
	fronttest.Contains(t, front.Skipped(), "malformed: the server describes it wrongly", "invalid: invalid tool", "resources/list: out of paper")
	fronttest.Contains(t, front.Call("mirror", `{"n":1234567890123456789}`), `{"n":1234567890123456789}`)
	fronttest.Contains(t, front.Call("mirror", `{"n":1234567890123456788}`), "isError: ")
	fronttest.Contains(t, front.Call("odd", `{}`), "cut \uFFFD", `{"type":"video","url":"v"}`)
	fronttest.Contains(t, front.Call("throw", `{}`), "isError: out of paper")
	large := strings.Repeat("x", 3<<20)
	if got := front.Call("mirror", `{"s":"`+large+`"}`); !strings.Contains(got, large) {
		t.Errorf("a long line came back as %.200s", got)
	}
}

func TestChildsBadAnswerFailsOnlyItsCall(t *testing.T) {
	t.Parallel()
	front := adapt(t, child("rough"), adapter.Options{MaxMessageBytes: 100_000}, frontend.Config{})
	waiter := front.Replica.Client
	waiter.Meta = `"io.modelcontextprotocol/logLevel":"info"`
	waiting := waiter.Send("tools/call", `"name":"wait"`)
	waiting.Next().Has("waiting")
	front.Fails("mirror", `{"s":"`+strings.Repeat(`x\"}`, 100_000)+`"}`, "ran, but", "larger than 100000 bytes (max_message_bytes)")
	front.Fails("nan", "{}", "outcome is unknown")
	// Any reply to a question makes the server answer the waiting call.
	front.Call("ask", "{}")
	waiting.Answer().Succeeded("waited")
}

func TestServerThatMishandlesDiscoveryIsStillReached(t *testing.T) {
	t.Parallel()
	for _, role := range []string{"fragile", "silent"} {
		fronttest.Contains(t, adapt(t, child(role), adapter.Options{}, frontend.Config{}).ToolNames(), "mirror")
	}
}

func TestChildIsRestartedAfterACrash(t *testing.T) {
	t.Parallel()
	front := adapt(t, child("rough"), adapter.Options{}, frontend.Config{})
	fronttest.Contains(t, front.Call("crash", `{}`), "isError: ", "outcome is unknown")
	fronttest.Await(t, func() string { return front.Call("mirror", `{"back":true}`) }, `{"back":true}`)
}

func TestCommandThatFailsSaysWhy(t *testing.T) {
	t.Parallel()
	fronttest.Contains(t, adapt(t, child("broken"), adapter.Options{}, frontend.Config{}).Skipped(), "exit status 3", "API_KEY is not set")
	unsplit := mcpadapter.Config{Command: []string{"absent-server --flag"}}
	fronttest.Contains(t, adapt(t, unsplit, adapter.Options{}, frontend.Config{}).Skipped(), "not found", "command is a list")
}

func TestShutdownStopsWhatTheCommandStartedEvenIfItResists(t *testing.T) {
	t.Parallel()
	config, address := child("launcher"), testenv.Address(t)
	config.Env["ADDRESS"] = address
	front := adapt(t, config, adapter.Options{}, frontend.Config{})
	worker := func() string {
		connection, err := net.Dial("tcp", address)
		if err != nil {
			return err.Error()
		}
		connection.Close()
		return "listening"
	}
	fronttest.Await(t, worker, "listening")
	front.Stop()
	fronttest.Await(t, worker, "refused")
}

func TestHeldQuestionIsAskedAgainUntilAnsweredAndOnlyOnce(t *testing.T) {
	t.Parallel()
	options := answering("unused")
	options.MultiRoundTrip = &mcp.MultiRoundTripOptions{Disabled: true}
	client := adapt(t, child("rough"), adapter.Options{}, frontend.Config{}).Replica.Connect(options)
	params := &mcp.CallToolParams{Name: "ask"}
	round := func() *mcp.CallToolResult {
		result, err := client.CallTool(t.Context(), params)
		fronttest.Check(t, err)
		return result
	}
	params.RequestState = round().RequestState
	params.InputResponses = mcp.InputResponseMap{}
	for key := range round().InputRequests {
		params.InputResponses[key] = &mcp.ElicitResult{Action: "decline"}
	}
	fronttest.Contains(t, fmt.Sprint(round().StructuredContent), "action:decline")
	fronttest.Contains(t, round().Content[0].(*mcp.TextContent).Text, "answered already")
}

func TestQuestionOnASharedStreamIsNeverShownToAnotherCaller(t *testing.T) {
	t.Parallel()
	front := adapt(t, child("rough"), adapter.Options{}, frontend.Config{Auth: frontend.Auth{Tokens: []frontend.Token{
		{Name: "one", Token: strings.Repeat("1", 32)}, {Name: "two", Token: strings.Repeat("2", 32)},
	}}})
	heard := fronttest.NewLog(t)
	options := heard.Options()
	options.ElicitationHandler = func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		t.Error("the other caller was asked")
		return &mcp.ElicitResult{Action: "decline"}, nil
	}
	waiter, asker := front.Replica.WithToken(strings.Repeat("1", 32)).Connect(options), front.Replica.WithToken(strings.Repeat("2", 32)).Connect(answering("blue"))
	waited := make(chan string)
	go func() { waited <- waiter.CallWith(withLogs, "wait", `{}`) }()
	fronttest.Await(t, heard.String, "log info waiting")
	fronttest.Contains(t, asker.Call("ask", `{}`), "cannot tell which call")
	fronttest.Contains(t, <-waited, "waited")
	fronttest.Contains(t, asker.Call("ask", `{}`), `"name":"blue"`)
}
