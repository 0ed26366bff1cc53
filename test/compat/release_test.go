//go:build compat

package compat

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// releaseRoot is the folder with the release's sources.
var releaseRoot = os.Getenv("COMPAT_RELEASE")

const backendPackage = "test/compat/backend"

func TestMain(m *testing.M) {
	if err := prepare(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	m.Run()
}

// prepare puts today's backend among the release's sources, where it compiles with the release's library.
func prepare() error {
	if releaseRoot == "" {
		return fmt.Errorf("COMPAT_RELEASE is not set: run these tests with %q", "make compat")
	}
	folder := filepath.Join(releaseRoot, backendPackage)
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	if err := os.CopyFS(folder, os.DirFS("backend")); err != nil {
		return err
	}
	// The tests mostly wait, so more of them run at once than there are cores.
	return flag.Set("test.parallel", "4")
}

// version is a checkout of the module: the release, or today's code.
type version struct{ name, root string }

func released() version { return version{"released", releaseRoot} }

func today(t *testing.T) version { return version{"today", testenv.Path(t)} }

func (v version) path(name string) string { return filepath.Join(v.root, name) }

func (v version) mcpfront(t *testing.T) string {
	t.Helper()
	return testenv.BuildIn(t, v.root, "cmd/mcpfront")
}

// glob returns the files that match the patterns. Each pattern must match some.
func (v version) glob(t *testing.T, patterns ...string) (paths []string) {
	t.Helper()
	for _, pattern := range patterns {
		matches, err := filepath.Glob(v.path(pattern))
		if fronttest.Check(t, err); len(matches) == 0 {
			t.Fatalf("%s has no %s", v.root, pattern)
		}
		paths = append(paths, matches...)
	}
	return paths
}
