package security

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// shopAPI is a REST service that knows nothing of policies. Its operation "inspect" serves as a guard.
type shopAPI struct {
	*httptest.Server
	mu sync.Mutex
	// ran has the path and the body of each request but the guard's.
	ran []string
}

func startShopAPI(t *testing.T) *shopAPI {
	api := &shopAPI{}
	api.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case "/openapi.json":
			_, _ = io.WriteString(w, shopDocument())
		case "/inspect":
			_, _ = io.WriteString(w, inspect(string(body)))
		default:
			api.mu.Lock()
			defer api.mu.Unlock()
			api.ran = append(api.ran, r.URL.Path+" "+string(body))
			_, _ = w.Write(body)
		}
	}))
	t.Cleanup(api.Close)
	return api
}

func shopDocument() string {
	var paths []string
	operation := func(name, properties string) {
		paths = append(paths, fmt.Sprintf(`"/%s":{"post":{"operationId":%[1]q,"responses":{},
			"requestBody":{"content":{"application/json":{"schema":{"type":"object","properties":{%s}}}}}}}`, name, properties))
	}
	for _, name := range []string{"refund", "pods", "wipe", "note"} {
		operation(name, `"amount":{"type":"integer"},"namespace":{"type":"string"},"text":{"type":"string"},"pin":{"type":"string","format":"password"},
			"options":{"type":"object","properties":{"force":{"type":"boolean"}}}`)
	}
	operation("inspect", `"arguments":{"type":"object"},"result":{"type":"object"}`)
	return `{"openapi":"3.0.3","info":{"title":"shop","version":"1"},"paths":{` + strings.Join(paths, ",") + "}}"
}

func inspect(question string) string {
	switch ofResult := strings.Contains(question, `"result"`); {
	case !ofResult && strings.Contains(question, "rude"):
		return `{"allow":false,"message":"Be polite."}`
	case !ofResult && strings.Contains(question, "typo"):
		return `{"allow":true,"arguments":{"text":"the"}}`
	case !ofResult && strings.Contains(question, "garbled"):
		return `{"allowed":true}`
	case ofResult && strings.Contains(question, "capital"):
		return `{"allow":true,"Result":{"content":[]}}`
	case ofResult && strings.Contains(question, "4111"):
		return `{"allow":true,"result":{"content":[{"type":"text","text":"masked"}]}}`
	case ofResult && strings.Contains(question, "classified"):
		return `{"allow":false}`
	}
	return `{"allow":true}`
}

// take returns what has run since its last call.
func (a *shopAPI) take() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	ran := strings.Join(a.ran, "\n")
	a.ran = nil
	return ran
}

// config has one policy of each kind. The tools are known by a prefix.
func (a *shopAPI) config(t *testing.T, more string) string {
	return testenv.WriteFile(t, "mcpfront.yaml", fmt.Sprintf(`%s
backends: [{name: shop, prefix: s_, openapi: {spec: "%s/openapi.json"}}]
policies:
  - {name: small, tools: [s_refund], require: "arguments.amount <= 100 && !arguments.?options.?force.orValue(false)", message: Ask finance.}
  - {name: team, tools: [s_pods], set: {namespace: "'team-' + tool.backend"}}
  - {name: careful, hints: [destructive], except: {tools: [s_refund, s_pods, s_note]}, confirm: true}
  - {name: dlp, tools: [s_note], guard: {backend: shop, tool: inspect}}
`, more, a.URL))
}

var policyCases = []struct {
	tool, arguments string
	// told is part of what the client gets, and ran is all that the API does.
	told, ran string
}{
	{"refund", `{"amount":100}`, `{"amount":100}`, `/refund {"amount":100}`},
	{"refund", `{"amount":101}`, "isError: the call did not run: Ask finance.", ""},
	{"refund", `{}`, "no such key: amount", ""},
	{"refund", `{"amount":"7"}`, `{"amount":7}`, `/refund {"amount":7}`},
	{"refund", `{"amount":"101"}`, "isError: the call did not run: Ask finance.", ""},
	{"refund", `{"amount":7,"options":"{\"force\":true}"}`, "isError: the call did not run: Ask finance.", ""},
	{"refund", `{"amount":7,"options":"{\"force\":\"true\"}"}`, "cannot judge", ""},
	{"refund", `{"amount":7,"options":{"Force":true}}`, "write 'force', not 'Force'", ""},
	{"refund", `{"amount":7,"Amount":700}`, "write 'amount', not 'Amount'", ""},
	{"refund", `{"amount":7,"options":"{\"force\":false,\"force\":true}"}`, "isError: ", ""},
	{"refund", `{"amount":-18446744073709550616}`, "does not fit into 64 bits", ""},
	{"pods", `{}`, "team-shop", `/pods {"namespace":"team-shop"}`},
	{"pods", `{"namespace":"kube-system"}`, `sets the argument "namespace"; leave it out`, ""},
	{"pods", `{"NameSpace":"kube-system"}`, "leave it out", ""},
	{"wipe", `{"text":"yes"}`, `{"text":"yes"}`, `/wipe {"text":"yes"}`},
	{"wipe", `{"text":"no"}`, "isError: the call did not run: the user declined", ""},
	{"note", `{"text":"hi"}`, `{"text":"hi"}`, `/note {"text":"hi"}`},
	{"note", `{"text":"rude"}`, "isError: the call did not run: Be polite.", ""},
	{"note", `{"text":"typo"}`, `{"text":"the"}`, `/note {"text":"the"}`},
	{"note", `{"text":"garbled"}`, `isError: the call did not run: the guard of the policy "dlp" failed`, ""},
	{"note", `{"text":"4111"}`, "masked", `/note {"text":"4111"}`},
	{"note", `{"text":"classified"}`, "isError: the call ran, but its result is withheld", `/note {"text":"classified"}`},
	{"note", `{"text":"capital"}`, "isError: the call ran, but its result is withheld", `/note {"text":"capital"}`},
	{"inspect", `{}`, "unknown tool", ""},
}

