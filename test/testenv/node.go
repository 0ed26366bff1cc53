package testenv

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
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
	node := Program(t, "node")
	if exec.Command(node, "-e", "process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)").Run() != nil {
		Skip(t, "node is older than 22")
	}
	inFolder := func(program string, args ...string) *exec.Cmd {
		command := exec.Command(program, args...)
		command.Dir = Path(t, folder)
		command.Env = append(os.Environ(), "PATH="+filepath.Dir(node)+string(os.PathListSeparator)+os.Getenv("PATH"))
		return command
	}
	installPackages(t, inFolder(Program(t, "npm"), "ci", "--ignore-scripts", "--no-audit", "--no-fund"))
	return inFolder(node, args...)
}

// installPackages runs npm unless the folder's lock file is what it last
// installed. Test binaries that run side by side take turns.
func installPackages(t testing.TB, npm *exec.Cmd) {
	t.Helper()
	lock, err := os.Open(filepath.Join(npm.Dir, "package-lock.json"))
	check(t, err)
	defer lock.Close()
	check(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))

	wanted, err := os.ReadFile(lock.Name())
	check(t, err)
	stamp := filepath.Join(npm.Dir, "node_modules", ".installed")
	if installed, _ := os.ReadFile(stamp); bytes.Equal(installed, wanted) {
		return
	}
	if output, err := npm.CombinedOutput(); err != nil {
		t.Logf("%s", output)
		Skip(t, "npm ci failed in "+npm.Dir)
	}
	check(t, os.WriteFile(stamp, wanted, 0o600))
}
