package cli_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"

	collectmetrics "go.opentelemetry.io/proto/otlp/collector/metrics/v1"
	collecttraces "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// collector keeps what it receives over OTLP.
type collector struct {
	endpoint string

	mu      sync.Mutex
	spans   []span
	metrics map[string]bool
	// gauges holds the latest value of each gauge of whole numbers.
	gauges map[string]int64
}

type span struct {
	*tracepb.Span
	service string
}

func attribute(attributes []*commonpb.KeyValue, key string) string {
	for _, pair := range attributes {
		if pair.GetKey() == key {
			return pair.GetValue().GetStringValue()
		}
	}
	return ""
}

func startCollector(t *testing.T, protocol string) *collector {
	c := &collector{metrics: map[string]bool{}, gauges: map[string]int64{}}
	traces, metrics := traceService{collector: c}, metricService{collector: c}
	if protocol == "grpc" {
		service := grpc.NewServer()
		collecttraces.RegisterTraceServiceServer(service, traces)
		collectmetrics.RegisterMetricsServiceServer(service, metrics)
		c.endpoint = "http://" + serveGRPC(t, service)
		return c
	}
	routes := http.NewServeMux()
	routes.Handle("POST /v1/traces", overHTTP(traces.Export))
	routes.Handle("POST /v1/metrics", overHTTP(metrics.Export))
	c.endpoint = serveHTTP(t, routes)
	return c
}

func overHTTP[Request, Response proto.Message](export func(context.Context, Request) (Response, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var kind Request
		request := kind.ProtoReflect().New().Interface().(Request)
		if body, err := io.ReadAll(r.Body); err != nil || proto.Unmarshal(body, request) != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		_, _ = export(r.Context(), request)
	}
}

type traceService struct {
	collecttraces.UnimplementedTraceServiceServer
	*collector
}

func (s traceService) Export(_ context.Context, request *collecttraces.ExportTraceServiceRequest) (*collecttraces.ExportTraceServiceResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, process := range request.GetResourceSpans() {
		for _, scope := range process.GetScopeSpans() {
			for _, received := range scope.GetSpans() {
				s.spans = append(s.spans, span{received, attribute(process.GetResource().GetAttributes(), "service.name")})
			}
		}
	}
	return &collecttraces.ExportTraceServiceResponse{}, nil
}

type metricService struct {
	collectmetrics.UnimplementedMetricsServiceServer
	*collector
}

func (s metricService) Export(_ context.Context, request *collectmetrics.ExportMetricsServiceRequest) (*collectmetrics.ExportMetricsServiceResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, process := range request.GetResourceMetrics() {
		for _, scope := range process.GetScopeMetrics() {
			for _, received := range scope.GetMetrics() {
				s.metrics[received.GetName()] = true
				for _, point := range received.GetGauge().GetDataPoints() {
					s.gauges[received.GetName()] = point.GetAsInt()
				}
			}
		}
	}
	return &collectmetrics.ExportMetricsServiceResponse{}, nil
}

// find returns the one span of a service that matches.
func (c *collector) find(t *testing.T, service string, matches func(span) bool) span {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	var found []span
	for _, candidate := range c.spans {
		if candidate.service == service && matches(candidate) {
			found = append(found, candidate)
		}
	}
	if len(found) != 1 {
		t.Fatalf("%d spans of %s match, want 1 among %v", len(found), service, c.spans)
	}
	return found[0]
}

func (c *collector) has(metric string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.metrics[metric] {
		return fmt.Errorf("the metric %s was not exported", metric)
	}
	return nil
}

func (c *collector) gaugeIs(name string, want int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if got, exported := c.gauges[name]; !exported || got != want {
		return fmt.Errorf("the gauge %s is %d (exported: %t), want %d", name, got, exported, want)
	}
	return nil
}
