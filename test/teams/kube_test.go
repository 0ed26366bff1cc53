package teams_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
	"github.com/mcpfront/mcpfront/test/whoami"
)

// team is a site that watches a namespace of its own.
type team struct {
	*site
	kube      *testenv.Kube
	namespace string
	services  *whoami.Services
}

func newTeam(t testing.TB, kube *testenv.Kube, namespace string) team {
	kube.Must(http.MethodPost, "/api/v1/namespaces", "metadata: {name: "+namespace+"}")
	s := newSite(t)
	s.Env = []string{"KUBECONFIG=" + kube.Config}
	return team{s, kube, namespace, startServices(t)}
}

func (m team) watching() string {
	return "backends_from: {kubernetes: {namespaces: [" + m.namespace + "]}}\n"
}

func (m team) expose(kind, more string) testenv.KubeService {
	return m.services.Expose(m.t, m.kube, m.namespace, kind, more)
}

// serveAPI answers each path with itself, but for /slow and the document, which has this member "servers" and one operation.
func serveAPI(t testing.TB, address, servers, path, operation string) (stop func()) {
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/openapi.json":
			fmt.Fprintf(w, `{"openapi":"3.0.3","info":{"title":"a","version":"1"},"servers":%s,"paths":{%q:{"post":{"operationId":%q,"responses":{}}}}}`, servers, path, operation)
		case "/slow":
			<-r.Context().Done()
		default:
			_, _ = io.WriteString(w, "called "+r.URL.Path)
		}
	})}
	listener := testenv.Listen(t, address)
	go func() { _ = server.Serve(listener) }() // It ends with Close.
	stop = func() { _ = server.Close() }
	t.Cleanup(stop)
	return stop
}

// api makes a Service with the operation "get".
func (m team) api(name, servers string) testenv.KubeService {
	service := m.kube.NewService(m.t, m.namespace, name)
	serveAPI(m.t, service.Address, servers, "/x", "get")
	return service
}

func TestServicesOnAnAPIServer(t *testing.T) {
	t.Parallel()
	kube := testenv.StartKube(t)
	// This one watches all namespaces for a moment, so it comes first.
	t.Run("kinds", func(t *testing.T) { testKindsComeAndGo(t, newTeam(t, kube, "kinds")) })
	for name, test := range map[string]func(*testing.T, team){
		"annotation": testWhatAnAnnotationMayDo, "mistakes": testMistakes, "address": testCallsStayAtTheService,
		"entry": testAnEntryAddsTheRest, "bounds": testAnEntryBoundsTheAnnotation, "start": testAStart, "names": testAServiceTakesNoName, "apart": testAdapt, "documented": testTheDocumentedService,
	} {
		t.Run(name, func(t *testing.T) { test(t, newTeam(t, kube, name)) })
	}
	t.Run("many", func(t *testing.T) { testAThousandServices(t, newTeam(t, kube, "many")) })
	t.Run("outage", func(t *testing.T) { testOutage(t, newTeam(t, kube, "outage")) })
}

func testKindsComeAndGo(t *testing.T, m team) {
	rest := m.expose("rest", "")
	unwatched := m.services.Expose(t, m.kube, "default", "grpc", "prefix: unwatched_")
	defer unwatched.Delete()
	m.serve(m.watching())
	// Readiness has waited for it.
	m.wantTools("rest_rest", "rest_restWrite")
	grpc, _ := m.expose("grpc", ""), m.expose("mcp", "")
	m.client.WaitTools("grpc_grpc", "mcp_mcp", "mcp_mcpAsk", "rest_rest", "rest_restWrite")
	for _, kind := range whoami.Kinds {
		m.client.Call(kind+"_"+kind, `{}`).Succeeded("token=()")
		fronttest.Contains(t, m.page(), `"name":"kinds.`+kind+`"`)
	}
	rest.Patch(`{"metadata":{"labels":{"mcpfront/expose":"false"}}}`)
	grpc.Delete()
	m.client.WaitTools("mcp_mcp", "mcp_mcpAsk")
	rest.Expose("{openapi: {}, read_only: true}")
	m.client.WaitTools("mcp_mcp", "mcp_mcpAsk", "rest_rest")

	// A reload that widens the watch leaves the adapters alone.
	before := m.instances()
	m.write("mcpfront.yaml", "backends_from: {kubernetes: {namespaces: ['*']}}")
	m.client.WaitTools("mcp_mcp", "mcp_mcpAsk", "rest_rest", "unwatched_grpc")
	m.write("mcpfront.yaml", m.watching())
	m.client.WaitTools("mcp_mcp", "mcp_mcpAsk", "rest_rest")
	if after := m.instances(); after["kinds.mcp"] != before["kinds.mcp"] {
		t.Error("the reload has replaced an adapter")
	}
}

