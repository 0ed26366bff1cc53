package observe

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// maxLabelSets bounds the cache of label sets between two collections of the metrics.
const maxLabelSets = 10_000

var durationBuckets = []float64{0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300}

type instruments struct {
	duration metric.Float64Histogram
	refusals metric.Int64Counter

	mu        sync.RWMutex
	labelSets map[labels][]metric.RecordOption
}

func (i *instruments) create(meter metric.Meter) error {
	var errs [2]error
	i.labelSets = map[labels][]metric.RecordOption{}
	i.duration, errs[0] = meter.Float64Histogram("mcp.server.operation.duration", metric.WithUnit("s"),
		metric.WithDescription("The time from a request's arrival to its answer."), metric.WithExplicitBucketBoundaries(durationBuckets...))
	i.refusals, errs[1] = meter.Int64Counter("mcpfront.refusals", metric.WithUnit("{request}"),
		metric.WithDescription("Requests that the frontend turned away or could not carry out, by reason."))
	return errors.Join(errs[:]...)
}

func (i *instruments) measure(ctx context.Context, about labels, took time.Duration, reason string) {
	i.mu.RLock()
	options := i.labelSets[about]
	i.mu.RUnlock()
	if options == nil {
		options = []metric.RecordOption{metric.WithAttributeSet(attribute.NewSet(about.attributes()...))}
		i.mu.Lock()
		if len(i.labelSets) >= maxLabelSets {
			clear(i.labelSets)
		}
		i.labelSets[about] = options
		i.mu.Unlock()
	}
	i.duration.Record(ctx, took.Seconds(), options...)
	if reason != "" {
		i.refusals.Add(ctx, 1, metric.WithAttributes(attribute.String("reason", reason)))
	}
}

// forgetLabelSets empties the cache, which would otherwise keep the names of tools that have gone.
func (i *instruments) forgetLabelSets() {
	i.mu.Lock()
	defer i.mu.Unlock()
	clear(i.labelSets)
}

func (l labels) attributes() []attribute.KeyValue {
	transport, operation := "tcp", ""
	if l.stdio {
		transport = "pipe"
	}
	if l.method == wire.CallTool {
		operation = "execute_tool"
	}
	var attributes []attribute.KeyValue
	for _, pair := range [][2]string{
		{"mcp.method.name", l.method},
		{"mcp.protocol.version", l.version},
		{"network.transport", transport},
		{"gen_ai.operation.name", operation},
		{"gen_ai.tool.name", l.tool},
		{"gen_ai.prompt.name", l.prompt},
		{backendKey, l.backend},
		{"error.type", l.errorType},
	} {
		if pair[1] != "" {
			attributes = append(attributes, attribute.String(pair[0], pair[1]))
		}
	}
	if l.isCode {
		attributes = append(attributes, attribute.String("rpc.response.status_code", l.errorType))
	}
	return attributes
}
