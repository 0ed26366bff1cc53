package frontend_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestArgumentsAreValidatedBeforeTheBackendSeesThem(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	r.Call("ship", `{"box":{"kg":31},"n":1.5,"colour":"red"}`).ToolError("box.kg: maximum: got 31, want 30", "n: got number, want integer", "colour")
	r.Call("ship", `{"box":{}}`).ToolError("box: missing property 'kg'")
	r.Call("unheard_of", `{}`).Failed(-32602, "unknown tool")
}

func TestQuotedValueIsDecodedWhereNoStringIsAllowed(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	r.Call("ship", `{"box":"{\"kg\":2}","n":"3","note":"4"}`).Succeeded(`"structuredContent":{"box":{"kg":2},"n":3,"note":"4"}`)
	r.Call("ship", `{"n":"\"3\""}`).ToolError("want integer")
}

func TestLongIntegerKeepsItsDigits(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	r.Call("ship", `{"n":9223372036854775807}`).Succeeded(`"structuredContent":{"n":9223372036854775807}`)
	r.Call("ship", `{"n":"9223372036854775807"}`).Succeeded(`"structuredContent":{"n":9223372036854775807}`)
}

func TestResultStaysOnOneLine(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	sse := r.With("Accept", "text/event-stream")
	sse.Call("repeat", `{"text":"a\n\r\u0085\u2028\u2029b","times":1}`).Succeeded(`"a\n\r\u0085\u2028\u2029b"`)
	sse.Call("echo", "{\n\"a\":\r\n\"\u2028\"}").Succeeded(`"\u2028"}`).Lacks("\u2028", "\r")
}

func TestLargeMessagesPassUpToTheLimit(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	r.Call("repeat", `{"text":"é\"x","times":1310720}`).Succeeded(`"` + strings.Repeat(`é\"x`, 1310720) + `"`)
	text := strings.Repeat("x", 5<<20)
	r.Call("repeat", fmt.Sprintf(`{"text":%q,"times":1}`, text)).Succeeded(text)
	r.Call("repeat", `{"text":"x","times":17000000}`).ToolError("max_message_bytes")
}

func TestStructuredResultHasATextCopyAndAnErrorHasNoStructure(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	r.Call("echo", `{"a":1}`).Succeeded(`{"type":"text","text":"{\"a\":1}"}`, `"structuredContent":{"a":1}`, `"resultType":"complete"`, "serverInfo")
	r.Call("refuse", `{}`).ToolError("no such thing").Lacks("structuredContent")
}

func TestProgressAndLogsComeOnlyWhenAskedFor(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	r.Send("tools/call", `"name":"report"`).Next().Succeeded("reported")

	r.Meta = `"progressToken":"p","io.modelcontextprotocol/logLevel":"warning"`
	response := r.Send("tools/call", `"name":"report"`)
	response.Next().Has(`"progress":1,"total":2`)
	response.Next().Has(`"progress":2,"total":2`)
	response.Next().Has(`"level":"error"`, "trouble")
	response.Next().Succeeded("reported")
	response.Next().IsEnd()

	r.Meta = `"io.modelcontextprotocol/logLevel":"loud"`
	r.Call("report", "{}").Failed(-32602, "unknown log level")
}

func TestSlowCallIsKeptAliveBeyondTheReadAndWriteTimeouts(t *testing.T) {
	const short = time.Second
	r, p := start(t, frontend.Config{Limits: frontend.Limits{KeepAlive: short / 4, WriteTimeout: short, ReadTimeout: short}})
	response := r.Send("tools/call", `"name":"hold"`)
	if got := response.Header.Get("X-Accel-Buffering"); got != "no" {
		t.Errorf("X-Accel-Buffering is %q", got)
	}
	for range 6 {
		if line := response.Line(); !strings.HasPrefix(line, ":") {
			t.Fatalf("got %q, want a comment", line)
		}
	}
	close(p.release)
	response.Answer().Succeeded("released")
}

func TestClosingTheResponseCancelsTheCallAndANotificationDoesNot(t *testing.T) {
	r, p := start(t, frontend.Config{})
	ctx, hangUp := context.WithCancel(t.Context())
	holdLater(ctx, t, r.Client, p)
	hangUp()
	fronttest.Receive(t, p.left)

	responses := holdLater(t.Context(), t, r.Client, p)
	r.Send("notifications/cancelled", `"requestId":1`).Is(http.StatusAccepted)
	close(p.release)
	fronttest.Receive(t, responses).Answer().Succeeded("released")
}

func TestCallThatTakesTooLongHasAnUnknownOutcome(t *testing.T) {
	r, p := start(t, frontend.Config{Limits: frontend.Limits{CallTimeout: 500 * time.Millisecond}})
	r.Call("hold", "{}").ToolError("did not answer within 500ms (call_timeout)", "unknown")

	backends.AddTool(p.Backend, backends.Tool{Name: "patient", Timeout: time.Hour}, func(ctx context.Context, _ none) (bool, error) {
		deadline, _ := ctx.Deadline()
		return time.Until(deadline) > 50*time.Minute, nil
	})
	r.WaitTools("confirm", "echo", "hold", "patient", "refuse", "repeat", "report", "ship")
	r.Call("patient", "{}").Succeeded(`"structuredContent":true`)
}