func testWhatAnAnnotationMayDo(t *testing.T, m team) {
	m.serve(m.watching() + "auth: {tokens: [{name: a, token: plain}, {name: b, token: trusted, scopes: [shop.use]}]}\n")
	service := m.expose("rest", `prefix: s_
rename: {restWrite: save}
descriptions: {save: "Costs $${price}."}
hints: {save: idempotent}
scopes: [shop.use]
tasks: [save]
timeout: 90s
refresh: 1m
exclude: [typo]
`)
	trusted := m.client.WithToken("trusted")
	trusted.WithTasks().WaitTools("s_rest", "s_save")
	trusted.Send("tools/list", "").Answer().Has("Costs ${price}.", `"idempotentHint":true`)
	trusted.StartTask("s_save", `{}`).Await("token=()")
	m.client.WithToken("plain").Send("tools/call", `"name":"s_rest"`).Is(http.StatusForbidden)
	fronttest.Await(t, service.Events, `Warning UnusedOption: "typo" is named in exclude`, "Normal Published: the backend annotation.rest offers its tools: 2")

	// A service that takes connections and says nothing is given up at the annotation's time.
	slow := m.kube.NewService(t, m.namespace, "slow")
	serveAPI(t, slow.Address, "[]", "/slow", "wait")
	slow.Expose("{openapi: {}, prefix: '', timeout: 50ms}")
	trusted.WithTasks().WaitTools("s_rest", "s_save", "wait")
	trusted.Call("wait", `{}`).ToolError("50ms")
}

func testMistakes(t *testing.T, m team) {
	m.Env = append(m.Env, "SECRET=of-the-operator")
	m.serve(m.watching())
	service := m.expose("rest", "include: [rest]")
	m.client.WaitTools("rest_rest")
	var manyPatterns strings.Builder
	for i := range 33 {
		fmt.Fprintf(&manyPatterns, "'%d*': writes, ", i)
	}
	for annotation, told := range map[string]string{
		"mcp: {command: [touch, x]}":                                 `line 1: mcp: unknown key "command"`,
		"mcp: {url: 'http://127.0.0.1:1'}":                           `unknown key "url"`,
		"grpc: {target: '127.0.0.1:1'}":                              `unknown key "target"`,
		"openapi: {spec: pets.yaml}":                                 `unknown key "spec"`,
		"openapi: {base_url: 'http://127.0.0.1:1'}":                  `unknown key "base_url"`,
		"openapi: {}\nheaders: {A: b}":                               `line 2: unknown key "headers"`,
		"openapi: {}\nforward_headers: [Cookie]":                     `unknown key "forward_headers"`,
		"openapi: {}\ncredentials: {}":                               `unknown key "credentials"`,
		"openapi: {}\ndescriptions: {rest: '${SECRET}'}":             "descriptions.rest: no variable or file",
		"openapi: {}\nprefix: '${file:mcpfront.yaml}'":               "prefix: no variable or file",
		"openapi: {path: '@127.0.0.1:1/'}":                           "openapi.path: it must be a path",
		"openapi: {base_path: '//127.0.0.1:1/'}":                     "openapi.base_path: it must be a path",
		"openapi: {port: 1}":                                         "one of the Service's TCP ports",
		"{openapi: {}, mcp: {}}":                                     "exactly one of",
		"{openapi: {}, hints: {" + manyPatterns.String() + "}}":      "over 32 patterns",
		"{openapi: {}, refresh: 1ms}":                                "at least 1s",
		"{openapi: {}, scopes: ['a b']}":                             "visible ASCII",
		"{openapi: {}, hints: {a: safe}}":                            "hints: ",
		"{openapi: {}, <<: [&a {prefix: a}, &b {<<: [*a, *a]}, *b]}": "an alias cannot be used",
		"openapi: {}\n#" + strings.Repeat("x", 70_000):               "over 64 KiB",
		"": "lacks the annotation",
	} {
		service.Expose(annotation)
		fronttest.Await(t, service.Events, told)
		m.awaitPage("the Service mistakes/rest", strings.ReplaceAll(told, `"`, `\"`))
	}
	m.client.Call("rest_rest", `{}`).Succeeded()
	fronttest.Lacks(t, service.Events()+m.page(), "of-the-operator", "Normal InvalidService")
	service.Expose("openapi: {}")
	m.client.WaitTools("rest_rest", "rest_restWrite")
	m.awaitGone("backends_from")

	unheard := m.kube.NewService(t, m.namespace, "unheard").Expose("mcp: {}")
	fronttest.Await(t, unheard.Events, "Warning Unreadable: ", "refused")
	long := m.kube.NewService(t, m.namespace, strings.Repeat("n", 60)).Expose("mcp: {}")
	fronttest.Await(t, long.Events, "Warning InvalidService: ", "over 64 characters")
}

