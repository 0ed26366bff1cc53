// Package telemetry sets up where a process's logs, traces and metrics go.
package telemetry

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/exemplar"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace/noop"
	"golang.org/x/time/rate"
)

const (
	// flushTimeout is the longest that a dead collector holds up an exit.
	flushTimeout = 2 * time.Second
	// complaintInterval is the least time between two log lines about exporting.
	complaintInterval = 5 * time.Minute
	// quietVerbosity leaves only the errors of the SDK's own log, such as a variable that it cannot read.
	quietVerbosity = 8
	// maxSeries bounds each metric, the series that takes the overflow included.
	maxSeries = 2000
)

// The values of OTEL_EXPORTER_OTLP_PROTOCOL.
const (
	overGRPC = "grpc"
	overHTTP = "http/protobuf"
)

// Exporters are the process's global OpenTelemetry providers.
type Exporters struct {
	// Prometheus serves the metrics, with those of the Go runtime and the process.
	Prometheus http.Handler
	histograms *histograms
	tracing    bool
	shutdowns  []func(context.Context) error
}

// Start installs the providers that the OTEL_* variables ask for. With no
// endpoint nothing is traced, and a span costs next to nothing.
func Start(ctx context.Context, service, version string) (*Exporters, error) {
	complaints := &rate.Sometimes{Interval: complaintInterval}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		complaints.Do(func() {
			slog.Warn("telemetry is not being exported", "error", err, "quiet_for", complaintInterval.String())
		})
	}))
	otel.SetLogger(logr.FromSlogHandler(slog.Default().Handler()).V(quietVerbosity))
	otel.SetTextMapPropagator(propagation.TraceContext{})
	process, err := resource.New(ctx, resource.WithAttributes(
		attribute.String("service.name", service),
		attribute.String("service.version", version),
		attribute.String("service.instance.id", rand.Text()),
	), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	e := &Exporters{histograms: newHistograms()}
	if err := errors.Join(e.startTraces(ctx, process), e.startMetrics(ctx, process)); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

func (e *Exporters) startTraces(ctx context.Context, process *resource.Resource) error {
	protocol, err := otlpProtocol("TRACES")
	var exporter trace.SpanExporter
	switch protocol {
	case overGRPC:
		exporter, err = otlptracegrpc.New(ctx)
	case overHTTP:
		exporter, err = otlptracehttp.New(ctx)
	}
	if exporter == nil || err != nil {
		// The global default waits for a provider to be set, and makes each span dearer than this one.
		otel.SetTracerProvider(noop.NewTracerProvider())
		return err
	}
	provider := trace.NewTracerProvider(trace.WithResource(process), trace.WithBatcher(exporter))
	otel.SetTracerProvider(provider)
	e.tracing = true
	e.shutdowns = append(e.shutdowns, provider.Shutdown)
	return nil
}

func (e *Exporters) startMetrics(ctx context.Context, process *resource.Resource) error {
	protocol, err := otlpProtocol("METRICS")
	var exporter metric.Exporter
	switch protocol {
	case overGRPC:
		exporter, err = otlpmetricgrpc.New(ctx)
	case overHTTP:
		exporter, err = otlpmetrichttp.New(ctx)
	}
	if err != nil {
		return err
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	scraped, err := otelprometheus.New(otelprometheus.WithRegisterer(registry), otelprometheus.WithoutScopeInfo(),
		otelprometheus.WithAggregationSelector(only(false)), otelprometheus.WithProducer(e.histograms))
	if err != nil {
		return err
	}
	e.Prometheus = promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
	options := []metric.Option{metric.WithResource(process), metric.WithReader(scraped), metric.WithReader(e.histograms.changes), metric.WithCardinalityLimit(maxSeries)}
	if !e.tracing {
		// Room for exemplars is most of a series' memory, and there is no span for them to name.
		options = append(options, metric.WithExemplarFilter(exemplar.AlwaysOffFilter))
	}
	if exporter != nil {
		options = append(options, metric.WithReader(metric.NewPeriodicReader(exporter)))
	}
	provider := metric.NewMeterProvider(options...)
	otel.SetMeterProvider(provider)
	e.shutdowns = append(e.shutdowns, provider.Shutdown)
	return nil
}

// otlpProtocol says how a signal, "TRACES" or "METRICS", is sent. Empty: it is not.
func otlpProtocol(signal string) (string, error) {
	if strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") {
		return "", nil
	}
	setting := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_"+signal+"_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	endpoint := setting("ENDPOINT")
	wanted := endpoint != ""
	if variable := "OTEL_" + signal + "_EXPORTER"; os.Getenv(variable) != "" {
		wanted = false
		for name := range strings.SplitSeq(strings.ToLower(os.Getenv(variable)), ",") {
			switch name = strings.TrimSpace(name); name {
			case "otlp":
				wanted = true
			case "none", "prometheus":
			default:
				slog.Warn("only the otlp exporter is built in", "variable", variable, "ignored", name)
			}
		}
	}
	if !wanted {
		return "", nil
	}
	// The exporters would take "collector:4317" for a scheme, and send nowhere.
	if endpoint != "" && !strings.Contains(endpoint, "://") {
		return "", fmt.Errorf("the OTLP endpoint for %s must start with http:// or https://", strings.ToLower(signal))
	}
	protocol := cmp.Or(strings.ToLower(setting("PROTOCOL")), overHTTP)
	if protocol != overGRPC && protocol != overHTTP {
		return "", fmt.Errorf("the OTLP protocol for %s is %q and must be %s or %s", strings.ToLower(signal), protocol, overGRPC, overHTTP)
	}
	return protocol, nil
}

// Close sends what is still buffered.
func (e *Exporters) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	var flushes sync.WaitGroup
	for _, shutdown := range e.shutdowns {
		flushes.Go(func() {
			if err := shutdown(ctx); err != nil {
				otel.Handle(err)
			}
		})
	}
	flushes.Wait()
}
