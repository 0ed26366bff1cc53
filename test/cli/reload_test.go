package cli_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// hangUp writes the config, and waits until the server has logged text once more.
func hangUp(t *testing.T, process *testenv.Process, path, config, text string) {
	t.Helper()
	before := strings.Count(process.Logs(), text)
	replaceFile(t, path, config)
	process.Signal(syscall.SIGHUP)
	process.WaitUntil(func() error {
		if strings.Count(process.Logs(), text) == before {
			return errors.New("not logged: " + text)
		}
		return nil
	})
}

func TestReloadChangesAuthRulesViewsAndRates(t *testing.T) {
	t.Parallel()
	path := testenv.WriteFile(t, "front.yaml", tokenConfig(firstToken))
	demo := start(t, "demo", "--config", path)
	demo.client("tools", "--token", firstToken).want(0, "reserveStock")

	hangUp(t, demo.Process, path, tokenConfig(secondToken)+`  rules: [{tools: ["reserve*"], scopes: [stock.write]}]
views: {stock: {tools: ["get*Stock*"]}}
rate_limits: [{tools: [getLowStockAlert], calls: 1, every: 1h}]
page_size: 7
lease: 20s
`, "config reloaded")
	demo.WaitLog(`"keys":"lease,page_size"`)
	demo.client("tools", "--token", firstToken).want(1, "401")
	demo.client("tools", "--token", secondToken).want(0, "search_posts").without("reserveStock productCode")
	run(t, "tools", "--url", demo.URL()+"/stock", "--token", secondToken).want(0, "getStockByProduct").without("search_posts")
	demo.client("call", "getLowStockAlert", "--token", secondToken).want(0)
	if got := demo.client("call", "getLowStockAlert", "--token", secondToken); got.status == 0 || !strings.Contains(got.stderr, "again") {
		t.Errorf("a second call got %+v, want to be told when to try again", got)
	}
}

func TestBadReloadLeavesTheOldConfig(t *testing.T) {
	t.Parallel()
	path := testenv.WriteFile(t, "front.yaml", tokenConfig(firstToken))
	front := start(t, "serve", "--config", path)
	for config, cause := range map[string]string{
		tokenConfig(secondToken) + "veiws: {}":                          `line 3: unknown key \"veiws\"`,
		tokenConfig(secondToken) + "views: {message: {tools: [a]}}":     "reserved",
		tokenConfig(secondToken) + "backends: [{name: a, openapi: {}}]": "line 3: backends[0]",
		"":                 "is empty",
		"# Only a comment": "is empty",
	} {
		hangUp(t, front.Process, path, config, cause)
		front.client("tools", "--token", firstToken).want(0)
		front.client("tools").want(1, "401")
	}
}

func TestRemovingTheLastTokenLetsNobodyIn(t *testing.T) {
	t.Parallel()
	start(t, "serve", "--config", testenv.WriteFile(t, "front.yaml", "auth:\n  tokens:\n  # - name: gone")).client("tools").want(1, "401")
	path := testenv.WriteFile(t, "front.yaml", tokenConfig(firstToken)+"registry_tokens: [{token: a}]")
	front := start(t, "serve", "--config", path)
	for _, config := range []string{"{}", "{auth: {tokens: []}, registry_tokens: []}"} {
		hangUp(t, front.Process, path, config, "config reloaded")
		front.client("tools", "--token", firstToken).want(1, "401")
		front.client("tools").want(1, "401")
		run(t, "demo", "--register", front.Registry).want(1, "registry_tokens")
	}
	hangUp(t, front.Process, path, "auth: none", "config reloaded")
	front.client("tools").want(0)
}

// The kubelet writes a new folder, and swaps the link through which the file's own link leads.
func TestReloadFollowsAConfigMap(t *testing.T) {
	t.Parallel()
	volume := t.TempDir()
	publish := func(folder, config string) {
		fronttest.Check(t, os.Mkdir(filepath.Join(volume, folder), 0o700))
		replaceFile(t, filepath.Join(volume, folder, "front.yaml"), config)
		fronttest.Check(t, os.Symlink(folder, filepath.Join(volume, "..data_tmp")))
		fronttest.Check(t, os.Rename(filepath.Join(volume, "..data_tmp"), filepath.Join(volume, "..data")))
	}
	publish("..1", tokenConfig(firstToken))
	fronttest.Check(t, os.Symlink("..data/front.yaml", filepath.Join(volume, "front.yaml")))
	front := start(t, "serve", "--config", filepath.Join(volume, "front.yaml"))
	publish("..2", tokenConfig(secondToken))
	fronttest.Check(t, os.RemoveAll(filepath.Join(volume, "..1")))
	front.WaitLog("config reloaded")
	front.client("tools", "--token", secondToken).want(0)
}

func TestReloadAddsChangesAndRemovesAdapters(t *testing.T) {
	t.Parallel()
	health := fmt.Sprintf(`{name: health, grpc: {target: "%s"}`, startHealthService(t))
	pets := fmt.Sprintf(`{name: pets, openapi: {spec: %q}}`, testenv.WriteFile(t, "pets.yaml", startPets(t)))
	for _, command := range []string{"serve", "adapt"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			path := testenv.WriteFile(t, "front.yaml", "backends: ["+health+"}]")
			var front *server
			var holder *testenv.Process
			if command == "serve" {
				front = start(t, "serve", "--config", path)
				holder = front.Process
			} else {
				front = start(t, "serve")
				holder = testenv.StartCommand(t, env{}.command(t, "adapt", "--config", path, "--register", front.Registry))
			}
			front.eventually("SERVING", "call", healthTool)

			hangUp(t, holder, path, "backends: ["+health+", descriptions: {"+healthTool+": Takes the pulse.}}, "+pets+"]", "config reloaded")
			front.WaitUntil(func() error {
				front.post(healthTool, "{}", "").Answer().Has("SERVING") // No call may miss a replaced adapter.
				return front.client("tools").is(0, "Takes the pulse.", "getPet")
			})

			hangUp(t, holder, path, "backends: ["+pets+"]", "config reloaded")
			front.WaitUntil(func() error { return front.client("call", healthTool).is(1, "-32602") })
			front.client("call", "getPet", "id=1").want(0)
			if status := holder.Stop(); status != 0 {
				t.Fatalf("exit status %d, want 0", status)
			}
		})
	}
}
