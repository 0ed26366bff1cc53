package cli_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const stillInForce = "the old settings, tokens included, are still in force"

// wantRefusals waits for the status to have one warning for each cause, in order. It checks that the page and the metric agree.
func (s *server) wantRefusals(causes ...string) {
	s.t.Helper()
	s.WaitUntil(func() error {
		warnings := s.Status().Warnings
		if len(warnings) != len(causes) {
			return fmt.Errorf("the warnings are %q, want %q", warnings, causes)
		}
		for i, cause := range causes {
			if !strings.Contains(warnings[i], cause) || !strings.Contains(warnings[i], stillInForce) {
				return fmt.Errorf("the warning is %q, want %q", warnings[i], cause)
			}
		}
		return nil
	})
	if shown := strings.Count(string(s.AdminPage("/")), stillInForce); shown != len(causes) {
		s.t.Fatalf("the page shows %d refusals, want %d", shown, len(causes))
	}
	fronttest.Contains(s.t, string(s.AdminPage("/metrics")), fmt.Sprintf("\nmcpfront_config_reload_refused %d\n", min(len(causes), 1)))
	fronttest.Check(s.t, testenv.Ready(s.Admin))
}

func TestRefusedReloadShowsUntilAGoodOne(t *testing.T) {
	t.Parallel()
	path := testenv.WriteFile(t, "front.yaml", tokenConfig(firstToken))
	front := start(t, "serve", "--config", path)
	front.wantRefusals()

	hangUp(t, front.Process, path, tokenConfig(secondToken)+"veiws: {}", "config not reloaded")
	front.wantRefusals(`line 3: unknown key "veiws"`)
	front.client("tools", "--token", firstToken).want(0)

	fronttest.Check(t, os.Remove(path))
	front.wantRefusals("cannot read the config file")

	hangUp(t, front.Process, path, tokenConfig(secondToken), "config reloaded")
	front.wantRefusals()
}

func TestRefusedRotationShowsApartFromARefusedConfig(t *testing.T) {
	t.Parallel()
	token, level := testenv.WriteFile(t, "token", firstToken), testenv.WriteFile(t, "level", "info")
	config := tokenConfig(`"${file:`+token+`}"`) + "log_level: ${file:" + level + "}\n"
	path := testenv.WriteFile(t, "front.yaml", config)
	front := start(t, "serve", "--config", path)

	replaceFile(t, level, "loud")
	front.wantRefusals("log_level: expected debug")
	replaceFile(t, level, "info")
	front.wantRefusals()

	replaceFile(t, token, "")
	front.wantRefusals(token + ": it is empty")
	front.client("tools", "--token", firstToken).want(0)
	replaceFile(t, path, "veiws: {}\n"+config)
	front.wantRefusals("veiws", token+": it is empty")

	// A good rotation does not make the config file the one in use.
	replaceFile(t, token, secondToken)
	front.wantRefusals("veiws")
	front.client("tools", "--token", secondToken).want(0)

	replaceFile(t, token, "")
	front.wantRefusals("veiws", token+": it is empty")
	replaceFile(t, path, tokenConfig(firstToken))
	front.wantRefusals()
}

func TestRefusedReloadShowsNoValueOfAReference(t *testing.T) {
	t.Parallel()
	path, secret := testenv.WriteFile(t, "front.yaml", "{}"), testenv.WriteFile(t, "secret", `hunter2"hunter3`)
	front := env{"PASSWORD=hunter2"}.start(t, "serve", "--config", path)
	for _, reference := range []string{"${PASSWORD}", "${file:" + secret + "}"} {
		replaceFile(t, path, `register: ["`+reference+`"]`)
		front.Signal(syscall.SIGHUP)
		front.wantRefusals(`"` + reference + `" is not HOST:PORT`)
		fronttest.Lacks(t, string(front.AdminPage("/status.json")), "hunter")
	}
}

func TestAdaptExportsARefusedReload(t *testing.T) {
	t.Parallel()
	otlp, front := startCollector(t, "grpc"), start(t, "serve")
	config := fmt.Sprintf("backends: [{name: health, grpc: {target: %q}}]\n", startHealthService(t))
	path := testenv.WriteFile(t, "adapt.yaml", config)
	settings := env{"OTEL_EXPORTER_OTLP_ENDPOINT=" + otlp.endpoint, "OTEL_EXPORTER_OTLP_PROTOCOL=grpc", "OTEL_METRIC_EXPORT_INTERVAL=100"}
	adapter := testenv.StartCommand(t, settings.command(t, "adapt", "--config", path, "--register", front.Registry))
	wantGauge := func(value int64) {
		t.Helper()
		adapter.WaitUntil(func() error { return otlp.gaugeIs("mcpfront.config.reload_refused", value) })
	}
	wantGauge(0)
	replaceFile(t, path, config+"veiws: {}")
	wantGauge(1)
	replaceFile(t, path, config)
	wantGauge(0)
}
