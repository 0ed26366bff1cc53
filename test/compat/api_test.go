//go:build compat

package compat

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/test/testenv"
)

const module = "github.com/mcpfront/mcpfront"

func TestExportedPackagesOnlyGrow(t *testing.T) {
	t.Parallel()
	apidiff := testenv.Program(t, "apidiff")
	for _, pkg := range exportedPackages(t) {
		t.Run(strings.TrimPrefix(pkg, module+"/"), func(t *testing.T) {
			api := filepath.Join(t.TempDir(), "api")
			released().run(t, apidiff, "-w", api, pkg)
			// apidiff exits with 0 whatever it finds.
			if changes := today(t).run(t, apidiff, "-incompatible", api, pkg); changes != "" {
				t.Errorf("these changes break programs that import %s:\n%s", pkg, changes)
			}
		})
	}
}

// exportedPackages lists the release's packages that another module can import, except those for tests.
func exportedPackages(t *testing.T) []string {
	t.Helper()
	libraries := strings.Fields(released().run(t, "go", "list", "-f", `{{if ne .Name "main"}}{{.ImportPath}}{{end}}`, "./..."))
	exported := slices.DeleteFunc(libraries, func(pkg string) bool {
		return strings.Contains(pkg+"/", "/internal/") || strings.HasPrefix(pkg, module+"/test/")
	})
	if len(exported) == 0 {
		t.Fatal("the release exports no package")
	}
	return exported
}

// run returns the output of a program that must succeed in the version's folder.
func (v version) run(t *testing.T, program string, args ...string) string {
	t.Helper()
	command := exec.Command(program, args...)
	command.Dir = v.root
	return testenv.Output(t, command)
}
