package telemetry

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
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

func TestSeriesAreBoundedAndNoMeasurementIsLost(t *testing.T) {
	exporters := startWithDefaults(t)
	histogram, err := otel.Meter("test").Float64Histogram("took")
	if err != nil {
		t.Fatal(err)
	}
	for tool := range 2500 {
		histogram.Record(t.Context(), 1, metric.WithAttributes(attribute.Int("tool", tool)))
	}
	scrape := httptest.NewRecorder()
	exporters.Prometheus.ServeHTTP(scrape, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	text, overflow := scrape.Body.String(), `took_count{otel_metric_overflow="true"} 501`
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
