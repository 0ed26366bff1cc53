package observe

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/mcpfront/mcpfront/frontend/internal/policy"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// maxLabelSets bounds the cache, which would otherwise keep the names of tools that have gone.
const maxLabelSets = 50_000

var durationBuckets = []float64{0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300}

type instruments struct {
	duration  metric.Float64Histogram
	refusals  metric.Int64Counter
	decisions metric.Int64Counter

	durationLabels labelCache[labels, metric.RecordOption]
	decisionLabels labelCache[policy.Decision, metric.AddOption]
}

func (i *instruments) create(meter metric.Meter) error {
	var errs [3]error
	i.duration, errs[0] = meter.Float64Histogram("mcp.server.operation.duration", metric.WithUnit("s"),
		metric.WithDescription("The time from a request's arrival to its answer."), metric.WithExplicitBucketBoundaries(durationBuckets...))
	i.refusals, errs[1] = meter.Int64Counter("mcpfront.refusals", metric.WithUnit("{request}"),
		metric.WithDescription("Requests that the frontend turned away or could not carry out, by reason."))
	i.decisions, errs[2] = meter.Int64Counter("mcpfront.policy.decisions", metric.WithUnit("{decision}"),
		metric.WithDescription("What the policies have decided, by policy, step and decision."))
	return errors.Join(errs[:]...)
}

func (i *instruments) measure(ctx context.Context, about labels, took time.Duration, reason string) {
	i.duration.Record(ctx, took.Seconds(), i.durationLabels.get(about, func(about labels) metric.RecordOption {
		return metric.WithAttributes(about.attributes()...)
	})...)
	if reason != "" {
		i.refusals.Add(ctx, 1, metric.WithAttributes(attribute.String("reason", reason)))
	}
}

func (i *instruments) count(ctx context.Context, decisions []policy.Decision) {
	for _, decision := range decisions {
		i.decisions.Add(ctx, 1, i.decisionLabels.get(decision, func(d policy.Decision) metric.AddOption {
			return metric.WithAttributes(decisionAttributes(d)...)
		})...)
	}
}

func decisionAttributes(d policy.Decision) []attribute.KeyValue {
	return []attribute.KeyValue{attribute.String("policy", d.Policy), attribute.String("step", string(d.Step)), attribute.String("decision", string(d.Ruling))}
}

// labelCache keeps the option that stands for each set of labels, which is costly to make.
type labelCache[Labels comparable, Option any] struct {
	mu      sync.RWMutex
	options map[Labels][]Option
}

func (c *labelCache[Labels, Option]) get(labels Labels, build func(Labels) Option) []Option {
	c.mu.RLock()
	options := c.options[labels]
	c.mu.RUnlock()
	if options == nil {
		options = []Option{build(labels)}
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.options == nil || len(c.options) >= maxLabelSets {
			c.options = map[Labels][]Option{}
		}
		c.options[labels] = options
	}
	return options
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
