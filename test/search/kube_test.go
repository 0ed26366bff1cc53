package search_test

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// requests are worded as a person would, and each builds on those before it.
var requests = []struct{ words, tool, arguments, answer string }{
	{"make a new namespace", "createCoreV1Namespace", `{"metadata":{"name":"shop"}}`, `"phase":"Active"`},
	{"which namespaces are there?", "listCoreV1Namespace", `{}`, `"name":"shop"`},
	{"create a config map", "createCoreV1NamespacedConfigMap", `{"namespace":"shop","metadata":{"name":"prices"},"data":{"tea":"3"}}`, `"uid"`},
	{"show me the configmap called prices", "readCoreV1NamespacedConfigMap", `{"namespace":"shop","name":"prices"}`, `"tea":"3"`},
	{"create a deployment", "createAppsV1NamespacedDeployment", `{"namespace":"shop","metadata":{"name":"web"},"spec":{"selector":{"matchLabels":{"app":"web"}},
		"template":{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"name":"web","image":"web:1"}]}}}}`, `"replicas":1`},
	{"change the scale of a deployment", "patchAppsV1NamespacedDeploymentScale", `{"namespace":"shop","name":"web","body":{"spec":{"replicas":3}}}`, `"replicas":3`},
	{"get a deployment", "readAppsV1NamespacedDeployment", `{"namespace":"shop","name":"web"}`, `"replicas":3`},
	{"list the pods in all namespaces", "listCoreV1PodForAllNamespaces", `{}`, `"kind":"PodList"`},
	{"add a service account", "createCoreV1NamespacedServiceAccount", `{"namespace":"shop","metadata":{"name":"robot"}}`, `"name":"robot"`},
	{"remove the config map", "deleteCoreV1NamespacedConfigMap", `{"namespace":"shop","name":"prices"}`, `"status":"Success"`},
}

func TestKubernetesBehindASearchingEndpoint(t *testing.T) {
	t.Parallel()
	kube, front := testenv.StartKube(t), testenv.NewFrontend(t)
	// The API server builds its document after it is ready.
	testenv.Eventually(t, func() error {
		_, err := kube.Request(http.MethodGet, "/openapi/v2", "")
		return err
	})
	front.Run("serve", "--config", testenv.WriteFile(t, "mcpfront.yaml", fmt.Sprintf(`
search: {}
backends:
  - name: kube
    openapi: {spec: "%s/openapi/v2", base_url: %[1]q}
    headers: {Authorization: Bearer %s}
    tls: {ca: %q}
policies:
  - {backends: [kube], omit: [managedFields], max_result_bytes: 20000}
`, kube.URL, kube.Token, kube.CAFile)))
	front.WaitReady()
	client := fronttest.NewClient(t, front.URL())
	list, report := client.Send("tools/list", "").Answer().Has("tools: kube."), front.Status()
	size := 0
	for _, offer := range report.Backends[0].Offers {
		size += offer.Bytes
	}
	t.Logf("%d tools have %d bytes, and the list has %d", len(report.Backends[0].Offers), size, len(list.Text))
	if len(list.Text) >= 4<<10 || len(report.Backends[0].Offers) < 500 || len(report.Warnings) > 0 {
		t.Errorf("the list is too long, the API too small, or there are warnings: %q", report.Warnings)
	}

	session := client.Connect(nil)
	for _, request := range requests {
		found := search(t, session, request.words)
		at := slices.IndexFunc(found.Tools, func(tool *mcp.Tool) bool { return tool.Name == request.tool })
		if at < 0 {
			t.Fatalf("%q finds %s", request.words, found.names())
		}
		t.Logf("%q: place %d, %d bytes", request.words, at+1, found.size)
		caller := "call_tool"
		if cmp.Or(found.Tools[at].Annotations, &mcp.ToolAnnotations{}).ReadOnlyHint {
			caller = "call_read_only_tool"
		}
		fronttest.Lacks(t, fronttest.Text(session.Succeeds(caller, wrap(request.tool, request.arguments), request.answer)), "managedFields")
	}
	// This adapter checks arguments itself.
	session.Fails("call_tool", wrap("listCoreV1Namespace", `{"limit":"many"}`), "limit", "The inputSchema of listCoreV1Namespace")
	whole, err := kube.Request(http.MethodGet, "/apis/flowcontrol.apiserver.k8s.io/v1/flowschemas", "")
	fronttest.Check(t, err)
	short := fronttest.Text(session.Succeeds("call_read_only_tool", `{"name":"listFlowcontrolApiserverV1FlowSchema"}`, "FlowSchemaList"))
	t.Logf("a list of %d bytes has %d without managedFields", len(whole), len(short))
	if !strings.Contains(string(whole), "managedFields") || strings.Contains(short, "managedFields") {
		t.Errorf("the list has become %.300s", short)
	}
}