// person says yes if the question shows the tool, and that word as its argument.
var person = &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	if strings.Contains(r.Params.Message, "s_wipe") && strings.Contains(r.Params.Message, `"text": "yes"`) {
		return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"confirm": true}}, nil
	}
	return &mcp.ElicitResult{Action: "decline"}, nil
}}

func TestEveryKindOfPolicyOnEveryTransport(t *testing.T) {
	t.Parallel()
	api := startShopAPI(t)
	config, front := api.config(t, ""), testenv.NewFrontend(t)
	front.Run("serve", "--config", config)
	front.WaitReady()
	transports := map[string]func(*testing.T) mcp.Transport{
		"http": func(t *testing.T) mcp.Transport { return fronttest.NewClient(t, front.URL()).Streamable() },
		"sse": func(*testing.T) mcp.Transport {
			return &mcp.SSEClientTransport{Endpoint: "http://" + front.MCP + "/sse"}
		},
		"stdio": func(t *testing.T) mcp.Transport {
			return &mcp.CommandTransport{Command: testenv.Command(t, testenv.Build(t, "cmd/mcpfront"), "stdio", "--config", config)}
		},
	}
	for _, way := range []struct{ transport, version string }{
		{"http", modern}, {"http", "2025-11-25"}, {"http", "2025-06-18"}, {"http", "2025-03-26"}, {"sse", "2024-11-05"},
		{"stdio", modern}, {"stdio", "2025-11-25"},
	} {
		t.Run(way.transport+" "+way.version, func(t *testing.T) {
			session := fronttest.ConnectOver(t, transports[way.transport](t), way.version, person)
			if names := session.ToolNames(); names != "s_note s_pods s_refund s_wipe" {
				t.Errorf("the tools are %s", names)
			}
			fronttest.Lacks(t, fmt.Sprint(session.Tool("s_pods").InputSchema), "namespace")
			fronttest.Contains(t, fmt.Sprint(session.Tool("s_refund").InputSchema), "namespace")
			for _, c := range policyCases {
				told := session.Call("s_"+c.tool, c.arguments)
				if ran := api.take(); !strings.Contains(told, c.told) || ran != c.ran || strings.Contains(told, "4111") {
					t.Errorf("%s %s: the client got %s, and the API %q", c.tool, c.arguments, told, ran)
				}
			}
			mute := fronttest.ConnectOver(t, transports[way.transport](t), way.version, nil)
			if mute.Fails("s_wipe", `{"text":"yes"}`, "needs the user's confirmation", "this client cannot ask"); api.take() != "" {
				t.Error("a call ran unconfirmed")
			}
		})
	}
}

func TestPoliciesHoldInABatchAndShowInTheRecords(t *testing.T) {
	t.Parallel()
	api, front := startShopAPI(t), testenv.NewFrontend(t)
	front.Run("serve", "--config", api.config(t, "audit_arguments: true"))
	front.WaitReady()
	c := fronttest.NewClient(t, front.URL())
	session := c.With("Mcp-Session-Id", initialize(c, "2025-03-26"))
	var batch []string
	for i, members := range []string{
		`"name":"s_refund","arguments":{"amount":1,"pin":"hunter2"}`, `"name":"s_refund","arguments":{"amount":999}`,
		`"name":"s_pods","arguments":{"namespace":"x"}`, `"name":"s_note","arguments":{"text":"rude"}`, `"name":"refund","arguments":{"amount":999}`,
		`"name":"s_wipe","inputResponses":{"confirm":{"action":"accept","content":{"confirm":true}}}`,
	} {
		batch = append(batch, fronttest.Envelope(fmt.Sprint(i), "tools/call", members))
	}
	session.Post("["+strings.Join(batch, ",")+"]").Next().Has("Ask finance.", "leave it out", "Be polite.", "unknown tool", "this client cannot ask")
	c.Call("s_refund", `{"amount":1,"amount":999}`).Failed(-32700, "duplicate")
	if ran := api.take(); ran != `/refund {"amount":1,"pin":"hunter2"}` {
		t.Errorf("the API got %s", ran)
	}

	front.WaitLog(`"reason":"policy_refused","policies":"small: require refused"`)
	front.WaitLog(`\"pin\":\"[redacted]\"`)
	fronttest.Lacks(t, front.Logs(), "hunter2")
	metrics := string(front.AdminPage("/metrics"))
	for _, labels := range [][3]string{{"allowed", "small", "require"}, {"refused", "team", "set"}, {"failed", "careful", "confirm"}, {"refused", "dlp", "guard_call"}} {
		fronttest.Contains(t, metrics, fmt.Sprintf(`mcpfront_policy_decisions_total{decision=%q,policy=%q,step=%q} 1`, labels[0], labels[1], labels[2]))
	}
	fronttest.Contains(t, string(front.AdminPage("/?q=s_pods")), "Its policies: <code>team</code>")
}
