//go:build compat

package compat

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const chart = "deploy/helm/mcpfront"

func TestChartTakesTheReleasedValues(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"defaults":   released().path(chart + "/values.yaml"),
		"everything": released().path("test/deploy/testdata/everything.yaml"),
	}
	for i, values := range captures(yamlBlock, testenv.ReadFile(t, released().path(valuesPage))) {
		files[fmt.Sprint("documented/", i+1)] = testenv.WriteFile(t, "values.yaml", values)
	}
	for name, values := range files {
		t.Run(name, func(t *testing.T) {
			before, now := released().render(t, values), today(t).render(t, values)
			kept := objectsIn(t, now)
			for _, object := range objectsIn(t, before) {
				if !slices.Contains(kept, object) {
					t.Errorf("the chart no longer renders the %s", object)
				}
			}
			// Today's binary must take the old chart's config, for an operator who changes only the image.
			wantStillAccepted(t, configIn(t, before))
			today(t).wantAccepted(t, configIn(t, now))
		})
	}
}

// With --reuse-values, helm gives today's templates the released defaults in place of today's.
func TestChartRendersWithOnlyTheReleasedDefaults(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	fronttest.Check(t, os.CopyFS(folder, os.DirFS(today(t).path(chart))))
	fronttest.Check(t, os.WriteFile(filepath.Join(folder, "values.yaml"), []byte(testenv.ReadFile(t, released().path(chart+"/values.yaml"))), 0o600))
	render := func(flags ...string) string {
		args := []string{"template", "mcpfront", folder, "--values", released().path("test/deploy/testdata/everything.yaml")}
		return testenv.Output(t, testenv.Helm(t, os.DevNull, append(args, flags...)...))
	}
	fronttest.Contains(t, render(), "kind: NetworkPolicy")
	fronttest.Contains(t, render("--set", "dashboard.enabled=true,adapt.enabled=true,adapt.config.backends_from.kubernetes.namespaces={shop}"),
		"replicas: 2", "grafana_dashboard", "kind: RoleBinding")
}

func (v version) render(t *testing.T, values string) string {
	t.Helper()
	return testenv.Output(t, testenv.Helm(t, os.DevNull, "template", "mcpfront", v.path(chart), "--values", values))
}

type object struct {
	Kind     string
	Metadata struct{ Name string }
	Data     map[string]string
}

func parseObjects(t *testing.T, rendered string) (objects []object) {
	t.Helper()
	for document := range strings.SplitSeq(rendered, "\n---\n") {
		var next object
		if fronttest.Check(t, yaml.Unmarshal([]byte(document), &next)); next.Kind != "" {
			objects = append(objects, next)
		}
	}
	if len(objects) == 0 {
		t.Fatalf("there is no object in:\n%s", rendered)
	}
	return objects
}

// objectsIn returns the kind and name of each object that a chart rendered.
func objectsIn(t *testing.T, rendered string) (names []string) {
	t.Helper()
	for _, object := range parseObjects(t, rendered) {
		names = append(names, object.Kind+" "+object.Metadata.Name)
	}
	return names
}

// configIn returns the frontends' config file, with the values of the files that it refers to.
// A chart renders it into a ConfigMap, or the first release's into the Secret of the same name.
func configIn(t *testing.T, rendered string) string {
	t.Helper()
	files := map[string]string{}
	for _, object := range parseObjects(t, rendered) {
		for name, content := range object.Data {
			if object.Kind == "Secret" {
				decoded, err := base64.StdEncoding.DecodeString(content)
				fronttest.Check(t, err)
				content = string(decoded)
			}
			if object.Metadata.Name == "mcpfront-config" {
				files[name] = content
			}
		}
	}
	config := files["mcpfront.yaml"]
	if config == "" {
		t.Fatal("the chart rendered no config file")
	}
	for name, content := range files {
		config = strings.ReplaceAll(config, "${file:"+name+"}", content)
	}
	return config
}
