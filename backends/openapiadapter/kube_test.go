package openapiadapter_test

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/openapiadapter"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// wantShown fails the test unless a published schema spells out every field of a value.
func wantShown(t *testing.T, published *jsonschema.Schema, value any, path string) {
	t.Helper()
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			wantShown(t, published.Items, item, path)
		}
	case map[string]any:
		for name, member := range value {
			if property := published.Properties[name]; property != nil {
				wantShown(t, property, member, path+"."+name)
			} else if published.AdditionalProperties == nil {
				t.Errorf("the schema does not show %s.%s", path, name)
			}
		}
	}
}

type deployment struct {
	Metadata struct{ Name string }
	Spec     struct {
		Template struct {
			Spec struct {
				Containers []struct{ Name, Image string }
			}
		}
	}
}

func TestKubernetes(t *testing.T) {
	kube := testenv.StartKube(t)
	adaptGroup := func(group string, include ...string) *fronttest.Session {
		// The API server builds its documents after it is ready.
		testenv.Eventually(t, func() error {
			_, err := kube.Request(http.MethodGet, "/openapi/v3/"+group, "")
			return err
		})
		return connect(t, openapiadapter.Config{Spec: kube.URL + "/openapi/v3/" + group, BaseURL: kube.URL}, adapter.Options{
			Include: include, Headers: map[string]string{"Authorization": "Bearer " + kube.Token}, TLS: &tls.Config{RootCAs: kube.Roots},
		})
	}
	apps := adaptGroup("apis/apps/v1", "*NamespacedDeployment")
	schemaOf := func(tool string) (published *jsonschema.Schema) {
		text := inputSchema(apps, tool)
		if fronttest.Check(t, json.Unmarshal([]byte(text), &published)); len(text) > 16<<10 {
			t.Errorf("the schema of %s has %d bytes", tool, len(text))
		}
		return published
	}
	// call uses only what the schema shows.
	call := func(tool, arguments string, result any) {
		var value any
		fronttest.Check(t, json.Unmarshal([]byte(arguments), &value))
		wantShown(t, schemaOf(tool), value, tool)
		structured, _ := json.Marshal(apps.Succeeds(tool, arguments).StructuredContent)
		fronttest.Check(t, json.Unmarshal(structured, result))
	}
	const create = "createAppsV1NamespacedDeployment"
	for _, name := range []string{"a", "b", "c"} {
		call(create, `{"namespace":"default","metadata":{"name":"`+name+`"},"spec":{"selector":{"matchLabels":{"app":"shop"}},
			"strategy":{"rollingUpdate":{"maxSurge":2,"maxUnavailable":"25%"}},"template":{"metadata":{"labels":{"app":"shop"}},"spec":{"containers":[
			{"name":"web","image":"web:1","ports":[{"containerPort":8080}],"env":[{"name":"A","value":"1"}],"resources":{"limits":{"cpu":"1"}}},
			{"name":"proxy","image":"proxy:1"}]}}}}`, new(deployment))
	}

	// The patch is a free object. Its fields are those that the schema for creating shows.
	const patch, change = "patchAppsV1NamespacedDeployment", `{"spec":{"template":{"spec":{"containers":[{"name":"web","image":"web:2"}]}}}}`
	kinds := strings.Split(schemaOf(patch).Properties["contentType"].Description, "\n")
	kind, _, _ := strings.Cut(kinds[slices.IndexFunc(kinds, func(line string) bool { return strings.Contains(line, "other items stay") })], ":")
	apps.Succeeds(patch, `{"namespace":"default","name":"a","contentType":"`+kind+`","body":`+change+`}`)
	var changed deployment
	call("readAppsV1NamespacedDeployment", `{"namespace":"default","name":"a"}`, &changed)
	if got := fmt.Sprint(changed.Spec.Template.Spec.Containers); got != "[{web web:2} {proxy proxy:1}]" {
		t.Errorf("the containers are %s", got)
	}

	var pages []string
	for next := ""; len(pages) == 0 || next != ""; {
		var list struct {
			Metadata struct{ Continue string }
			Items    []deployment
		}
		call("listAppsV1NamespacedDeployment", `{"namespace":"default","limit":2,"continue":"`+next+`"}`, &list)
		pages, next = append(pages, ""), list.Metadata.Continue
		for _, item := range list.Items {
			pages[len(pages)-1] += item.Metadata.Name
		}
	}
	if !slices.Equal(pages, []string{"ab", "c"}) {
		t.Errorf("the pages are %q", pages)
	}

	// Kubernetes decodes the slash, and would list the secrets.
	_, err := kube.Request(http.MethodGet, "/api/v1/namespaces/default%2Fsecrets", "")
	fronttest.Check(t, err)
	core := adaptGroup("api/v1", "readCoreV1Namespace")
	core.Succeeds("readCoreV1Namespace", `{"name":"default"}`, `"kind":"Namespace"`)
	core.Fails("readCoreV1Namespace", `{"name":"default/secrets"}`, "another operation")
	core.Fails("readCoreV1Namespace", `{"name":"nowhere"}`, "HTTP 404 Not Found")

	keepInNamespace(t, kube)
}

// keepInNamespace has a policy confine a client whose adapter may do anything.
func keepInNamespace(t *testing.T, kube *testenv.Kube) {
	adapted := start(t, openapiadapter.Config{Spec: kube.URL + "/openapi/v3/api/v1", BaseURL: kube.URL}, adapter.Options{
		Include: []string{"*ConfigMap*"}, Headers: map[string]string{"Authorization": "Bearer " + kube.Token}, TLS: &tls.Config{RootCAs: kube.Roots},
	})
	front := fronttest.Start(t, frontend.Config{Policies: []frontend.Policy{{Set: map[string]string{"namespace": "'kube-public'"}}}}, adapted.Backend())
	team := front.Connect(nil)
	team.Succeeds("createCoreV1NamespacedConfigMap", `{"metadata":{"name":"ours"}}`, `"namespace":"kube-public"`)
	team.Fails("createCoreV1NamespacedConfigMap", `{"metadata":{"name":"theirs","namespace":"kube-system"}}`, "HTTP 400")
	team.Fails("listCoreV1NamespacedConfigMap", `{"namespace":"kube-system"}`, "leave it out")
	team.Fails("listCoreV1ConfigMapForAllNamespaces", `{}`, "which this tool does not have")
	fronttest.Contains(t, strings.Join(front.Status().Warnings, "\n"), "such as listCoreV1ConfigMapForAllNamespaces")
}
