//go:build compat

package compat

import (
	"encoding/base64"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const chart = "deploy/helm/mcpfront"

var renderedConfig = regexp.MustCompile(`(?m)^  mcpfront\.yaml: (\S+)$`)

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

func (v version) render(t *testing.T, values string) string {
	t.Helper()
	return testenv.Output(t, testenv.Helm(t, os.DevNull, "template", "mcpfront", v.path(chart), "--values", values))
}

// objectsIn returns the kind and name of each object that a chart rendered.
func objectsIn(t *testing.T, rendered string) (objects []string) {
	t.Helper()
	for document := range strings.SplitSeq(rendered, "\n---\n") {
		var object struct {
			Kind     string
			Metadata struct{ Name string }
		}
		fronttest.Check(t, yaml.Unmarshal([]byte(document), &object))
		if object.Kind != "" {
			objects = append(objects, object.Kind+" "+object.Metadata.Name)
		}
	}
	if len(objects) == 0 {
		t.Fatalf("there is no object in:\n%s", rendered)
	}
	return objects
}

// configIn returns the frontends' config file, which a chart renders into a Secret.
func configIn(t *testing.T, rendered string) string {
	t.Helper()
	encoded := captures(renderedConfig, rendered)
	if len(encoded) != 1 {
		t.Fatalf("the chart rendered %d config files, want 1", len(encoded))
	}
	config, err := base64.StdEncoding.DecodeString(encoded[0])
	fronttest.Check(t, err)
	return string(config)
}
