package deploy_test

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const module = "github.com/mcpfront/mcpfront"

// wantStandalone runs a binary's demo in an empty folder, and calls it with the same binary.
func wantStandalone(t *testing.T, program, version string) {
	t.Helper()
	info, err := buildinfo.ReadFile(program)
	fronttest.Check(t, err)
	if !strings.Contains(info.String(), "CGO_ENABLED=0") {
		t.Errorf("%s is built with cgo", program)
	}
	if got := testenv.Output(t, testenv.Command(t, program, "--version")); got != "mcpfront "+version+"\n" {
		t.Errorf("--version prints %q, want %s", got, version)
	}
	demo := testenv.NewFrontend(t)
	demo.Program = program
	demo.Run("demo")
	client{t: t, program: program, url: demo.URL()}.waitForDemo()
	if status := demo.Stop(); status != 0 {
		t.Errorf("the demo ends with status %d", status)
	}
}

// One test, so that the second build finds the first one's work in the cache.
func TestShippedBinariesRunTheDemo(t *testing.T) {
	t.Parallel()
	makeProgram, root := testenv.Program(t, "make"), testenv.Path(t)
	t.Run("make dist", func(t *testing.T) {
		dist, name := t.TempDir(), "mcpfront-"+runtime.GOOS+"-"+runtime.GOARCH
		testenv.Output(t, commandIn(t, root, makeProgram, "dist", "DIST="+dist, "VERSION=v1.2.3", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH))
		want := fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(testenv.ReadFile(t, filepath.Join(dist, name)))), name)
		if got := testenv.ReadFile(t, filepath.Join(dist, "SHA256SUMS")); got != want {
			t.Errorf("SHA256SUMS holds %q, want %q", got, want)
		}
		wantStandalone(t, filepath.Join(dist, name), "v1.2.3")
	})
	t.Run("make install in a clone", func(t *testing.T) {
		if _, err := os.Stat(filepath.Join(root, ".git")); err != nil {
			testenv.Skip(t, "the source is not a git checkout")
		}
		clone, bin := t.TempDir(), t.TempDir()
		testenv.Output(t, commandIn(t, clone, testenv.Program(t, "git"), "clone", "--quiet", "--depth=1", "file://"+root, "."))
		install := commandIn(t, clone, makeProgram, "install", "VERSION=v4.5.6")
		install.Env = append(install.Env, "GOBIN="+bin)
		testenv.Output(t, install)
		fronttest.Check(t, os.RemoveAll(clone))
		wantStandalone(t, filepath.Join(bin, "mcpfront"), "v4.5.6")
	})
}

func TestReadmeBackendServesFromANewModule(t *testing.T) {
	t.Parallel()
	block := regexp.MustCompile("(?s)```go\r?\n(.*?)```").FindStringSubmatch(testenv.ReadFile(t, testenv.Path(t, "README.md")))
	const registry = "127.0.0.1:9001"
	if block == nil || !strings.Contains(block[1], registry) {
		t.Fatalf("the README's first Go block must be a backend that registers at %s", registry)
	}
	frontend := testenv.NewFrontend(t)
	folder := filepath.Dir(testenv.WriteFile(t, "main.go", strings.ReplaceAll(block[1], registry, frontend.Registry)))
	goCommand := func(args ...string) string {
		cmd := commandIn(t, folder, "go", args...)
		cmd.Env = append(cmd.Env, "GOWORK=off", "GOPROXY=off")
		return testenv.Output(t, cmd)
	}
	// With the checkout's versions, the build needs only what is in the module cache.
	for _, name := range []string{"go.mod", "go.sum"} {
		fronttest.Check(t, os.WriteFile(filepath.Join(folder, name), []byte(testenv.ReadFile(t, testenv.Path(t, name))), 0o600))
	}
	goCommand("mod", "edit", "-module", "example.com/weather", "-require", module+"@v0.0.0", "-replace", module+"="+testenv.Path(t))
	goCommand("build", "-buildvcs=false", "-o", "weather", ".")

	dependencies := goCommand("list", "-deps", ".")
	heavy := regexp.MustCompile(`(?m)^.*(redis|k8s|`+regexp.QuoteMeta(module)+`/(frontend|.*adapter)).*$`).FindAllString(dependencies, -1)
	if len(heavy) > 0 || !strings.Contains(dependencies, module+"/backends\n") {
		t.Errorf("a backend must import package backends, and none of %q", heavy)
	}

	fronttest.Lacks(t, goCommand("list", "-deps", module+"/frontend"), "k8s.io")

	testenv.StartFrontends("name: test", frontend)
	testenv.StartCommand(t, commandIn(t, folder, filepath.Join(folder, "weather")))
	newClient(t, frontend.MCP, "").waitFor("get_weather", "tools")
}

func commandIn(t *testing.T, folder, program string, args ...string) *exec.Cmd {
	command := testenv.Command(t, program, args...)
	command.Dir = folder
	return command
}
