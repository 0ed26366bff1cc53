package tasks_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

func TestTaskShowsInTheMetricsTheAuditLogTheStatusPageAndOneTrace(t *testing.T) {
	t.Parallel()
	const trace = "0af7651916cd43dd8448eb211c80319c"
	spans, metrics, audit := tracetest.NewSpanRecorder(), sdkmetric.NewManualReader(), fronttest.NewLog(t)
	s := openShop(t, frontend.Config{
		TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)), MeterProvider: sdkmetric.NewMeterProvider(sdkmetric.WithReader(metrics)),
		Audit: audit.Logger(),
	}, nil)
	leave := s.join()
	c := s.Client
	c.Meta = `"traceparent":"00-` + trace + `-b7ad6b7169203331-01"`
	task := c.StartTask("job", `{"checkpoint":"step 1","hold":true}`).Through(s.Client)
	task.Await("halfway")
	fronttest.Await(t, func() string { return measured(t, metrics) }, "mcpfront.tasks.unfinished mcpfront.backend=jobs 1")
	response, err := http.Get("http://" + s.Admin)
	fronttest.Check(t, err)
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	fronttest.Contains(t, string(page), "\n  <td class=\"number\">1</td>\n", `<span class="badge">task</span>`)

	leave()
	s.join()
	s.finishOne()
	task.Await(completed)
	for _, event := range []string{"started", "handed_over", "resumed", "completed"} {
		fronttest.Await(t, func() string { return measured(t, metrics) }, "mcpfront.task.events event="+event+",gen_ai.tool.name=job,mcpfront.backend=jobs 1")
		audit.Wait(fmt.Sprintf(`"method":"task","name":"job","backend":"jobs","outcome":%q,"task":%q`, event, task.ID))
	}
	fronttest.Await(t, func() string { return measured(t, metrics) }, "mcpfront.tasks.unfinished mcpfront.backend=jobs 0", "mcpfront.task.duration")
	fronttest.Contains(t, audit.String(), `"method":"tools/call","name":"job","backend":"jobs","outcome":"task","task":"`+task.ID)
	if polls := strings.Count(audit.String(), `"method":"tasks/get"`); polls != 1 {
		t.Errorf("%d polls are in the audit log, want only the one that got the result", polls)
	}
	fronttest.Await(t, func() (names string) {
		for _, span := range spans.Ended() {
			if span.SpanContext().TraceID().String() == trace {
				attributes := attribute.NewSet(span.Attributes()...)
				run, _ := attributes.Value("mcpfront.task.run")
				names += fmt.Sprintf("%s %d\n", span.Name(), run.AsInt64())
			}
		}
		return names
	}, "tools/call job 0", "tools/call job 1", "tools/call job 2", "task handed_over job", "task completed job")
}

// measured returns a line for each metric, and for each of its sums.
func measured(t *testing.T, reader *sdkmetric.ManualReader) (lines string) {
	var collected metricdata.ResourceMetrics
	fronttest.Check(t, reader.Collect(t.Context(), &collected))
	for _, scope := range collected.ScopeMetrics {
		for _, metric := range scope.Metrics {
			lines += metric.Name + "\n"
			sum, _ := metric.Data.(metricdata.Sum[int64])
			for _, point := range sum.DataPoints {
				lines += fmt.Sprintln(metric.Name, point.Attributes.Encoded(attribute.DefaultEncoder()), point.Value)
			}
		}
	}
	return lines
}