func testCallsStayAtTheService(t *testing.T, m team) {
	var strayed atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Add(1) }))
	defer elsewhere.Close()
	m.serve(m.watching())
	service := m.api("api", `[{"url":"`+elsewhere.URL+`/v1"}]`).Expose("openapi: {}")
	m.client.WaitTools("api_get")
	m.client.Call("api_get", `{}`).Succeeded("called /v1/x")
	service.Expose("openapi: {base_path: /v2}")
	fronttest.Await(t, func() string { return m.client.Call("api_get", `{}`).Text }, "called /v2/x")

	service.Patch(`{"spec":{"type":"ExternalName","externalName":"localhost","clusterIP":null,"clusterIPs":null,"ipFamilies":null,"ipFamilyPolicy":null}}`)
	m.client.WaitTools()
	fronttest.Await(t, service.Events, "ExternalName is refused")
	m.kube.Must(http.MethodPost, "/api/v1/namespaces/address/services",
		`{metadata: {name: headless, labels: {mcpfront/expose: "true"}, annotations: {mcpfront/backend: "mcp: {}"}}, spec: {clusterIP: None, ports: [{port: 80}]}}`)
	if m.awaitPage("headless Service"); strayed.Load() > 0 {
		t.Error("a request has gone to the document's host")
	}
}

func testAnEntryAddsTheRest(t *testing.T, m team) {
	m.expose("rest", "prefix: team_\nhints: {restWrite: read_only}")
	m.expose("mcp", "include: [mcp]")
	replaced := m.expose("grpc", "")
	config := func(user string) string {
		return m.watching() + list(
			"{name: entry.rest, prefix: op_, headers: {Authorization: Bearer "+user+"}, hints: {'*Write': destructive}, caller_headers: {X-Forwarded-User: caller.address}}",
			"{name: entry.mcp, mcp: {sessions: per_caller}, headers: {Authorization: Bearer bob}}",
			"{name: entry.grpc, "+m.services.Adapter("grpc")+"}")
	}
	m.serve(config("alice"))
	m.wantTools("grpc", "mcp_mcp", "op_rest", "op_restWrite")
	m.client.Call("op_rest", `{}`).Succeeded(whoami.Answer("alice", "127.0.0.1"))
	m.client.Call("mcp_mcp", `{}`).Succeeded("token=(bob)")
	m.client.Send("tools/list", "").Answer().Has(`"destructiveHint":true`)
	fronttest.Await(t, replaced.Events, "used in place of the Service")
	m.write("mcpfront.yaml", config("carol"))
	fronttest.Await(t, func() string { return m.client.Call("op_rest", `{}`).Text }, "token=(carol)")
	m.write("mcpfront.yaml", m.watching()+list("{name: entry.mcp, credentials: {grant: client_credentials, client_id: a, client_secret: b}}"))
	m.client.WaitTools("grpc_grpc", "team_rest", "team_restWrite")
	m.awaitPage("need a token_url or an issuer")
}

func testAnEntryBoundsTheAnnotation(t *testing.T, m team) {
	m.expose("rest", "rename: {restWrite: getAll, rest: getOne}")
	m.expose("mcp", "hints: {'*': read_only}")
	m.serve(m.watching() + list("{name: bounds.rest, include: ['get*', rest]}", "{name: bounds.mcp, read_only: true}", "{name: bounds.typo, exclude: [a]}"))
	m.wantTools("rest_getOne")
	m.awaitPage(`the entry \"bounds.typo\" has no effect`)
}

// testAStart has the oldest Service hang, and two that want one name.
func testAStart(t *testing.T, m team) {
	hanging := m.api("a", "[]").Expose("openapi: {path: /slow}")
	m.api("b", "[]").Expose("{openapi: {base_path: /older}, prefix: same_}")
	m.expose("rest", "include: [rest]\nrename: {rest: get}\nprefix: same_")
	m.serve(m.watching() + "ready_timeout: 1h")
	m.client.Call("same_get", `{}`).Succeeded("called /older/x")
	hanging.Delete()

	flaky := m.kube.NewService(t, m.namespace, "flaky").Expose("{openapi: {}, refresh: 1s}")
	for episode := 1; episode <= 2; episode++ {
		awaitCount := func(reason string) {
			fronttest.Await(t, func() string { return fmt.Sprint(strings.Count(flaky.Events(), reason) >= episode, flaky.Events()) }, "true")
		}
		awaitCount("Unreadable")
		stop := serveAPI(t, flaky.Address, "[]", "/x", "get")
		awaitCount("Published")
		stop()
	}
}

