// Package deploy_test runs what is shipped: the chart, the Compose fleet, the binaries and the examples.
package deploy_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/test/testenv"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}

// command runs a program in a folder, without the developer's own settings for mcpfront.
func command(folder string, args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = folder
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "MCPFRONT_") || strings.HasPrefix(variable, "OTEL_")
	})
	return cmd
}

// run returns the output of a command that must succeed.
func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, output, &stderr)
	}
	return string(output)
}

// client is the command line client of a binary.
type client struct{ program, url, token string }

func newClient(t *testing.T, address, token string) client {
	t.Helper()
	return client{testenv.Build(t, "cmd/mcpfront"), "http://" + address + "/mcp", token}
}

func (c client) command(args ...string) *exec.Cmd {
	cmd := command(os.TempDir(), append([]string{c.program}, args...)...)
	cmd.Env = append(cmd.Env, "MCPFRONT_URL="+c.url, "MCPFRONT_TOKEN="+c.token)
	return cmd
}

// waitFor repeats a command until it succeeds and prints want, apart from white space.
func (c client) waitFor(t *testing.T, want string, args ...string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		output, err := c.command(args...).CombinedOutput()
		if err != nil {
			return fmt.Errorf("%q: %w: %s", args, err, output)
		}
		if !strings.Contains(strings.Join(strings.Fields(string(output)), ""), want) {
			return fmt.Errorf("%q printed no %s: %s", args, want, output)
		}
		return nil
	})
}

func (c client) waitForDemo(t *testing.T) {
	t.Helper()
	c.waitFor(t, `"available":600`, "call", "getStockByProduct", "productCode=COMIC_BOOKS")
}

func (c client) wantTokenRequired(t *testing.T) {
	t.Helper()
	c.token = ""
	if output, err := c.command("tools").CombinedOutput(); err == nil || !strings.Contains(string(output), "401") {
		t.Errorf("without a token: want 401, got %v: %s", err, output)
	}
}

// startContainer runs a container's command line on this machine.
func startContainer(t *testing.T, args, env []string) *testenv.Process {
	t.Helper()
	program := testenv.Build(t, "cmd/mcpfront")
	if args[0] == "redis-server" {
		program, args = testenv.Program(t, args[0]), slices.Concat(args[1:], []string{"--bind", "127.0.0.1"})
	}
	cmd := command(t.TempDir(), append([]string{program}, args...)...)
	cmd.Env = append(cmd.Env, env...)
	return testenv.StartCommand(t, cmd)
}
