package deploy_test

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
	"github.com/mcpfront/mcpfront/test/whoami"
)

// testDiscovery has the frontends watch one namespace and adapt another, each under its own service account.
func testDiscovery(r release) {
	services := whoami.Start(r.T, func(string, string) (string, bool) { return "", true })
	for _, namespace := range []string{"shop", "billing"} {
		r.kube.Must(http.MethodPost, "/api/v1/namespaces", "metadata: {name: "+namespace+"}")
	}
	r.helm("install", "--values", testenv.WriteFile(r.T, "values.yaml", `
config: {backends_from: {kubernetes: {namespaces: [shop]}}}
adapt: {enabled: true, config: {backends_from: {kubernetes: {namespaces: [billing]}}}}
`))
	c := newClient(r.T, r.runPods(), string(r.secret("mcpfront")["client-token"]))
	for _, kind := range whoami.Kinds {
		for namespace, more := range map[string]string{"shop": "", "billing": "prefix: billing_"} {
			service := services.Expose(r.T, r.kube, namespace, kind, more)
			c.waitFor("token=()", "call", map[string]string{"shop": kind, "billing": "billing"}[namespace]+"_"+kind)
			fronttest.Await(r.T, service.Events, "Normal Published: the backend "+namespace+"."+kind)
		}
	}

	r.helm("upgrade", "--set", "config.backends_from.kubernetes.namespaces={shop},adapt.enabled=true,adapt.config.backends_from.kubernetes.namespaces={*}")
	for question, allowed := range map[string]bool{
		"mcpfront watch services shop": true, "mcpfront create events shop": true, "mcpfront-adapt watch services default": true,
		"mcpfront list services billing": false, "mcpfront list services finder": false, "mcpfront get services shop": false,
		"mcpfront patch services shop": false, "mcpfront list secrets shop": false, "mcpfront list events shop": false, "mcpfront-adapt list secrets finder": false,
	} {
		asked := strings.Fields(question)
		fronttest.Await(r.T, func() string {
			return string(r.kube.Must(http.MethodPost, "/apis/authorization.k8s.io/v1/subjectaccessreviews", fmt.Sprintf(
				`spec: {user: "system:serviceaccount:finder:%s", resourceAttributes: {verb: %s, resource: %s, namespace: %s}}`, asked[0], asked[1], asked[2], asked[3])))
		}, fmt.Sprintf(`"allowed":%t`, allowed))
	}
}

func render(t *testing.T, values string) string {
	t.Helper()
	return testenv.Output(t, testenv.Helm(t, os.DevNull, "template", "mcpfront", chart, "--values", testenv.WriteFile(t, "values.yaml", values)))
}

func TestRenderedConfigIsReadableAndHasNoSecret(t *testing.T) {
	t.Parallel()
	const config = `{page_size: 77, auth: {tokens: [{name: a, token: SECRET1}]}, registry_tokens: [{token: SECRET2}, {token: SECRET3}], backends: [
		{name: a, openapi: {spec: "https://u:SECRET4@api.test/v1?key=SECRET5"}, headers: {X-Key: SECRET6, X-Pin: 123456789, X-Other: "Bearer ${OTHER}"}, list_headers: {A: SECRET7},
		 credentials: {client_id: visible, client_secret: SECRET8, private_key: SECRET9}},
		{name: b, mcp: {command: [server, --root, /data, --api-key, SECRET11, TOKEN=SECRET12, "pg://u:SECRET13@db"], env: {KEY: SECRET10}}}]}`
	values := strings.ReplaceAll("redis: {url: 'redis://:a/SECRET0@redis.test'}\nconfig: "+config+"\nadapt: {enabled: true, config: "+config+"}", "\t", " ")
	rendered := render(t, values)
	fronttest.Contains(t, rendered, "page_size: 77", "api.test/v1", "client_id: visible", "Bearer ${OTHER}", "redis.test", "- /data", "- --api-key")
	fronttest.Lacks(t, rendered, "SECRET0", "SECRET1", "SECRET2", "SECRET3", "SECRET4", "SECRET5", "SECRET6", "SECRET7", "SECRET8", "SECRET9", "123456789")
	if references := regexp.MustCompile(`\$\{file:([^}]+)\}`).FindAllStringSubmatch(rendered, -1); len(references) != 29 {
		t.Errorf("the configs refer to %d files", len(references))
	}
	fronttest.Lacks(t, render(t, "{}"), "ServiceAccount\n", "Role", "automountServiceAccountToken: true")
}

func TestRestartOnChangeRollsForAnyChange(t *testing.T) {
	t.Parallel()
	checksum := func(values string) string {
		return regexp.MustCompile(`checksum/config":"\w+`).FindString(render(t, "restartOnChange: true\n"+values))
	}
	if plain := checksum(""); plain == checksum("config: {log_level: debug}") || plain == checksum("files: {a: b}") || plain != checksum("replicas: 1") {
		t.Error("the checksum does not follow the config and the files")
	}
}

func TestFilesThatNoSecretHoldsAreRefusedWithAWayOut(t *testing.T) {
	t.Parallel()
	large := testenv.WriteFile(t, "large.json", strings.Repeat("x", 1<<20+1))
	output, err := testenv.Helm(t, os.DevNull, "template", chart, "--set-file", "files.large="+large).CombinedOutput()
	if err == nil || !strings.Contains(string(output), "initContainers") {
		t.Errorf("got %v: %.300s", err, output)
	}
}

func TestDocumentedValuesRender(t *testing.T) {
	t.Parallel()
	for _, page := range []string{"docs/deploy.md", "docs/teams.md"} {
		blocks := regexp.MustCompile("(?s)```yaml\n(# values.yaml\n.*?)```").FindAllStringSubmatch(testenv.ReadFile(t, testenv.Path(t, page)), -1)
		for _, block := range blocks {
			fronttest.Contains(t, render(t, block[1]), "kind: Deployment")
		}
		if len(blocks) == 0 {
			t.Errorf("%s has no values", page)
		}
	}
}