func testAServiceTakesNoName(t *testing.T, m team) {
	m.serve(m.watching() + list("{name: names.rest, forward_headers: [A]}"))
	older := backends.New("older")
	backends.AddTool(older, backends.Tool{Name: "rest"}, func(context.Context, struct{}) (string, error) { return "the older one", nil })
	fronttest.Run(t, func(ctx context.Context) error {
		return older.Serve(ctx, backends.Config{Register: []string{m.Registry}, Logger: fronttest.NewLog(t).Logger()})
	})
	m.client.WaitTools("rest")
	service := m.expose("rest", "prefix: ''")
	m.client.WaitTools("rest", "restWrite")
	m.client.Call("rest", `{}`).Succeeded("the older one")
	fronttest.Await(t, service.Events, "Warning NotPublished: ", `backend "older" claimed the tool "rest" first`)
}

func testAdapt(t *testing.T, m team) {
	m.serve("{}")
	for range 2 {
		m.adapt(m.watching(), m.Env...)
	}
	service := m.expose("grpc", "")
	m.WaitInstances(2)
	m.client.Call("grpc_grpc", `{}`).Succeeded()
	service.Expose("grcp: {}")
	m.awaitPage(`"name":"apart.grpc","reason":"the Service apart/grpc`)
	// Each process has a backend for its remarks, so both have seen the mistake.
	m.WaitInstances(4)
	if fronttest.Await(t, service.Events, "InvalidService"); strings.Count(service.Events(), "InvalidService") != 1 {
		t.Errorf("the Events are\n%s", service.Events())
	}
	service.Delete()
	m.WaitInstances(0)
}

func testTheDocumentedService(t *testing.T, m team) {
	page := testenv.ReadFile(t, testenv.Path(t, "docs/teams.md"))
	manifest := regexp.MustCompile("(?s)```yaml\n(apiVersion: v1.*?)```").FindStringSubmatch(page)[1]
	port := testenv.Port(testenv.Address(t))
	created := m.kube.Must(http.MethodPost, "/api/v1/namespaces/documented/services", strings.NewReplacer("8080", port, "namespace: shop", "namespace: documented").Replace(manifest))
	address := regexp.MustCompile(`"clusterIP":"([^"]+)"`).FindSubmatch(created)[1]
	serveAPI(t, string(address)+":"+port, "[]", "/x", "getOrder")
	m.serve(m.watching())
	m.wantTools("orders_getOrder")
}

func testAThousandServices(t *testing.T, m team) {
	var last testenv.KubeService
	for i := range 1000 {
		last = m.api(fmt.Sprint("s", i), "[]").Expose("openapi: {}")
	}
	m.serve("page_size: 2000\nbackends_from: {kubernetes: {namespaces: [many, kube-public]}}")
	before := m.instances()
	if count := len(m.client.Tools()); count != 1000 {
		t.Fatalf("there are %d tools", count)
	}
	watches := regexp.MustCompile(`apiserver_longrunning_requests\{[^}]*resource="services",scope="namespace"[^}]*verb="WATCH"[^}]*\} \d+`)
	fronttest.Await(t, func() string { return string(watches.Find(m.kube.Must(http.MethodGet, "/metrics", ""))) + "." }, "} 2.")

	last.Expose("{openapi: {}, prefix: edited_}")
	fronttest.Await(t, func() string { return strings.Join(m.client.Tools(), " ") }, "edited_get")
	m.client.Call("edited_get", `{}`).Succeeded("called /x")
	after := m.instances()
	if after["many.s999"] = before["many.s999"]; !maps.Equal(before, after) {
		t.Error("an edit has replaced other adapters")
	}
}

func testOutage(t *testing.T, m team) {
	rest := m.expose("rest", "include: [rest]")
	m.expose("grpc", "")
	m.serve(m.watching())
	before := m.instances()
	m.kube.Server.Kill()
	m.awaitPage(`cannot watch the Services of the namespace \"outage\"`)
	fronttest.Contains(t, string(m.AdminPage("/metrics")), `mcpfront_backends_from_problems{source="watch"} 1`)
	m.client.Call("rest_rest", `{}`).Succeeded()

	// A replica that starts now is ready without them, and gets them later.
	late := newSite(t)
	late.Env = m.Env
	late.serve(m.watching())
	// The first is frozen while a Service goes, so it can only learn that from a new list.
	m.Signal(syscall.SIGSTOP)
	m.kube.StartServer()
	late.client.WaitTools("grpc_grpc", "rest_rest")
	rest.Delete()
	m.Signal(syscall.SIGCONT)
	m.client.WaitTools("grpc_grpc")
	if m.awaitGone("backends_from"); m.instances()["outage.grpc"] != before["outage.grpc"] {
		t.Error("the outage has replaced an adapter")
	}
}
