package observe

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpfront/mcpfront/frontend/internal/policy"
)

// decisions counts what the policies decide. Only the config can add a kind of decision, so there are few.
type decisions struct {
	mu      sync.RWMutex
	tallies map[policy.Decision]*tally
}

type tally struct {
	count atomic.Int64
	// words stand for the decision in the audit log.
	words string
}

func (d *decisions) publish(meter metric.Meter) error {
	d.tallies = map[policy.Decision]*tally{}
	_, err := meter.Int64ObservableCounter("mcpfront.policy.decisions", metric.WithUnit("{decision}"),
		metric.WithDescription("What the policies have decided, by policy, step and decision."),
		metric.WithInt64Callback(func(_ context.Context, observer metric.Int64Observer) error {
			d.mu.RLock()
			defer d.mu.RUnlock()
			for decision, tally := range d.tallies {
				observer.Observe(tally.count.Load(), metric.WithAttributes(decisionAttributes(decision)...))
			}
			return nil
		}))
	return err
}

func decisionAttributes(d policy.Decision) []attribute.KeyValue {
	return []attribute.KeyValue{attribute.String("policy", d.Policy), attribute.String("step", string(d.Step)), attribute.String("decision", string(d.Ruling))}
}

// record counts the decisions of one call, adds them to its span, and returns them in words.
func (d *decisions) record(span trace.Span, made []policy.Decision) (words string) {
	for i, decision := range made {
		if span.IsRecording() {
			span.AddEvent("mcpfront.policy", trace.WithAttributes(decisionAttributes(decision)...))
		}
		tally := d.tallyOf(decision)
		if tally.count.Add(1); i > 0 {
			words += ", "
		}
		words += tally.words
	}
	return words
}

func (d *decisions) tallyOf(decision policy.Decision) *tally {
	d.mu.RLock()
	known := d.tallies[decision]
	if d.mu.RUnlock(); known != nil {
		return known
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.tallies[decision] == nil {
		d.tallies[decision] = &tally{words: fmt.Sprintf("%s: %s %s", decision.Policy, decision.Step, decision.Ruling)}
	}
	return d.tallies[decision]
}
