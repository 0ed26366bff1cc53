package deploy_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const everything = "testdata/everything.yaml"

func TestChartPassesLint(t *testing.T) {
	t.Parallel()
	testenv.Output(t, testenv.Helm(t, os.DevNull, "lint", "--strict", chart))
	testenv.Output(t, testenv.Helm(t, os.DevNull, "lint", "--strict", chart, "--values", everything))
}

func TestChartNamesTheBadValue(t *testing.T) {
	t.Parallel()
	for set, want := range map[string]string{
		"replica=2":                                "replica",
		"config.auth=off":                          "auth",
		"config.redis=redis://r":                   "use redis.url",
		"clientToken.enabled=false":                "nobody could call",
		"drain.delaySeconds=25":                    "must be smaller",
		"adapt.enabled=true":                       "needs adapt.config.backends",
		"adapt.enabled=true,adapt.config.drain=1s": "set by the chart",
		"image.digest=latest":                      "digest",
		"ingress.enabled=true":                     "needs ingress.host",
		"clientToken.enabled=false,config.auth.issuers[0].issuer=https://login.example.com": "issuers needs config.public_url",
		"networkPolicy.enabled=true,serviceMonitor.enabled=true":                            "networkPolicy.adminFrom",
	} {
		output, err := testenv.Helm(t, os.DevNull, "template", chart, "--set", set).CombinedOutput()
		if err == nil || !strings.Contains(string(output), want) {
			t.Errorf("--set %s: want an error with %q, got %v: %.300s", set, want, err, output)
		}
	}
}

func TestChartOnAnAPIServer(t *testing.T) {
	t.Parallel()
	kube := testenv.StartKube(t)
	defineKind(t, kube, "gateway.networking.k8s.io", "HTTPRoute")
	defineKind(t, kube, "monitoring.coreos.com", "ServiceMonitor")
	defineKind(t, kube, "monitoring.coreos.com", "PrometheusRule")
	t.Run("defaults, then everything", func(t *testing.T) { testUpgrades(newRelease(t, kube, "generated")) })
	t.Run("discovery", func(t *testing.T) { testDiscovery(newRelease(t, kube, "finder")) })
	t.Run("an existing Secret and Redis", func(t *testing.T) { testOwnParts(newRelease(t, kube, "own")) })
}

