// Package conformance_test runs the official MCP conformance suite against
// "mcpfront serve", with the backend in ./fixture as a separate process, and against the MCP adapter as a client.
package conformance_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v4"

	"github.com/mcpfront/mcpfront/test/testenv"
)

const suite = "node_modules/@modelcontextprotocol/conformance"

type revision struct {
	name string
	// required is how many scenarios the suite scores.
	required int
	// extra are those that it runs without scoring, and that must pass all the same.
	extra []string
}

var revisions = []revision{
	{"2026-07-28", 37, []string{
		"json-schema-2020-12", "http-header-validation", "http-custom-header-server-validation",
		// The suite has a tenth, tasks-status-notifications, which skips all of its checks.
		"tasks-lifecycle", "tasks-capability-negotiation", "tasks-wire-fields", "tasks-request-state-removal", "tasks-mrtr-input",
		"tasks-request-headers", "tasks-dispatch-and-envelope", "tasks-required-task-error", "tasks-mrtr-composition",
	}},
	{"2025-11-25", 30, []string{"json-schema-2020-12", "server-session-lifecycle"}},
}

func TestOneReplica(t *testing.T) {
	eachRevision(t, func(t *testing.T) string {
		frontend := testenv.NewFrontend(t)
		serveFixture(t, frontend.MCP, "", frontend)
		return frontend.MCP
	})
}

func TestThreeReplicasBehindNginx(t *testing.T) {
	eachRevision(t, func(t *testing.T) string {
		address := testenv.Address(t)
		a, b, c := testenv.NewFrontend(t), testenv.NewFrontend(t), testenv.NewFrontend(t)
		testenv.StartNginx(t, address, a.MCP, b.MCP, c.MCP)
		serveFixture(t, address, testenv.FleetConfig(testenv.StartRedis(t).URL()), a, b, c)
		return address
	})
}

// eachRevision runs the suite against the addresses that start returns.
func eachRevision(t *testing.T, start func(*testing.T) string) {
	t.Parallel()
	for _, revision := range revisions {
		t.Run(revision.name, func(t *testing.T) {
			t.Parallel()
			results := t.TempDir()
			command := testenv.Node(t, suite+"/dist/index.js", "server", "--requirements", revision.name, "--output-dir", results)
			command.Args = append(command.Args, "--url", "http://"+start(t)+"/mcp")
			if status := testenv.StartCommand(t, command).WaitUpTo(3 * time.Minute); status != 0 {
				t.Errorf("the suite ended with status %d", status)
			}
			revision.checkResults(t, results)
		})
	}
}

func serveFixture(t *testing.T, publicAddress, config string, frontends ...*testenv.Frontend) {
	t.Helper()
	fixture := testenv.Build(t, "test/conformance/fixture")
	testenv.StartFrontends(fmt.Sprintf("%sallowed_origins: [%q]\n", config, "http://"+publicAddress), frontends...)
	testenv.Start(t, fixture, "--register", frontends[0].Registry)
	for _, frontend := range frontends {
		frontend.WaitInstances(1)
	}
}

// scenarios are those that the suite requires of a server and of a client.
type scenarios struct {
	Server []string `yaml:"server"`
	Client []string `yaml:"client"`
}

func (r revision) requirements(t *testing.T) (required scenarios) {
	if err := yaml.Unmarshal([]byte(testenv.ReadFile(t, testenv.Path(t, "test/node", suite, "requirements", r.name+".yaml"))), &required); err != nil {
		t.Fatal(err)
	}
	return required
}

func (r revision) checkResults(t *testing.T, results string) {
	requirements := r.requirements(t)
	if len(requirements.Server) != r.required {
		t.Errorf("the suite requires %d scenarios, want %d", len(requirements.Server), r.required)
	}
	for _, scenario := range slices.Concat(requirements.Server, r.extra) {
		checkScenario(t, results, "server-"+scenario)
	}
}

// checkScenario is stricter than the suite: a warning fails, and so does a scenario that checked nothing.
// Only the checks that are named in notApplicable may be skipped.
func checkScenario(t *testing.T, results, scenario string, notApplicable ...string) {
	files, _ := filepath.Glob(filepath.Join(results, scenario+"-2???-??-??T*", "checks.json"))
	if len(files) != 1 {
		t.Errorf("%s has %d results, want 1", scenario, len(files))
		return
	}
	var checks []struct {
		ID      string `json:"id"`
		Name    string `json:"name"`
		Status  string `json:"status"`
		Message string `json:"errorMessage"`
	}
	if err := json.Unmarshal([]byte(testenv.ReadFile(t, files[0])), &checks); err != nil {
		t.Fatal(err)
	}
	passed := 0
	for _, check := range checks {
		switch {
		case check.Status == "SUCCESS":
			passed++
		case check.Status == "INFO", check.Status == "SKIPPED" && slices.Contains(notApplicable, check.Name):
		default:
			t.Errorf("%s: %s (%s): %s %s", scenario, check.ID, check.Name, check.Status, check.Message)
		}
	}
	if passed == 0 {
		t.Errorf("%s passed no check", scenario)
	}
}
