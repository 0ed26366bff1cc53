package deploy_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// The two files have no other words with these starts than metrics and labels.
var metricOrLabel = regexp.MustCompile(`\b(mcp|mcpfront|gen_ai|error|process|go)_[a-z_]+`)

func TestAlertsAndDashboardWorkOnARealPrometheus(t *testing.T) {
	t.Parallel()
	broken := testenv.WriteFile(t, "team.yaml", "backends: [oops]")
	front := testenv.NewFrontend(t)
	front.Run("demo", "--config", testenv.WriteFile(t, "mcpfront.yaml", testenv.FleetConfig(testenv.StartRedis(t).URL())+fmt.Sprintf(`
policies: [{tools: [getStockByProduct], require: "arguments.productCode != 'X'"}]
backends: [{name: dead, grpc: {target: %q}}]
backends_from: {files: [%q]}
`, testenv.Address(t), broken)))
	front.WaitReady()
	fronttest.NewClient(t, front.URL()).Call("getStockByProduct", `{"productCode":"X"}`).ToolError("does not allow")

	alerts, err := filepath.Abs(chart + "/monitoring/alerts.yaml")
	fronttest.Check(t, err)
	dashboard := testenv.ReadFile(t, chart+"/monitoring/dashboard.json")
	for _, name := range metricOrLabel.FindAllString(testenv.ReadFile(t, alerts)+dashboard, -1) {
		testenv.Eventually(t, func() error {
			if !regexp.MustCompile(`(?m)(^` + name + `[ {]|[{,]` + name + `=)`).Match(front.AdminPage("/metrics")) {
				return fmt.Errorf("/metrics lacks %s", name)
			}
			return nil
		})
	}

	// A second replica has not called the dead backend, and must not hide the alert.
	unaware := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		fmt.Fprintln(w, `mcpfront_instances{health="healthy",mcpfront_backend="dead"} 1`)
	}))
	t.Cleanup(unaware.Close)

	address := testenv.Address(t)
	prometheus := testenv.Start(t, testenv.Program(t, "prometheus"), "--web.listen-address", address, "--storage.tsdb.path", t.TempDir(),
		"--config.file", testenv.WriteFile(t, "prometheus.yaml", fmt.Sprintf(`
global: {scrape_interval: 200ms, evaluation_interval: 200ms}
rule_files: [%q]
scrape_configs: [{job_name: mcpfront, static_configs: [{targets: [%q, %q]}]}]
`, alerts, front.Admin, unaware.Listener.Addr())))
	prometheus.WaitListening(address)
	ask := func(path string) string {
		response, err := http.Get("http://" + address + "/api/v1/" + path)
		fronttest.Check(t, err)
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		return string(answer)
	}
	var parsed struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	fronttest.Check(t, json.Unmarshal([]byte(dashboard), &parsed))
	variables := strings.NewReplacer("$namespace", ".*", "$job", "mcpfront", "$__rate_interval", "1m")
	for _, panel := range parsed.Panels {
		query := variables.Replace(panel.Targets[0].Expr)
		fronttest.Await(t, func() string { return query + ask("query?query="+url.QueryEscape(query)) }, `"value":[`)
	}
	fronttest.Await(t, func() string { return ask("alerts") }, "The backend dead has no healthy instance.", "A team's file is not in use")
	if rules := ask("rules"); len(parsed.Panels) < 10 || strings.Count(rules, `"health":"ok"`) != strings.Count(testenv.ReadFile(t, alerts), "- alert:") {
		t.Errorf("a rule fails: %s", rules)
	}
	fronttest.Lacks(t, ask("alerts"), "ConfigRefused", "RedisDown", "Disagree", "InternalErrors", "Overloaded", "CannotWatch")
}
