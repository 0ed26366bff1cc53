package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

var builds sync.Map // the program's path → func() error

// Build compiles a main package, named from the module's root like
// "cmd/mcpfront", once per test binary. It returns the program's path.
//
// Test binaries share the output, so only the first of them links it. The go
// command's test cache does not see that package's sources: test with -count=1.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	return BuildIn(t, Path(t), pkg)
}

// BuildIn is [Build] for another checkout of this module, whose folder is root.
func BuildIn(t testing.TB, root, pkg string) string {
	t.Helper()
	program := filepath.Join(root, ".tools", "built", pkg, filepath.Base(pkg))
	build, _ := builds.LoadOrStore(program, sync.OnceValue(func() error {
		folder := filepath.Dir(program)
		if err := os.MkdirAll(folder, 0o750); err != nil {
			return err
		}
		command := exec.Command("go", "build", "-buildvcs=false", "-o", program, "./"+filepath.Clean(pkg))
		command.Dir = root
		// On one file system, the program is put in place by an atomic rename.
		command.Env = append(os.Environ(), "GOTMPDIR="+folder)
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("build %s: %w\n%s", pkg, err, output)
		}
		return nil
	}))
	check(t, build.(func() error)())
	return program
}
