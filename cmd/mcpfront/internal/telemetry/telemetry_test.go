package telemetry

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/mcpfront/mcpfront/internal/status"
)

type writes [][]byte

func (w *writes) Write(data []byte) (int, error) {
	*w = append(*w, bytes.Clone(data))
	return len(data), nil
}

func TestBatchWritesWholeLinesRarelyAndSoon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out writes
		batch, line := NewAudit(&out), strings.Repeat("x", 299)+"\n"
		for range 1000 {
			_, _ = batch.Write([]byte(line))
		}
		time.Sleep(batchDelay)
		synctest.Wait()
		if got := string(bytes.Join(out, nil)); got != strings.Repeat(line, 1000) || len(out) > 10 {
			t.Fatalf("%d bytes in %d writes, want all 1,000 lines in a few", len(got), len(out))
		}
		for _, written := range out {
			if len(written)%len(line) != 0 {
				t.Fatal("a write ends inside a line")
			}
		}
	})
}

func startWithDefaults(t *testing.T) *Exporters {
	t.Helper()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	exporters, err := Start(t.Context(), "test", "0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(exporters.Close)
	return exporters
}

func scrape(exporters *Exporters) string {
	page := httptest.NewRecorder()
	exporters.Prometheus.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return page.Body.String()
}

func TestHistogramsAddUpAndOutliveTheirToolsOnlyBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		exporters := startWithDefaults(t)
		exporters.FollowCatalog(func() status.Report {
			return status.Report{Backends: []status.Backend{{Name: "shop", Offers: []status.Offer{{Name: "stays"}}}}}
		})
		histogram, err := otel.Meter("test").Float64Histogram("took", metric.WithExplicitBucketBoundaries(2))
		if err != nil {
			t.Fatal(err)
		}
		record := func(seconds float64, backend, tool string) {
			histogram.Record(t.Context(), seconds, metric.WithAttributes(attribute.String("mcpfront.backend", backend), attribute.String("gen_ai.tool.name", tool)))
		}
		expect := func(series int, lines ...string) {
			t.Helper()
			text := scrape(exporters)
			if strings.Count(text, "\ntook_count{") != series || slices.ContainsFunc(lines, func(line string) bool { return !strings.Contains(text, line+"\n") }) {
				t.Fatalf("want %d series and %q in:\n%s", series, lines, text)
			}
		}
		for _, of := range [][2]string{{"shop", "stays"}, {"shop", ""}, {"", "search"}, {"shop", "renamed"}, {"gone", "stays"}, {"gone", ""}} {
			record(1, of[0], of[1])
		}
		expect(6)
		const stays = `{gen_ai_tool_name="stays",mcpfront_backend="shop"`
		record(4, "shop", "stays")
		expect(6, "took_count"+stays+"} 2", "took_sum"+stays+"} 5", "took_bucket"+stays+`,le="2"} 1`)
		time.Sleep(linger)
		record(1, "shop", "renamed")
		expect(4, `took_count{gen_ai_tool_name="renamed",mcpfront_backend="shop"} 2`)
		time.Sleep(linger)
		expect(3, "took_count"+stays+"} 2")
	})
}

func TestSeriesAreBoundedAndNoMeasurementIsLost(t *testing.T) {
	exporters := startWithDefaults(t)
	histogram, err := otel.Meter("test").Float64Histogram("took")
	if err != nil {
		t.Fatal(err)
	}
	for tool := range 2500 {
		histogram.Record(t.Context(), 1, metric.WithAttributes(attribute.Int("tool", tool)))
		if tool == 300 || tool == 2400 {
			scrape(exporters)
		}
	}
	text, overflow := scrape(exporters), `took_count{otel_metric_overflow="true"} 501`
	if series := strings.Count(text, "\ntook_count{"); series != 2000 || !strings.Contains(text, overflow+"\n") {
		t.Errorf("%d series, want 2,000 with %s", series, overflow)
	}
}

func TestNothingIsTracedWithoutAnEndpoint(t *testing.T) {
	startWithDefaults(t)
	if _, span := otel.Tracer("test").Start(t.Context(), "work"); span.IsRecording() {
		t.Error("a span is being recorded")
	}
}
