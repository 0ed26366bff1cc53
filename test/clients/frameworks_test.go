package clients

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/examples/shop"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const clientsPage = "docs/clients.md"

// modelScript has the calls of a scripted model, turn by turn. test/frameworks/models.js describes it.
const modelScript = `[
	{
		stock: ["getStockByProduct", '{"productCode": "COMIC_BOOKS"}'],
		toolError: ["getStockByProduct", '{"productCode": "KITES"}'],
		invalid: ["getOrderById", '{}'],
		optionalNull: ["listOrders", '{"customerId": "CUS-2", "status": null}'],
		progress: ["recountStock", '{"seconds": 0}'],
		large: ["echoNumber", '{"number": 9007199254740993}'],
		task: ["exportOrders", '{"seconds": 3600}'],
		added: ["addTool", '{}'],
	},
	{ question: ["cancelOrder", '{"orderId": "ORD-1002"}'] },
	{ cancelledTask: ["mcpfront_cancel_task", '{"taskId": "TASK"}'] },
]`

// noTelemetry overrides any setting of the developer's with which a framework would send traces out.
var noTelemetry = []string{
	"OPENAI_AGENTS_DISABLE_TRACING=1",
	"LANGSMITH_TRACING=false", "LANGSMITH_TRACING_V2=false", "LANGCHAIN_TRACING=false", "LANGCHAIN_TRACING_V2=false",
}

// agentRun is what a scripted model was given, and what the example wrote to standard error.
type agentRun struct {
	// Tools are those of the model's last turn.
	Tools map[string]struct {
		Schema jsontext.Value `json:"schema"`
		Strict bool           `json:"strict"`
	} `json:"tools"`
	// Results are keyed by the labels in modelScript.
	Results map[string]string `json:"results"`

	t   *testing.T
	log string
}

func (r agentRun) wantResult(label string, parts ...string) {
	r.t.Helper()
	fronttest.Contains(r.t, r.Results[label], parts...)
}

func (r agentRun) wantTool(name string, want bool) {
	r.t.Helper()
	if _, got := r.Tools[name]; got != want {
		r.t.Errorf("the model has the tool %s: %v, want %v", name, got, want)
	}
}

// startShopForAgents serves the demo's shop, and tools for the edge cases that the shop lacks. It needs a token,
// speaks only 2026-07-28, and lists five tools on a page.
func startShopForAgents(t *testing.T) (url string) {
	type echo struct {
		Number int64 `json:"number"`
		Odd    int64 `json:"odd,omitzero"`
	}
	var replica *fronttest.Replica
	edges := backends.New("edges")
	nothing := func(context.Context, struct{}) (string, error) { return "", nil }
	backends.AddTool(edges, backends.Tool{Name: "with.dot-and-dash"}, nothing)
	backends.AddTool(edges, backends.Tool{Name: "echoNumber"}, func(_ context.Context, in echo) (echo, error) {
		return echo{Number: in.Number, Odd: 1<<53 + 1}, nil
	})
	backends.AddTool(edges, backends.Tool{Name: "addTool"}, func(context.Context, struct{}) (string, error) {
		backends.AddTool(edges, backends.Tool{Name: "addedLate"}, nothing)
		fronttest.Await(t, func() string { return strings.Join(replica.WithToken("alice").Tools(), " ") }, "addedLate")
		return "added", nil
	})
	config := frontend.Config{Auth: twoCallers.Auth, NoLegacyClients: true, PageSize: 5}
	config.Limits.TaskWait = 100 * time.Millisecond
	replica = fronttest.Start(t, config, append(shop.Backends(), edges)...)
	return replica.URL
}

// frameworkExample returns the page's example that imports a package.
func frameworkExample(t *testing.T, module string) string {
	t.Helper()
	examples := testenv.Blocks(t, clientsPage, "js")
	at := slices.IndexFunc(examples, func(example string) bool { return strings.Contains(example, fmt.Sprintf("from %q", module)) })
	if at < 0 {
		t.Fatalf("%s has no example that imports %s", clientsPage, module)
	}
	return examples[at]
}

// withOption puts an option that the page's table names into an example, in front of the text before.
func withOption(t *testing.T, example, option, before string) string {
	t.Helper()
	fronttest.Contains(t, testenv.ReadFile(t, testenv.Path(t, clientsPage)), "`"+option+"`")
	fronttest.Contains(t, example, before)
	return strings.Replace(example, before, option+", "+before, 1)
}