func TestHungBackendUsesUpOnlyItsOwnLimit(t *testing.T) {
	t.Parallel()
	p := newProbe()
	r := fronttest.Start(t, frontend.Config{Limits: frontend.Limits{MaxCallsPerBackend: 1}}, p.Backend, offering("other", "fine"))
	held := holdLater(t.Context(), t, r.Client, p)
	r.Call("echo", "{}").ToolError("max_calls_per_backend", "did not run")
	r.Send("resources/read", `"uri":"note://1"`).Answer().Failed(-32603, "did not run")
	r.Call("fine", "{}").Succeeded()
	close(p.release)
	fronttest.Receive(t, held).Answer().Succeeded()
	r.Call("echo", "{}").Succeeded()
}

func TestRequestStateIsBoundToItsRequestAndExpires(t *testing.T) {
	r, _ := start(t, frontend.Config{Limits: frontend.Limits{RequestStateTTL: 3 * time.Second}})
	r.Send("tools/call", `"name":"confirm"`).Is(http.StatusBadRequest).Answer().Failed(-32021, `"requiredCapabilities":{"elicitation":{`)

	r.Capabilities = `{"elicitation":{}}`
	asked := r.Call("confirm", `{"a":1,"b":2}`).Has(`"resultType":"input_required"`, "Sure?").Result
	answer := func(arguments, state string) fronttest.Message {
		for key := range asked.InputRequests {
			return r.Send("tools/call", fmt.Sprintf(`"name":"confirm","arguments":%s,"requestState":%q,
				"inputResponses":{%q:{"action":"accept","content":{"confirm":true}}}`, arguments, state, key)).Answer()
		}
		panic("nothing was asked")
	}
	answer(`{"b": 2, "a": 1}`, asked.RequestState).Succeeded("confirmed")
	answer(`{"a":1,"b":3}`, asked.RequestState).Failed(-32602, "requestState is not valid")
	answer(`{"a":1,"b":2}`, asked.RequestState+"A").Failed(-32602, "requestState is not valid")
	answer(`{"a":1,"b":2}`, "").Has("input_required")
	testenv.Eventually(t, func() error {
		if got := answer(`{"a":1,"b":2}`, asked.RequestState).Text; !strings.Contains(got, "request_state_ttl") {
			return fmt.Errorf("got %s", got)
		}
		return nil
	})
}

func TestResourcesAndTheirCacheHints(t *testing.T) {
	t.Parallel()
	b := backends.New("files")
	b.AddResource(backends.Resource{URI: "file:///a/readme", Cache: backends.Cache{TTL: time.Minute, Shared: true}}, readAs("exact"))
	b.AddTemplate(backends.Template{URITemplate: "file:///{+path}"}, readAs("short"))
	other := backends.New("others")
	other.AddTemplate(backends.Template{URITemplate: "file:///a/{name}"}, readAs("long"))
	r := fronttest.Start(t, frontend.Config{}, b, other)
	read := func(uri string) fronttest.Message {
		return r.Send("resources/read", fmt.Sprintf(`"uri":%q`, uri)).Answer()
	}
	read("file:///a/readme").Succeeded(`"text":"exact"`, `"ttlMs":60000,"cacheScope":"public"`)
	read("file:///a/other").Succeeded(`"uri":"file:///a/other"`, `"text":"long"`, `"ttlMs":0,"cacheScope":"private"`)
	read("file:///b/c").Succeeded(`"text":"short"`)
	read("none://x").Failed(-32602, `"data":{"uri":"none://x"}`)
	r.Send("resources/templates/list", "").Answer().Succeeded(`"resourceTemplates":[{"uriTemplate":"file:///a/{name}"`)
}

func TestPromptsAndCompletion(t *testing.T) {
	t.Parallel()
	b := backends.New("writer")
	b.AddPrompt(backends.Prompt{
		Name: "greet", Arguments: []backends.Argument{{Name: "who", Required: true}},
		Complete: func(_ context.Context, typed backends.Completion) ([]string, error) {
			return strings.Fields(strings.Repeat(typed.Value+"x ", 150)), nil
		},
	}, func(_ context.Context, arguments map[string]string) ([]backends.Message, error) {
		return []backends.Message{{Content: backends.Text("Hello " + arguments["who"])}}, nil
	})
	r := fronttest.Start(t, frontend.Config{Backends: map[string]frontend.BackendSettings{"writer": {Prefix: "w_"}}}, b)
	r.Send("prompts/get", `"name":"w_greet","arguments":{"who":"you"}`).Answer().Succeeded(`"role":"user"`, "Hello you")
	r.Send("prompts/get", `"name":"w_greet"`).Answer().Failed(-32602, "who")
	r.Send("prompts/get", `"name":"w_greet","arguments":{"who":1}`).Answer().Failed(-32602, "strings")
	r.Send("prompts/get", `"name":"greet"`).Answer().Failed(-32602, "unknown prompt")
	r.Send("completion/complete", `"ref":{"type":"ref/prompt","name":"w_greet"},"argument":{"name":"who","value":"a"}`).Answer().
		Succeeded(`"values":[` + strings.Repeat(`"ax",`, 99) + `"ax"],"total":150,"hasMore":true`)
	r.Send("completion/complete", `"ref":{"type":"ref/prompt","name":"w_greet"}`).Answer().Failed(-32602, "argument")
}
