//go:build suite

package schema

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

var suiteFolder = flag.String("suite", "", "a checkout of json-schema-org/JSON-Schema-Test-Suite")

// suiteGroup is a schema of the suite, with its cases.
type suiteGroup struct {
	Description string         `json:"description"`
	Schema      jsontext.Value `json:"schema"`
	Tests       []struct {
		Description string         `json:"description"`
		Data        jsontext.Value `json:"data"`
		Valid       bool           `json:"valid"`
	} `json:"tests"`
}

// excluded gives the reason for each optional file that is not run.
var excluded = map[string]string{
	"format-assertion.json":     "format is never asserted",
	"content.json":              "content is never asserted",
	"zeroTerminatedFloats.json": "1.0 is an integer in every dialect",
}

func TestOfficialSuite(t *testing.T) {
	if *suiteFolder == "" {
		t.Fatal("name the suite's folder with -suite")
	}
	for folder, draft := range map[string]*jsonschema.Draft{
		"draft4": jsonschema.Draft4, "draft6": jsonschema.Draft6, "draft7": jsonschema.Draft7,
		"draft2019-09": jsonschema.Draft2019, "draft2020-12": jsonschema.Draft2020,
	} {
		for _, part := range []string{folder, folder + "/optional"} {
			t.Run(part, func(t *testing.T) {
				files, _ := filepath.Glob(filepath.Join(*suiteFolder, "tests", part, "*.json"))
				passed := 0
				for _, file := range files {
					if reason := excluded[filepath.Base(file)]; reason != "" && part != folder {
						t.Logf("%s is left out: %s", filepath.Base(file), reason)
					} else {
						passed += runSuiteFile(t, file, draft)
					}
				}
				if t.Logf("%d cases passed", passed); passed == 0 {
					t.Fail()
				}
			})
		}
	}
}

func runSuiteFile(t *testing.T, file string, draft *jsonschema.Draft) (passed int) {
	var groups []suiteGroup
	text, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(text, &groups)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, group := range groups {
		compiled, err := compileWithRemotes(group.Schema, draft)
		if err != nil {
			t.Errorf("%s: %s: %v", filepath.Base(file), group.Description, err)
			continue
		}
		for _, test := range group.Tests {
			if err := compiled.Validate(t.Context(), test.Data); test.Valid != (err == nil) {
				t.Errorf("%s: %s: %s: got %v", filepath.Base(file), group.Description, test.Description, err)
			} else {
				passed++
			}
		}
	}
	return passed
}

// compileWithRemotes differs from [Compile] in what the suite needs: another
// default dialect, a boolean at the root, and the documents of its remotes folder.
func compileWithRemotes(raw []byte, draft *jsonschema.Draft) (*Schema, error) {
	root, err := decode(raw)
	if err != nil {
		return nil, err
	}
	compiler := newCompiler()
	compiler.DefaultDraft(draft)
	compiler.UseLoader(remotes{os.DirFS(filepath.Join(*suiteFolder, "remotes"))})
	return build(compiler, root)
}

// remotes reads the documents that the suite names by URL from its folder.
type remotes struct{ fs.FS }

func (r remotes) Load(url string) (any, error) {
	text, err := fs.ReadFile(r, strings.TrimPrefix(url, "http://localhost:1234/"))
	if err != nil {
		return nil, err
	}
	return decode(text)
}
