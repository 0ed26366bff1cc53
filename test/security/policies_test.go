package security

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

// desk is a frontend whose backend echoes the arguments that it gets. A client's token is its claim "team".
type desk struct {
	*fronttest.Replica
	backend *backends.Backend
	config  frontend.Config
	runs    *atomic.Int32
}

func tools(names ...string) frontend.Selector { return frontend.Selector{Tools: names} }

func startDesk(t *testing.T, config frontend.Config, more ...*backends.Backend) *desk {
	d := &desk{backend: backends.New("desk"), runs: &atomic.Int32{}}
	echo := func(_ context.Context, in json.RawMessage) (string, error) {
		d.runs.Add(1)
		return strings.ReplaceAll(string(in), `"`, "'"), nil
	}
	backends.AddTool(d.backend, backends.Tool{Name: "free"}, echo)
	backends.AddTool(d.backend, backends.Tool{Name: "look", ReadOnly: true, InputSchema: `{"type":"object","properties":{},"additionalProperties":false}`}, echo)
	backends.AddTool(d.backend, backends.Tool{Name: "pods", Destructive: new(false), InputSchema: `{"type":"object","required":["namespace"],
		"properties":{"namespace":{"type":"string"},"limit":{"type":"integer"},"key":{"type":"string","writeOnly":true}},"additionalProperties":false}`}, echo)
	backends.AddTool(d.backend, backends.Tool{Name: "twice"}, func(ctx context.Context, in json.RawMessage) (string, error) {
		if err := backends.Confirm(ctx, "Really?"); err != nil {
			return "", err
		}
		return echo(ctx, in)
	})
	config.Auth.Verify = func(r *http.Request) (frontend.Caller, error) {
		team := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		return frontend.Caller{Subject: "user of " + team, Claims: map[string]json.RawMessage{"team": fmt.Appendf(nil, "%q", team)}}, nil
	}
	d.Replica, d.config = fronttest.Start(t, config, append(more, d.backend)...), config
	d.Client = d.WithToken("blue")
	return d
}

func (d *desk) setPolicies(policies ...frontend.Policy) {
	d.T.Helper()
	d.config.Policies = policies
	fronttest.Check(d.T, d.Reload(d.config))
}

func (d *desk) wantRuns(want int32) {
	d.T.Helper()
	if got := d.runs.Swap(0); got != want {
		d.T.Errorf("%d calls ran, want %d", got, want)
	}
}

func TestFixedArgumentKeepsATeamInItsNamespace(t *testing.T) {
	t.Parallel()
	d := startDesk(t, frontend.Config{})
	listener, _ := d.Listen(`"toolsListChanged":true`)
	d.setPolicies(
		frontend.Policy{Selector: frontend.Selector{Backends: []string{"desk"}}, Set: map[string]string{"namespace": "caller.claims.team"}},
		frontend.Policy{Selector: tools("pods"), Set: map[string]string{"namespace": "'later'", "limit": "5"}, Require: "arguments.namespace != 'red'"})
	listener.Hear("notifications/tools/list_changed", "")
	d.Send("tools/list", "").Answer().Has(`"name":"pods"`).Lacks("namespace", "limit", "required")
	d.Call("pods", "{}").Succeeded("{'namespace':'blue','limit':5}")
	d.Call("free", `{"n":12345678901234567890123}`).Succeeded("{'n':12345678901234567890123,'namespace':'blue'}")
	d.wantRuns(2)

	d.WithToken("red").Call("pods", "{}").ToolError(`policies[1]\" does not allow it`)
	d.With("Authorization", "").Call("pods", "{}").ToolError("its value is empty")
	d.Call("look", "{}").ToolError("which this tool does not have")
	for _, name := range []string{"namespace", "NAMESPACE", "name_space", `n\u0061mespace`, "nameſpace"} {
		d.Call("free", `{"`+name+`":"red"}`).ToolError("leave it out")
	}
	d.wantRuns(0)
	fronttest.Contains(t, strings.Join(d.Status().Warnings, "\n"), `sets "namespace", which is missing from 3 of its tools, such as free, look, twice`)

	d.setPolicies(frontend.Policy{Set: map[string]string{"namespace": "50"}})
	d.Call("pods", "{}").ToolError("want string", "only the operator can mend that")

	d.setPolicies()
	listener.Hear("notifications/tools/list_changed", "")
	d.Call("pods", `{"namespace":"red"}`).Succeeded("red")
}

