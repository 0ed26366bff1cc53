package deploy_test

import (
	"net/http"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const chart = "../../deploy/helm/mcpfront"

// release is the chart, installed as "mcpfront" in a namespace of its own.
type release struct {
	*testing.T
	kube      *testenv.Kube
	namespace string
}

func newRelease(t *testing.T, kube *testenv.Kube, namespace string) release {
	t.Helper()
	_, err := kube.Request(http.MethodPost, "/api/v1/namespaces", `{apiVersion: v1, kind: Namespace,
		metadata: {name: `+namespace+`, labels: {pod-security.kubernetes.io/enforce: restricted}}}`)
	fronttest.Check(t, err)
	return release{t, kube, namespace}
}

// helm runs "install" or "upgrade", and returns the notes.
func (r release) helm(verb string, flags ...string) string {
	r.Helper()
	args := append([]string{verb, "mcpfront", chart, "--namespace", r.namespace}, flags...)
	return testenv.Output(r.T, testenv.Helm(r.T, r.kube.Config, args...))
}

func get[Object any](r release, api, path string) (object Object) {
	r.Helper()
	answer, err := r.kube.Request(http.MethodGet, api+"/namespaces/"+r.namespace+"/"+path, "")
	fronttest.Check(r.T, err)
	fronttest.Check(r.T, json.Unmarshal(answer, &object, json.MatchCaseInsensitiveNames(true)))
	return object
}

type list[Spec any] struct {
	Items []struct {
		Metadata struct{ Name string }
		Spec     Spec
	}
}

// specs returns the objects of a kind, by name.
func specs[Spec any](r release, api, kind string) map[string]Spec {
	r.Helper()
	byName := map[string]Spec{}
	for _, item := range get[list[Spec]](r, api, kind).Items {
		byName[item.Metadata.Name] = item.Spec
	}
	return byName
}

func (r release) secret(name string) map[string][]byte {
	r.Helper()
	return get[struct{ Data map[string][]byte }](r, "/api/v1", "secrets/"+name).Data
}

func (r release) configMap(name string) map[string]string {
	r.Helper()
	return get[struct{ Data map[string]string }](r, "/api/v1", "configmaps/"+name).Data
}

// podTemplates returns the text of each Deployment's template. Pods roll when it changes.
func (r release) podTemplates() map[string]string {
	r.Helper()
	templates := map[string]string{}
	for name, spec := range specs[struct{ Template jsontext.Value }](r, "/apis/apps/v1", "deployments") {
		templates[name] = string(spec.Template)
	}
	return templates
}

type service struct {
	Type     string
	Selector map[string]string
	Ports    []struct {
		Port       int
		TargetPort string
	}
}

type pod struct {
	Metadata struct{ Labels map[string]string }
	Spec     struct {
		InitContainers, Containers   []container
		ServiceAccountName           string
		AutomountServiceAccountToken bool
		Volumes                      []struct {
			Name      string
			Projected struct {
				Sources []struct{ ConfigMap, Secret struct{ Name string } }
			}
		}
	}
}

type container struct {
	Command, Args []string
	Env           []struct {
		Name, Value string
		ValueFrom   struct {
			SecretKeyRef *struct{ Name, Key string }
			FieldRef     struct{ FieldPath string }
		}
	}
	Ports []struct {
		Name          string
		ContainerPort int
	}
	VolumeMounts                                []struct{ Name, MountPath string }
	StartupProbe, ReadinessProbe, LivenessProbe probe
}

type probe struct {
	HTTPGet *struct{ Path, Port string }
}
