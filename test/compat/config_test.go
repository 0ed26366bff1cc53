//go:build compat

package compat

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

var (
	yamlBlock = regexp.MustCompile("(?s)```yaml\n(.*?)```")
	// keyRow matches a row of docs/settings.md with a key, a default and a meaning.
	keyRow = regexp.MustCompile("(?m)^\\| `([a-z_.]+)` \\| [^|]+ \\| [^|]+ \\|$")
)

// valuesPage is the one page whose YAML is the chart's values, not a config file.
const valuesPage = "docs/deploy.md"

func TestComposeConfigIsAccepted(t *testing.T) {
	t.Parallel()
	wantStillAccepted(t, testenv.ReadFile(t, released().path("deploy/compose/mcpfront.yaml")))
}

func TestDocumentedConfigsAreAccepted(t *testing.T) {
	t.Parallel()
	examples := 0
	for _, page := range released().glob(t, "README.md", "docs/*.md") {
		if page == released().path(valuesPage) {
			continue
		}
		for i, config := range captures(yamlBlock, testenv.ReadFile(t, page)) {
			examples++
			t.Run(fmt.Sprint(filepath.Base(page), "/", i+1), func(t *testing.T) { wantStillAccepted(t, config) })
		}
	}
	if examples == 0 {
		t.Error("the release's docs have no YAML")
	}
}

func TestEveryDocumentedKeyIsAccepted(t *testing.T) {
	t.Parallel()
	// A later release brings its own copy of the file, with the keys that it added.
	path := released().path("test/compat/testdata/every-key.yaml")
	if own, _ := filepath.Glob(path); own == nil {
		path = "testdata/every-key.yaml"
	}
	config := testenv.ReadFile(t, path)
	var document yaml.Node
	fronttest.Check(t, yaml.Unmarshal([]byte(config), &document))
	set := keysIn(&document, "")

	documented := captures(keyRow, testenv.ReadFile(t, released().path("docs/settings.md")))
	if !slices.Contains(documented, "listen") {
		t.Fatalf("cannot read the release's keys: got %q", documented)
	}
	for _, key := range documented {
		if !slices.Contains(set, key) {
			t.Errorf("%s does not set %s", path, key)
		}
	}
	wantStillAccepted(t, config)
}

// keysIn lists the keys below a node as docs/settings.md writes them: without
// the positions in lists and the names of views, and those of a TLS block alone.
func keysIn(node *yaml.Node, prefix string) (keys []string) {
	if node.Kind != yaml.MappingNode {
		for _, item := range node.Content {
			keys = append(keys, keysIn(item, prefix)...)
		}
		return keys
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key, below := prefix+pair[0].Value, prefix+pair[0].Value+"."
		switch {
		case key == "views.example":
			below = prefix
		case strings.HasSuffix(key, "tls"):
			below = ""
		}
		keys = append(append(keys, key), keysIn(pair[1], below)...)
	}
	return keys
}
