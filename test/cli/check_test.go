package cli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/mcpfront/mcpfront/internal/status"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func check(t *testing.T, config string, flags ...string) outcome {
	t.Helper()
	return run(t, append([]string{"check", "--config", testenv.WriteFile(t, "front.yaml", config)}, flags...)...)
}

// checkReport is what "check --json" prints.
type checkReport struct {
	status.Report
	Unread []string `json:"unread"`
}

func (o outcome) report() (report checkReport) {
	o.t.Helper()
	fronttest.Check(o.t, json.Unmarshal([]byte(o.stdout), &report))
	return report
}

func TestStrictCheckFailsWhenAPrefixLeavesARuleWithoutTools(t *testing.T) {
	t.Parallel()
	config := tokenConfig(firstToken) + "  rules: [{tools: [getPet], scopes: [pets]}]\n" +
		fmt.Sprintf("backends:\n- name: pets\n  openapi: {spec: %q}\n", testenv.WriteFile(t, "pets.yaml", startPets(t)))
	check(t, config, "--strict").want(0, "skipped: ", "The config is valid.")

	config += "  prefix: zoo_\n"
	check(t, config).want(0, "warning: auth.rules[0]", "The config is valid.")
	check(t, config, "--strict").want(1, "warning: auth.rules[0]", "1 warning about the config (--strict)").without("is valid")
	if report := check(t, config, "--strict", "--json").want(1, "1 warning about").report(); len(report.Warnings) != 1 {
		t.Errorf("the warnings are %q, want the rule's", report.Warnings)
	}
}

func TestStrictCheckTellsAServiceThatIsDownFromAWarning(t *testing.T) {
	t.Parallel()
	down := testenv.Address(t)
	if report := check(t, "{}", "--grpc", down, "--strict", "--json").want(3).report(); !slices.Equal(report.Unread, []string{"grpc"}) {
		t.Errorf("unread is %q, want the adapter", report.Unread)
	}
	check(t, "", "--grpc", down, "--strict").want(1, "file is empty", "1 warning about the config", "could not be read: grpc")
}

// largeAPI has 1,500 operations that each get a slightly different warning, and 30 that are skipped.
func largeAPI(t *testing.T) string {
	var document strings.Builder
	fmt.Fprintf(&document, "openapi: 3.0.3\nservers: [{url: 'http://%s'}]\npaths:\n", testenv.Address(t))
	for i := range 1500 {
		fmt.Fprintf(&document, "  /things%[1]d: {post: {operationId: op%[1]d, requestBody: {content: "+
			"{application/v%[1]d+json: {schema: {type: object}}, image/png: {schema: {type: string, format: binary}}}}}}\n", i)
	}
	for i := range 30 {
		fmt.Fprintf(&document, "  /files%[1]d: {post: {operationId: up%[1]d, requestBody: {required: true, content: "+
			"{multipart/form-data: {schema: {type: string, format: binary}}}}}}\n", i)
	}
	return testenv.WriteFile(t, "big.yaml", document.String())
}

func TestCheckSummarizesALargeCatalog(t *testing.T) {
	t.Parallel()
	config := fmt.Sprintf("backends: [{name: big, openapi: {spec: %q}}]\n", largeAPI(t))
	check(t, config, "--strict").want(0, "big: 1500 tools", "  warning: op0: ", "and 1499 more like it: op1, op10, op100, …\n",
		"  skipped: up0: ", "and 29 more like it", "--json", "warning: the catalog has over", "The config is valid.")

	text := check(t, config+"views: {few: {tools: [op1, typo]}}", "--strict").want(1, "1 warning about the config").stdout
	if lines := strings.Split(strings.TrimSpace(text), "\n"); len(lines) > 15 || !strings.Contains(lines[len(lines)-1], `"typo"`) {
		t.Errorf("want a few lines that end with the config's mistake, got\n%s", text)
	}

	big := check(t, config, "--json").want(0).report().Backends[0]
	if len(big.Offers) != 1500 || len(big.Omitted) != 30 || len(big.Offers[1499].Warnings) == 0 || len(big.Offers[1499].InputSchema) == 0 {
		t.Errorf("the JSON has %d tools and %d skipped, want 1500 with their warnings and schemas, and 30", len(big.Offers), len(big.Omitted))
	}
}

func TestCheckOfAFileForAdaptShowsWhatTheFleetPublishes(t *testing.T) {
	t.Parallel()
	front := start(t, "serve")
	config := fmt.Sprintf("register: [%q]\nbackends:\n- name: pets\n  openapi: {spec: %q}\n", front.Registry, testenv.WriteFile(t, "pets.yaml", startPets(t)))
	// The docs ask for caller_headers in both files.
	check(t, config+"  caller_headers: {X-User: caller.subject}", "--strict").want(0, "note: pets: caller_headers").without("warning")

	config += "  prefix: zoo_\n  timeout: 5s\n- {name: other, prefix: b_}\nviews: {zoo: {tools: [zoo_getPet]}}\nlisten: 0.0.0.0:9000\n"
	check(t, config).want(0, "tool  getPet ", "line 5: backends[0].prefix: it counts only in the frontends' config",
		"line 6: backends[0].timeout: ", "line 7: backends[1]: ", "line 8: views: ", "line 9: listen: ").without("zoo")
	check(t, config, "--strict").want(1, "5 warnings about the config")

	testenv.StartCommand(t, env{}.command(t, "adapt", "--config", testenv.WriteFile(t, "adapt.yaml", config), "--register", front.Registry))
	front.eventually(`{"id":7}`, "call", "getPet", "id=7")
}
