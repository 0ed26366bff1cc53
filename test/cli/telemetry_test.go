package cli_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/mcpfront/mcpfront/test/testenv"
)

const (
	traceID       = "4bf92f3577b34da6a3ce929d0e0e4736"
	clientSpanID  = "00f067aa0ba902b7"
	inClientTrace = `"traceparent":"00-` + traceID + `-` + clientSpanID + `-01"`
)

func childOf(parentID, name string) func(span) bool {
	return func(s span) bool {
		return hex.EncodeToString(s.GetTraceId()) == traceID && hex.EncodeToString(s.GetParentSpanId()) == parentID && strings.Contains(s.GetName(), name)
	}
}

func (s span) id() string { return hex.EncodeToString(s.GetSpanId()) }

func TestOneTraceCrossesTheProcesses(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"grpc", "http/protobuf"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			otlp := startCollector(t, protocol)
			settings := env{"OTEL_EXPORTER_OTLP_ENDPOINT=" + otlp.endpoint, "OTEL_EXPORTER_OTLP_PROTOCOL=" + protocol}
			var reached atomic.Value
			service := startHealthService(t, grpc.UnaryInterceptor(func(ctx context.Context, in any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
				reached.Store(strings.Join(metadata.ValueFromIncomingContext(ctx, "traceparent"), ","))
				return next(ctx, in)
			}))
			front := append(settings, "OTEL_METRIC_EXPORT_INTERVAL=200").start(t, "serve")
			examples := testenv.StartCommand(t, settings.command(t, "demo", "--register", front.Registry))
			adapter := testenv.StartCommand(t, append(settings, "OTEL_SERVICE_NAME=pulse").command(t, "adapt", "--grpc", service, "--register", front.Registry))
			front.eventually("reserveStock", "tools")
			front.eventually("SERVING", "call", healthTool)

			listener := front.listen("stock://POSTERS")
			front.post("reserveStock", `{"productCode":"POSTERS","quantity":1}`, inClientTrace).Answer().Has(`"available":7`)
			front.post(healthTool, "{}", inClientTrace).Answer().Has("SERVING")
			listener.WaitLog("updated")
			front.client("call", "noSuchTool").want(1)
			checkScrape(t, front)
			checkExportedMetrics(t, otlp)
			// Each sends what it holds as it exits.
			for _, process := range []*testenv.Process{examples, adapter, front.Process} {
				process.Stop()
			}

			call := otlp.find(t, "mcpfront", childOf(clientSpanID, "tools/call reserveStock"))
			if got := attribute(call.GetAttributes(), "gen_ai.tool.name"); got != "reserveStock" {
				t.Errorf("gen_ai.tool.name is %q", got)
			}
			tool := otlp.find(t, "mcpfront-demo", childOf(call.id(), "reserveStock"))
			otlp.find(t, "mcpfront", func(s span) bool {
				return s.GetName() == "notifications/resources/updated" &&
					slices.ContainsFunc(s.GetLinks(), func(link *tracepb.Span_Link) bool { return bytes.Equal(link.GetSpanId(), tool.GetSpanId()) })
			})
			adapted := otlp.find(t, "pulse", childOf(otlp.find(t, "mcpfront", childOf(clientSpanID, healthTool)).id(), healthTool))
			if want := "00-" + traceID + "-" + adapted.id() + "-01"; reached.Load() != want {
				t.Errorf("the adapted service got the traceparent %v, want %s", reached.Load(), want)
			}
			if front.Line(`"msg":"audit"`, "reserveStock", traceID) == "" {
				t.Error("the audit record lacks the trace id")
			}
		})
	}
}

func TestExportAtExitHasTheLastCounts(t *testing.T) {
	t.Parallel()
	otlp := startCollector(t, "grpc")
	env{"OTEL_EXPORTER_OTLP_ENDPOINT=" + otlp.endpoint, "OTEL_EXPORTER_OTLP_PROTOCOL=grpc"}.start(t, "serve").Stop()
	if err := otlp.has("mcpfront.notifications.published"); err != nil {
		t.Error(err)
	}
}

