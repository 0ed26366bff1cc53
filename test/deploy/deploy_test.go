// Package deploy_test runs what is shipped: the chart, the Compose fleet, the binaries and the examples.
package deploy_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/test/testenv"
)

// client is the command line client of a binary.
type client struct {
	t                   *testing.T
	program, url, token string
}

func newClient(t *testing.T, address, token string) client {
	t.Helper()
	return client{t, testenv.Build(t, "cmd/mcpfront"), "http://" + address + "/mcp", token}
}

func (c client) command(args ...string) *exec.Cmd {
	cmd := testenv.Command(c.t, c.program, args...)
	cmd.Env = append(cmd.Env, "MCPFRONT_URL="+c.url, "MCPFRONT_TOKEN="+c.token)
	return cmd
}

// waitFor repeats a command until it succeeds and prints want, apart from white space.
func (c client) waitFor(want string, args ...string) {
	c.t.Helper()
	testenv.Eventually(c.t, func() error {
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

func (c client) waitForDemo() {
	c.t.Helper()
	c.waitFor(`"available":600`, "call", "getStockByProduct", "productCode=COMIC_BOOKS")
}

func (c client) wantTokenRequired() {
	c.t.Helper()
	c.token = ""
	if output, err := c.command("tools").CombinedOutput(); err == nil || !strings.Contains(string(output), "401") {
		c.t.Errorf("without a token: want 401, got %v: %s", err, output)
	}
}

// startContainer runs a container's command line on this machine.
func startContainer(t *testing.T, args, env []string) *testenv.Process {
	t.Helper()
	program := testenv.Build(t, "cmd/mcpfront")
	if args[0] == "redis-server" {
		program, args = testenv.Program(t, args[0]), slices.Concat(args[1:], []string{"--bind", "127.0.0.1"})
	}
	cmd := testenv.Command(t, program, args...)
	cmd.Env = append(cmd.Env, env...)
	return testenv.StartCommand(t, cmd)
}
