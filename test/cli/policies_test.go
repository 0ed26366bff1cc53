package cli_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// billingEntry returns the start of a config whose tools fail the test if they are called.
func billingEntry(t *testing.T) string {
	api := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the API was called") }))
	t.Cleanup(api.Close)
	spec := testenv.WriteFile(t, "billing.json", `{"openapi":"3.0.3","info":{"title":"billing","version":"1"},"paths":{"/refund":{"post":{
		"operationId":"refund","responses":{},"parameters":[
		{"name":"amount","in":"query","schema":{"type":"integer"}},{"name":"team","in":"query","schema":{"type":"string"}}]}},
		"/t/{team}":{"post":{"operationId":"rename","responses":{},"requestBody":{"content":{"application/json":{"schema":{"properties":{"team":{}}}}}}}},
		"/teams":{"get":{"operationId":"teams","responses":{}}}}}`)
	return "backends:\n  - {name: billing, openapi: {spec: " + spec + ", base_url: '" + api.URL + "'}}\n"
}

func TestPoliciesPageHolds(t *testing.T) {
	t.Parallel()
	page, entry := testenv.ReadFile(t, testenv.Path(t, "docs/policies.md")), billingEntry(t)
	blocks := func(language string) (found []string) {
		for _, match := range regexp.MustCompile("(?s)\n```"+language+"\n(.*?)```\n").FindAllStringSubmatch(page, -1) {
			found = append(found, match[1])
		}
		return found
	}
	policies := strings.ReplaceAll(strings.Join(blocks("yaml"), ""), "policies:\n", "")
	_, expressions, _ := strings.Cut(page, "are not filled in.\n\n```\n")
	policies += regexp.MustCompile(`.+`).ReplaceAllString(strings.Split(expressions, "```")[0], `  - {require: "$0"}`)
	run(t, "check", "--config", testenv.WriteFile(t, "all.yaml", entry+"policies:\n"+policies)).want(0, "The config is valid.", "arguments.items[].quantity")

	command, output, _ := strings.Cut(blocks("console")[0], "\n")
	args := strings.Fields(strings.ReplaceAll(command, "'", ""))[2:]
	args[2] = testenv.WriteFile(t, "refunds.yaml", entry+blocks("yaml")[1])
	if told := run(t, args...).want(3); told.stdout != output {
		t.Errorf("check prints\n%s", told.stdout)
	}
}

func TestCheckExplainsACallAndCallsNothing(t *testing.T) {
	t.Parallel()
	config := testenv.WriteFile(t, "front.yaml", billingEntry(t)+`  - {name: dlp}
  - {name: orders, prefix: o_}
auth:
  tokens: [{name: ci, token: secret, scopes: [pay]}]
  grants: [{when: "'finance' in caller.claims.groups", scopes: [pay]}]
  rules: [{tools: [refund], scopes: [pay]}]
policies:
  - {name: own, tools: [refund, teams], set: {team: "caller.claims.groups[0]"}, require: "arguments.amount < 10"}
  - {name: all, confirm: true, guard: {backend: dlp, tool: inspect}}
`)
	try := func(args ...string) outcome { return run(t, append([]string{"check", "--config", config}, args...)...) }
	const finance = `{"sub":"bo","groups":["finance"]}`
	try("--call", "refund", `{"amount":"5"}`, "--claims", finance).want(0, "caller: bo; scopes: pay", "allowed: arguments.amount < 10",
		"would ask the tool inspect of dlp", "would ask the person", `If they allow it, the call would run with {"amount":5,"team":"finance"}`)
	try("--call", "refund", "amount=50", "--claims", finance, "--json").want(3, `"decision":"refused"`, `"refusal":`)
	try("--call", "refund", "amount=5").want(3, "would be refused", "scope")
	try("--call", "refund", "amount=5", "--claims", `{"sub":"ci"}`).want(3, "scopes: pay", "cannot set the argument", "no such key: groups")
	try("--call", "refund", "amount=many", "--claims", finance).want(3, "cannot judge")

	try("--call", "teams", "--claims", finance).want(3, "which this tool does not have")

	try("--call", "o_cancel").want(1, "--backend")
	try("--call", "o_cancel", "--backend", "orders").want(0, "tool: o_cancel of orders", "would ask the person")
	try("--call", "cancel", "--backend", "orders").want(2, `the prefix "o_"`)
	try("--call", "refund", "{").want(2, "invalid JSON")
	try("--call", "refund", "--claims", "[]").want(2, "--claims must be a JSON object")
	try("--claims", "{}").want(2, "--call")
}