// runAgent runs an example with the named model of models.js, and checks what the page says of every framework.
func runAgent(t *testing.T, model, example string) agentRun {
	t.Helper()
	given := fmt.Sprintf(`import { %s as scripted } from "./models.js";
		const url = %q, token = "alice", prompt = "Do it all.", model = await scripted(%s);
		const onProgress = (progress) => console.error("progress:", progress.message);
		function ask(question) {
			console.error("asked:", question.message);
			return { action: "accept", content: { confirm: true } };
		}
	`, model, startShopForAgents(t), modelScript)
	var printed bytes.Buffer
	command := testenv.NodeIn(t, "test/frameworks", "--input-type=module")
	command.Stdin, command.Stdout, command.Env = strings.NewReader(given+example), &printed, append(command.Env, noTelemetry...)
	process := testenv.StartCommand(t, command)
	if status := process.Wait(); status != 0 {
		t.Fatalf("the example ended with status %d", status)
	}
	run := agentRun{t: t, log: process.Logs()}
	fronttest.Check(t, json.Unmarshal(printed.Bytes(), &run))

	run.wantResult("stock", `{"available":600}`)
	run.wantResult("toolError", `unknown product code "KITES"`)
	run.wantResult("progress", `"products":5`)
	// The argument has been rounded, and the result has not.
	run.wantResult("large", `"number":9007199254740992`, `"odd":9007199254740993`)
	run.wantResult("task", "goes on as a task")
	run.wantResult("cancelledTask", "The task is cancelled")
	run.wantResult("added", "added")
	// This tool is on one of the last pages.
	run.wantTool("searchProducts", true)
	return run
}

func (r agentRun) wantConfirmed() {
	r.t.Helper()
	fronttest.Contains(r.t, r.log, "asked: Cancel order ORD-1002")
	r.wantResult("question", `"status":"cancelled"`)
}

func TestDocumentedVercelAgentUsesTheTools(t *testing.T) {
	t.Parallel()
	run := runAgent(t, "vercel", frameworkExample(t, "ai"))
	run.wantConfirmed()
	run.wantResult("invalid", "missing property 'orderId'")
	run.wantResult("optionalNull", "ORD-1003")
	run.wantTool("with.dot-and-dash", true)
	run.wantTool("addedLate", false)
}

func TestDocumentedLangChainAgentUsesTheTools(t *testing.T) {
	t.Parallel()
	example := frameworkExample(t, "langchain")
	run := runAgent(t, "langchain", example)
	run.wantConfirmed()
	run.wantResult("invalid", "did not match expected schema")
	fronttest.Lacks(t, run.Results["invalid"], "orderId")
	run.wantResult("optionalNull", "did not match expected schema")
	run.wantTool("with.dot-and-dash", true)
	run.wantTool("addedLate", false)

	example = withOption(t, example, "onProgress", "headers:")
	verbose := "(await mcp.listTools()).map((tool) => Object.assign(tool, { verboseParsingErrors: true }))"
	example = strings.Replace(example, "await mcp.listTools()", verbose, 1)
	run = runAgent(t, "langchain", example)
	fronttest.Contains(t, run.log, "progress: shelf")
	run.wantResult("invalid", "orderId")
}

func TestDocumentedOpenAIAgentUsesTheTools(t *testing.T) {
	t.Parallel()
	example := frameworkExample(t, "@openai/agents")
	run := runAgent(t, "openai", example)
	run.wantResult("question", "An error occurred while running the tool. Please try again.")
	run.wantResult("invalid", "missing property 'orderId'")
	run.wantTool("with_dot_and_dash", true)
	run.wantTool("addedLate", true)
	if run.Tools["listOrders"].Strict {
		t.Error("listOrders is strict, though the example does not ask for that")
	}

	example = withOption(t, example, "errorFunction: ({error}) => error.message", "requestInit:")
	example = withOption(t, example, "mcpConfig: {convertSchemasToStrict: true}", "mcpServers:")
	run = runAgent(t, "openai", example)
	run.wantResult("question", "elicitation")
	run.wantResult("optionalNull", "ORD-1003")
	fronttest.Contains(t, string(run.Tools["listOrders"].Schema), `"required":["customerId","status"]`, `{"type":"null"}`)
	if !run.Tools["listOrders"].Strict {
		t.Error("listOrders is not strict")
	}
}