func TestRuleFailsForWhatABackendMightReadDifferently(t *testing.T) {
	t.Parallel()
	d := startDesk(t, frontend.Config{})
	for rule, cases := range map[string]map[string]string{
		"arguments.port != 22": {
			`{"port":80}`: "", `{"port":22.0}`: "does not allow", `{"port":"22"}`: "type string", `{"port":null}`: "type null", `{"port":[22]}`: "type list",
			`{"port":22.00000000000000000001}`: "64 bits", `{"port":18446744073709551638}`: "64 bits", `{"port":80,"PORT":22}`: "could be taken for",
		},
		"!(arguments.port in [22, 23])":                 {`{"port":80}`: "", `{"port":23}`: "does not allow", `{"port":"22"}`: "type string"},
		"arguments.id != 9007199254740993":              {`{"id":9007199254740992}`: "", `{"id":9007199254740993.0}`: "64 bits"},
		"!has(arguments.force)":                         {`{}`: "", `{"Force":true}`: "could be taken for", `{"force":null}`: "does not allow"},
		"!has(arguments.a.force)":                       {`{"a":{}}`: "", `{"a":"{\"force\":true}"}`: "cannot judge"},
		"arguments.a != {'ports': [22]}":                {`{"a":{"ports":[]}}`: "", `{"a":{"ports":[22]}}`: "does not allow", `{"a":{"ports":["22"]}}`: "type string"},
		"arguments.all(name, name in ['a', 'b'])":       {`{"a":1}`: "", `{"a":1,"B":1}`: "does not allow"},
		"arguments.a == null || tool.name == 'another'": {`{"a":null}`: "", `{"a":1}`: "does not allow"},
		"arguments.a.all(x, x in arguments.a)": {
			`{"a":[1,2]}`: "", `{"a":[` + strings.Repeat("1,", 1000) + `1]}`: "cost limit", `{"a":[` + strings.Repeat("1,", 300_000) + `1]}`: "go through over",
		},
		"!sets.intersects(arguments.a, arguments.b)": {
			`{"a":[1],"b":[2]}`: "", `{"a":[1,2],"b":[2]}`: "does not allow", `{"a":["2"],"b":[2]}`: "type string",
			`{"a":[` + strings.Repeat("1,", 90_000) + `1],"b":[` + strings.Repeat("2,", 90_000) + `2]}`: "cost limit",
		},
		"sets.contains([1, 2], arguments.a) && !sets.equivalent(arguments.a, [1, 2])": {
			`{"a":[1]}`: "", `{"a":[]}`: "", `{"a":[3]}`: "does not allow", `{"a":[2,1,1]}`: "does not allow", `{"a":1}`: "two lists",
		},
		"arguments.a < 1": {`{"a":null}`: "a value is null"},
		"arguments.a.all(x, size(arguments.b) > 0)": {`{"b":"` + strings.Repeat("x", 1<<20) + `","a":[` + strings.Repeat("1,", 1000) + `1]}`: "cost limit"},
	} {
		d.setPolicies(frontend.Policy{Require: rule})
		for arguments, refusal := range cases {
			if answer := d.Call("free", arguments); answer.Result.IsError != (refusal != "") || !strings.Contains(answer.Text, refusal) {
				t.Errorf("%s for %.100s: %.300s", rule, arguments, answer.Text)
			}
		}
		d.WaitTools("free", "look", "pods", "twice")
	}
}

func TestOnlyAndExceptNarrowViewsRulesAndRates(t *testing.T) {
	t.Parallel()
	files := backends.New("files")
	files.AddPrefix(backends.Prefix{URI: "file:///"}, func(context.Context, backends.Read) ([]backends.Contents, error) {
		return []backends.Contents{{Text: "words"}}, nil
	})
	writes := &frontend.Selector{Hints: []string{"writes"}}
	d := startDesk(t, frontend.Config{
		Views: map[string]frontend.View{
			"safe":  {Selector: frontend.Selector{Backends: []string{"desk"}, Only: writes, Except: &frontend.Selector{Hints: []string{"destructive"}}}},
			"most":  {Selector: frontend.Selector{Except: &frontend.Selector{Tools: []string{"*e"}, Resources: []string{"file:///open/hidden"}}}},
			"twice": {Selector: frontend.Selector{Except: &frontend.Selector{Except: new(tools("twice"))}}},
		},
		Auth: frontend.Auth{Rules: []frontend.Rule{
			{Selector: frontend.Selector{Backends: []string{"files"}, Except: &frontend.Selector{Resources: []string{"file:///open/*"}}}, Scopes: []string{"admin"}},
		}},
		RateLimits: []frontend.RateLimit{{Selector: frontend.Selector{Only: writes}, Calls: 1}},
	}, files)
	d.WithPath("/mcp/safe").WaitTools("pods")
	d.WithPath("/mcp/most").WaitTools("look", "pods")
	d.WithPath("/mcp/twice").WaitTools("twice")
	d.WithPath("/mcp/most").Call("free", "{}").Failed(-32602)

	read := func(uri string) *fronttest.Response {
		return d.WithPath("/mcp/most").Send("resources/read", `"uri":"`+uri+`"`)
	}
	read("file:///open/a").Answer().Succeeded("words")
	read("file:///shut/a").Is(http.StatusForbidden)
	read("file:///%6fpen/a").Is(http.StatusForbidden)
	for _, uri := range []string{"file:///open/hidden", "file:///open/%68idden", "file:///open/hidden?x"} {
		read(uri).Answer().Failed(-32602)
	}

	d.Call("free", "{}").Succeeded()
	d.Call("look", "{}").Succeeded()
	d.Call("free", "{}").Failed(http.StatusTooManyRequests)
}