func TestCheckTellsATypoFromABackendThatRegistersItself(t *testing.T) {
	t.Parallel()
	entry := billingEntry(t)
	strictly := func(config string) outcome {
		return run(t, "check", "--strict", "--config", testenv.WriteFile(t, "front.yaml", entry+config))
	}
	strictly("views: {some: {backends: [orders]}}").want(0, `note: views.some: no backend matches "orders"`)
	strictly("  - {name: orders}\npolicies: [{tools: [cancel], require: arguments.id > 0}]").want(0,
		`note: policies[0]: no tool matches "cancel" at present; it may be meant for orders`).without("warning")
	strictly("registry_listen: 'off'\nviews: {some: {backends: [orders]}}").want(1, `warning: views.some: no backend matches "orders"`)
	strictly("views: {some: {except: {backends: [biling]}}}").want(1, `views.some.except: no backend matches "biling" at present, but there is "billing"`)
	strictly("policies: [{tools: [refund], require: arguments.amont > 0}]").want(1, "arguments.amont, which none of its tools has")
	strictly("policies: [{tools: [rename], set: {team: 1}}]").want(1, `a client can still give "body_team", as to rename`)
	strictly("policies: [{tools: [rename], set: {team: 1, body_team: 1}}]").want(0)
	strictly("policies: [{tools: [refund], set: {team: \"'a'\"}, require: arguments.amount > 0 && arguments.team != ''}]").want(0)
}

func TestMistakeInAPolicyIsRefusedWithItsLine(t *testing.T) {
	t.Parallel()
	for keys, want := range map[string]string{
		"require: argument.amount < 1":                  "line 4: policies[1].require: at character 1",
		"require: arguments.size()":                     "must give true or false",
		"set: {region: eu}":                             "line 4: policies[1].set.region: at character 1 of the expression: undeclared reference to 'eu'",
		"set: {a_b: 1, aB: 2}":                          "for one argument",
		"require:\n    confirm: true":                   "line 4: policies[1].require: the expression is empty",
		"require: arguments.a.matches(arguments.b)":     "only one operand from the arguments",
		"message: no":                                   "line 3: policies[1]: it does nothing",
		"name: first\n    confirm: true":                `line 4: policies[1].name: "first" is used twice`,
		"guard: {backend: dlp}":                         "line 4: policies[1].guard: it needs",
		"guard: {backend: a, tool: b, checks: [calls]}": "checks must be",
		"only: {}\n    confirm: true":                   "only: it selects nothing",
		"except: {hints: [safe]}\n    confirm: true":    `except.hints: "safe" is none of`,
		"resources: ['a://*']\n    confirm: true":       "applies only to tools",
	} {
		config := "policies:\n  - {name: first, confirm: true}\n  - tools: [a]\n    " + keys + "\n"
		run(t, "check", "--config", testenv.WriteFile(t, "front.yaml", config)).want(1, want)
	}
}

func TestPoliciesChangeOnAReloadAndCallConfirms(t *testing.T) {
	t.Parallel()
	config := testenv.WriteFile(t, "front.yaml", "{}")
	front := start(t, "serve", "--config", config)
	fronttest.Run(t, func(ctx context.Context) error {
		b := backends.New("repos")
		backends.AddTool(b, backends.Tool{Name: "repoDelete"}, func(context.Context, struct{}) (string, error) { return "deleted", nil })
		return b.Serve(ctx, backends.Config{Register: []string{front.Registry}, Logger: fronttest.NewLog(t).Logger()})
	})
	front.eventually("deleted", "call", "repoDelete")
	replaceFile(t, config, "policies: [{hints: [destructive], confirm: true}, {tools: [repoDelte], confirm: true}]")
	front.WaitLog(`the policy \"policies[1]\" selects no tool`)
	front.client("call", "repoDelete").want(3, "needs the user's confirmation", "--yes").without("deleted")
	front.client("call", "repoDelete", "--yes").want(0, "deleted")
}