// defineKind stands in for another project's definition. It accepts any fields.
func defineKind(t *testing.T, kube *testenv.Kube, group, kind string) {
	t.Helper()
	plural := strings.ToLower(kind) + "s"
	_, err := kube.Request(http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", fmt.Sprintf(`{
		apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
		metadata: {name: %[1]s.%[2]s, annotations: {api-approved.kubernetes.io: unapproved}},
		spec: {group: %[2]s, scope: Namespaced, names: {kind: %[3]s, plural: %[1]s}, versions: [{name: v1, served: true, storage: true,
			schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, plural, group, kind))
	fronttest.Check(t, err)
	testenv.Eventually(t, func() error {
		_, err := kube.Request(http.MethodGet, "/apis/"+group+"/v1/"+plural, "")
		return err
	})
}

func testUpgrades(r release) {
	if notes := r.helm("install"); !strings.Contains(notes, "get secret mcpfront -o 'jsonpath={.data.client-token}'") {
		r.Errorf("the notes do not say where the token is:\n%s", notes)
	}
	secret, templates := r.secret("mcpfront"), r.podTemplates()
	distinct := map[string]bool{}
	for _, value := range secret {
		distinct[string(value)] = true
	}
	if len(distinct) != 4 {
		r.Errorf("the Secret has %d distinct values, want 4", len(distinct))
	}
	token := string(secret["client-token"])
	defaults := newClient(r.T, r.runPods(), token)
	testenv.Output(r.T, defaults.command("tools"))
	defaults.wantTokenRequired()

	r.helm("upgrade", "--set", "replicas=5")
	if diff := cmp.Diff(templates, r.podTemplates()); diff != "" {
		r.Errorf("an upgrade with the same config rolls pods:\n%s", diff)
	}
	r.helm("upgrade", "--set", "config.views.a.tools={a},config.auth.tokens[0].name=a,config.auth.tokens[0].token=a,files.a=b")
	if diff := cmp.Diff(templates, r.podTemplates()); diff != "" || !strings.Contains(r.configMap("mcpfront-config")["mcpfront.yaml"], "views:") {
		r.Errorf("a change that a reload can apply rolls pods, or does not reach them:\n%s", diff)
	}
	r.helm("upgrade", "--set", "config.page_size=10")
	if now := r.podTemplates(); now["mcpfront"] == templates["mcpfront"] || now["mcpfront-redis"] != templates["mcpfront-redis"] {
		r.Error("a changed config must roll the frontends, and not Redis")
	}
	r.helm("upgrade", "--values", everything)
	if !cmp.Equal(secret, r.secret("mcpfront")) {
		r.Error("an upgrade changed the Secret")
	}
	wantOptionalParts(r)
	wantLockedDown(r)

	all := newClient(r.T, r.runPods(), token)
	all.waitForDemo()
	all.token = "a-token-of-the-operators-own-choice"
	all.waitFor("listPets", "tools")
	all.waitFor("listCats", "tools")
	all.token = "a-token-that-is-written-out-in-the-values"
	all.waitFor("listPets", "tools")
}

func wantOptionalParts(r release) {
	fronttest.Contains(r.T, r.podTemplates()["mcpfront"], `"name":"helper"`, "mcpfront:1.0@sha256:0000")
	for name, template := range r.podTemplates() {
		if !strings.Contains(template, `"owner":"platform"`) {
			r.Errorf("the pods of %s lack the common label", name)
		}
	}
	if r.configMap("mcpfront-dashboard")["mcpfront.json"] != testenv.ReadFile(r.T, chart+"/monitoring/dashboard.json") {
		r.Error("the dashboard has changed on its way")
	}
	fronttest.Contains(r.T, string(specs[jsontext.Value](r, "/api/v1", "persistentvolumeclaims")["mcpfront-redis"]), `"storage":"2Gi"`, `"storageClassName":"fast"`)
	fronttest.Contains(r.T, r.podTemplates()["mcpfront-redis"], `"claimName":"mcpfront-redis"`, `"fsGroup":65532`, `"--appendonly","yes"`)
	for _, part := range [][2]string{
		{"policy/v1", "poddisruptionbudgets"},
		{"autoscaling/v2", "horizontalpodautoscalers"},
		{"networking.k8s.io/v1", "ingresses"},
		{"gateway.networking.k8s.io/v1", "httproutes"},
		{"monitoring.coreos.com/v1", "servicemonitors"},
		{"monitoring.coreos.com/v1", "prometheusrules"},
	} {
		spec := specs[jsontext.Value](r, "/apis/"+part[0], part[1])["mcpfront"]
		if !strings.Contains(string(spec), `"mcpfront"`) {
			r.Errorf("%s do not refer to the release: %s", part[1], spec)
		}
	}
}

func wantLockedDown(r release) {
	for name, service := range specs[service](r, "/api/v1", "services") {
		if outside := service.Type != "ClusterIP"; len(service.Ports) != 1 || outside != (service.Ports[0].TargetPort == "mcp") {
			r.Errorf("only the MCP port may be exposed, but the Service %s is %+v", name, service)
		}
	}
	type policy struct {
		Ingress []struct{ From []jsontext.Value }
	}
	policies := specs[policy](r, "/apis/networking.k8s.io/v1", "networkpolicies")
	for name, rules := range map[string]int{"mcpfront-frontend": 4, "mcpfront-redis": 1, "mcpfront-demo": 1, "mcpfront-adapt": 1} {
		if len(policies[name].Ingress) != rules {
			r.Errorf("the NetworkPolicy %s has %d rules, want %d", name, len(policies[name].Ingress), rules)
		}
		for _, rule := range policies[name].Ingress {
			if len(rule.From) == 0 {
				r.Errorf("the NetworkPolicy %s admits everybody", name)
			}
		}
	}
	for name, template := range r.podTemplates() {
		// The namespace enforces the "restricted" Pod Security Standard.
		pod := strings.Replace(template, `{"metadata":{`, `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"probe",`, 1)
		if _, err := r.kube.Request(http.MethodPost, "/api/v1/namespaces/"+r.namespace+"/pods?dryRun=All", pod); err != nil {
			r.Errorf("a pod of %s: %v", name, err)
		}
		if !strings.Contains(template, `"readOnlyRootFilesystem":true`) {
			r.Errorf("a pod of %s can write to its image", name)
		}
	}
}

func testOwnParts(r release) {
	token, redis := strings.Repeat("c", 32), testenv.StartRedis(r.T)
	_, err := r.kube.Request(http.MethodPost, "/api/v1/namespaces/"+r.namespace+"/secrets", fmt.Sprintf(
		`{apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: {client-token: %s, registry-token: %s, secrets: "%s,%s"}}`,
		token, strings.Repeat("r", 32), strings.Repeat("new", 11), strings.Repeat("old", 11)))
	fronttest.Check(r.T, err)
	r.helm("install", "--set", "existingSecret=own,demo.enabled=true,redis.url="+redis.URL())
	if _, bundled := r.podTemplates()["mcpfront-redis"]; bundled {
		r.Error("the bundled Redis is installed beside the external one")
	}
	newClient(r.T, r.runPods(), token).waitForDemo()
	if redis.Do("dbsize").Val() == int64(0) {
		r.Error("the fleet keeps nothing in the external Redis")
	}
}