func TestSettingsThatFitNothingAreWarnedOfAtTheStartAndAtEachReload(t *testing.T) {
	t.Parallel()
	d := startDesk(t, frontend.Config{Backends: map[string]frontend.BackendSettings{"later": {Prefix: "l_"}}, Policies: []frontend.Policy{
		{Name: "lost", Selector: tools("nothing"), Confirm: true},
		{Name: "typo", Selector: tools("pods", "look"), Require: "arguments.limit < 5 && has(arguments.limt)"},
		{Name: "patient", Selector: frontend.Selector{Backends: []string{"later"}, Tools: []string{"l_x"}}, Require: "arguments.x > 0"},
		{Name: "blind", Selector: tools("free"), Guard: &frontend.Guard{Backend: "desk", Tool: "inspect"}},
	}})
	want := []string{
		`policies[0]: no tool matches "nothing" at present; a pattern needs the published name, with any prefix`,
		`the policy "lost" selects no tool at present`,
		`the policy "typo" names arguments.limt, which none of its tools has`,
		`the policy "blind" lets no call through at present: backend "desk" does not have the tool "inspect" (guard)`,
	}
	if got := strings.Join(d.Status().Warnings, "\n"); got != strings.Join(want, "\n") {
		t.Errorf("the warnings are\n%s", got)
	}
	for times := 1; times <= 2; times++ {
		if got := strings.Count(d.Log.String(), "selects no tool"); got != times {
			t.Errorf("the log has the warning %d times, want %d", got, times)
		}
		fronttest.Check(t, d.Reload(d.config))
	}
	d.config.Backends = map[string]frontend.BackendSettings{"desk": {Prefix: "d_"}}
	fronttest.Check(t, d.Reload(d.config))
	d.Log.Wait(`no tool matches \"pods\" at present; a pattern needs the published name, with any prefix, such as \"d_pods\"`)
}

func TestAuditRedactsSecretArguments(t *testing.T) {
	t.Parallel()
	audit := fronttest.NewLog(t)
	d := startDesk(t, frontend.Config{Audit: audit.Logger(), AuditArguments: true, Redact: []string{"card_*"}})
	d.Call("pods", `{"namespace":"shown","key":"hunter2"}`).Succeeded()
	d.Call("pods", `{"Key":["hunter2"]}`).ToolError()
	d.Call("unknown", `{"users":[{"newPassword":"hunter2","cardNumber":"hunter2"}],"quoted":"{\"api_key\":\"hunter2\"}","pageToken":"next"}`).Failed(-32602)
	fronttest.Contains(t, audit.String(), "shown", `\"pageToken\":\"next\"`, `\"key\":\"[redacted]\"`)
	fronttest.Lacks(t, audit.String(), "hunter2")
}

func TestSpanHasTheDecisionsAndNoSecretArgument(t *testing.T) {
	t.Parallel()
	spans := tracetest.NewSpanRecorder()
	d := startDesk(t, frontend.Config{
		TraceContent: true, TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)),
		Policies: []frontend.Policy{{Name: "own", Require: "arguments.namespace == 'blue'"}},
	})
	d.Call("pods", `{"namespace":"red","key":"hunter2"}`).ToolError("does not allow")
	recorded := func() string {
		var text strings.Builder
		for _, span := range spans.Ended() {
			attributes := span.Attributes()
			for _, event := range span.Events() {
				attributes = slices.Concat(attributes, event.Attributes)
			}
			for _, pair := range attributes {
				fmt.Fprintf(&text, "%s=%s ", pair.Key, pair.Value.AsString())
			}
		}
		return text.String()
	}
	fronttest.Await(t, recorded, "policy=own step=require decision=refused")
	fronttest.Contains(t, recorded(), `gen_ai.tool.call.arguments={"namespace":"red","key":"[redacted]"}`)
	fronttest.Lacks(t, recorded(), "hunter2")
}