func checkExportedMetrics(t *testing.T, otlp *collector) {
	for _, name := range []string{
		"mcp.server.operation.duration", "mcpfront.calls.in_flight", "mcpfront.instances", "mcpfront.listeners",
		"mcpfront.notifications.published", "mcpfront.notifications.delivered", "mcpfront.notifications.merged",
		"mcpfront.bus.reconnects", "mcpfront.catalog.entries", "mcpfront.refusals",
	} {
		testenv.Eventually(t, func() error { return otlp.has(name) })
	}
	otlp.mu.Lock()
	defer otlp.mu.Unlock()
	docs := testenv.ReadFile(t, testenv.Path(t, "docs", "observability.md"))
	for name := range otlp.metrics {
		if !strings.Contains(docs, "`"+name+"`") {
			t.Errorf("docs/observability.md lacks the metric %s", name)
		}
	}
}

func checkScrape(t *testing.T, front *server) {
	front.WaitUntil(func() error {
		return outcome{t: t, stdout: string(front.AdminPage("/metrics"))}.without("noSuchTool").is(0,
			"\ngo_goroutines ", "\nprocess_cpu_seconds_total ", "\nmcp_server_operation_duration_seconds_bucket{", `gen_ai_tool_name="reserveStock"`,
			"\nmcpfront_listeners 1\n", "\nmcpfront_notifications_delivered_total 1\n", "\nmcpfront_refusals_total{reason=",
			`mcpfront_instances{health="healthy",mcpfront_backend="inventory"} 1`)
	})
}

func TestLogsCarryTheTraceIDWithoutACollector(t *testing.T) {
	t.Parallel()
	broken := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "disk on fire", http.StatusInternalServerError)
	}))
	front := start(t, "serve", "--openapi", testenv.WriteFile(t, "pets.yaml", fmt.Sprintf(petsDocument, broken)))
	front.post("getPet", `{"id":1}`, inClientTrace).Answer().Has(`"isError":true`)
	front.WaitLog("disk on fire")
	if line := front.Line("disk on fire"); strings.Count(line, `"trace_id":"`+traceID+`"`) != 1 {
		t.Errorf("want the trace id once in %s", line)
	}
}

func TestDeadCollectorCostsOneLogLine(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]env{
		"refusing": {"OTEL_EXPORTER_OTLP_ENDPOINT=http://" + testenv.Address(t)},
		"silent":   {"OTEL_EXPORTER_OTLP_ENDPOINT=http://" + testenv.Listen(t, testenv.AnyPort).Addr().String(), "OTEL_EXPORTER_OTLP_PROTOCOL=grpc"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			demo := append(settings, "OTEL_BSP_SCHEDULE_DELAY=1", "OTEL_METRIC_EXPORT_INTERVAL=20", "OTEL_BSP_MAX_QUEUE_SIZE=4", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE=1").start(t, "demo")
			for range 50 {
				demo.post("getLowStockAlert", "{}", "").Answer().Has("POSTERS")
			}
			status := demo.Stop()
			if complaints := strings.Count(demo.Logs(), `"level":"WARN"`) + strings.Count(demo.Logs(), `"level":"ERROR"`); status != 0 || complaints != 1 {
				t.Fatalf("exit status %d and %d complaints, want 0 and 1", status, complaints)
			}
		})
	}
}

func TestSignalsCanBeSwitchedOff(t *testing.T) {
	t.Parallel()
	otlp := startCollector(t, "http/protobuf")
	front := env{"OTEL_EXPORTER_OTLP_ENDPOINT=" + otlp.endpoint, "OTEL_METRICS_EXPORTER=none"}.start(t, "serve")
	front.client("tools").want(0)
	front.Stop()
	otlp.find(t, "mcpfront", func(s span) bool { return s.GetName() == "tools/list" })
	if len(otlp.metrics) > 0 {
		t.Errorf("it exported %v", otlp.metrics)
	}
}

func TestUnusableExporterSettingsAreRefused(t *testing.T) {
	t.Parallel()
	address := testenv.Address(t)
	env{"OTEL_EXPORTER_OTLP_ENDPOINT=" + address}.run(t, "stdio").want(1, "http://")
	env{"OTEL_EXPORTER_OTLP_ENDPOINT=http://" + address, "OTEL_EXPORTER_OTLP_PROTOCOL=http/json"}.run(t, "stdio").want(1, "grpc or http/protobuf")
}
