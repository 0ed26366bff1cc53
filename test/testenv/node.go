package testenv

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"
)

// Node returns a command that runs Node 22 or newer in test/node, with that
// folder's packages installed. A script finds them only if it lies in that folder.
func Node(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	return NodeIn(t, "test/node", args...)
}

// NodeIn is [Node] for another folder with a package-lock.json, named from the module's root.
func NodeIn(t testing.TB, folder string, args ...string) *exec.Cmd {
	t.Helper()
	installPackages(t, Path(t, folder))
	return NodeCommand(t, Path(t, folder), Program(t, "node"), args...)
}

// NodeCommand returns a command that runs in any directory, with Node 22 or newer first on its PATH.
func NodeCommand(t testing.TB, directory, program string, args ...string) *exec.Cmd {
	t.Helper()
	node := Program(t, "node")
	version, _ := exec.Command(node, "--version").Output() // Without a version, it counts as too old.
	if major, _, _ := strings.Cut(strings.TrimPrefix(string(version), "v"), "."); len(major) < 2 || major < "22" {
		Skip(t, "node is older than 22")
	}
	command := exec.Command(program, args...)
	command.Dir = directory
	command.Env = append(os.Environ(), "PATH="+filepath.Dir(node)+string(os.PathListSeparator)+os.Getenv("PATH"))
	return command
}

// NodeBackend returns a command that runs the TypeScript library's test backend. The options are those of its serve.
func NodeBackend(t testing.TB, options map[string]any) *exec.Cmd {
	t.Helper()
	encoded, err := json.Marshal(options)
	check(t, err)
	PackLibrary(t)
	return NodeIn(t, "typescript", "test/fixture.ts", string(encoded))
}

// PackLibrary builds the TypeScript library with "npm pack", and returns the tarball's path. It does
// so only if a file has changed, so test binaries never rebuild what another of them is running.
func PackLibrary(t testing.TB) string {
	t.Helper()
	library := Path(t, "typescript")
	installPackages(t, library)
	defer takeTurn(t, library)()
	packed := filepath.Join(library, "node_modules", ".packed")
	stamp := filepath.Join(packed, "digest")
	if built, _ := os.ReadFile(stamp); !bytes.Equal(built, libraryDigest(t)) {
		check(t, os.RemoveAll(packed))
		check(t, os.Mkdir(packed, 0o750))
		Output(t, NodeCommand(t, library, Program(t, "npm"), "pack", "--ignore-scripts=false", "--pack-destination", packed))
		check(t, os.WriteFile(stamp, libraryDigest(t), 0o600))
	}
	tarballs, _ := filepath.Glob(filepath.Join(packed, "*.tgz")) // The pattern is valid.
	if len(tarballs) != 1 {
		t.Fatalf("%s holds the tarballs %q, want one", packed, tarballs)
	}
	return tarballs[0]
}

// libraryDigest covers the compiled code too, since the fixture runs that and "make typecheck" also writes it.
func libraryDigest(t testing.TB) []byte {
	t.Helper()
	digest := sha256.New()
	for _, pattern := range []string{"typescript/*.json", "typescript/*.ts", "typescript/src/*.ts", "typescript/dist/*.js", "proto/mcpfront/v1/*.proto"} {
		files, _ := filepath.Glob(Path(t, pattern)) // The pattern is valid.
		for _, file := range files {
			fmt.Fprintf(digest, "%q %q\n", file, ReadFile(t, file))
		}
	}
	return digest.Sum(nil)
}

// takeTurn waits until no other test, in any process, is installing or building in a directory.
func takeTurn(t testing.TB, directory string) (release func()) {
	t.Helper()
	lock, err := os.Open(filepath.Join(directory, "package-lock.json"))
	check(t, err)
	check(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	return func() { lock.Close() }
}

// installPackages runs npm unless the directory's lock file is what it last installed.
func installPackages(t testing.TB, directory string) {
	t.Helper()
	defer takeTurn(t, directory)()
	wanted := ReadFile(t, filepath.Join(directory, "package-lock.json"))
	stamp := filepath.Join(directory, "node_modules", ".installed")
	if installed, _ := os.ReadFile(stamp); string(installed) == wanted {
		return
	}
	npm := NodeCommand(t, directory, Program(t, "npm"), "ci", "--ignore-scripts", "--no-audit", "--no-fund")
	if output, err := npm.CombinedOutput(); err != nil {
		t.Logf("%s", output)
		Skip(t, "npm ci failed in "+directory)
	}
	check(t, os.WriteFile(stamp, []byte(wanted), 0o600))
}
