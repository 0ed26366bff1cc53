package config

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/certs"
	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/yamlfile"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// keysOf lists the keys under prefix that have a row in the docs. Blocks that
// recur are described once, under their own heading.
func keysOf(t reflect.Type, prefix string) (keys []string) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || t == reflect.TypeFor[certs.Server]() || t == reflect.TypeFor[certs.Client]() {
		return nil
	}
	if prefix == "auth.oidc." {
		// It takes the keys of an entry of auth.issuers.
		return nil
	}
	_, selects := t.FieldByName("Selector")
	for key, field := range yamlfile.Fields(t) {
		if selects && slices.Contains(yamlfile.Keys[frontend.Selector](), key) {
			continue
		}
		keys = append(append(keys, prefix+key), keysOf(field.Type, prefix+key+".")...)
	}
	return keys
}

func readDocs(t *testing.T) string {
	return testenv.ReadFile(t, testenv.Path(t, "docs", "settings.md"))
}

func TestEveryKeyIsDocumentedOnce(t *testing.T) {
	blocks := slices.Concat(yamlfile.Keys[certs.Server](), yamlfile.Keys[certs.Client]())
	slices.Sort(blocks)
	want := slices.Concat(keysOf(reflect.TypeFor[Settings](), ""), slices.Compact(blocks))
	var got []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z_.]+)` \\| [^|]+ \\| [^|]+ \\|$").FindAllStringSubmatch(readDocs(t), -1) {
		got = append(got, row[1])
	}
	slices.Sort(want)
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("rows with a key, a default and a meaning (-want +got):\n%s", diff)
	}
}

func TestDocumentedExampleIsValid(t *testing.T) {
	_, example, _ := strings.Cut(readDocs(t), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	t.Setenv("SECRET", strings.Repeat("s", 32))
	t.Setenv("CI_TOKEN", strings.Repeat("c", 32))
	t.Setenv("REGISTRY_TOKEN", strings.Repeat("r", 32))
	path := testenv.WriteFile(t, "front.yaml", example)
	if err := os.WriteFile(filepath.Join(filepath.Dir(path), "billing.yaml"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	settings, err := Source{File: path}.Load()
	if err != nil {
		t.Fatal(err)
	}
	if adapters, err := settings.Adapters(); err != nil || len(adapters) != 3 {
		t.Errorf("%d adapters (%v), want 3", len(adapters), err)
	}
	config, err := settings.Frontend()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := frontend.New(config); err != nil {
		t.Error(err)
	}
}

func TestChartRollsNoPodForJustTheKeysThatAreReloaded(t *testing.T) {
	template := testenv.ReadFile(t, testenv.Path(t, "deploy/helm/mcpfront/templates/_config.tpl"))
	if want := `omit $config "` + strings.Join(reloadable, `" "`) + `" |`; !strings.Contains(template, want) {
		t.Errorf("the chart's checksum lacks %s", want)
	}
}
