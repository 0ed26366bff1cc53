package telemetry

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/mcpfront/mcpfront/internal/status"
)

// linger is the least time for which the series of a tool that has gone is still served, so that every scraper gets its last count.
const linger = time.Minute

var overflow = attribute.NewSet(attribute.Bool("otel.metric.overflow", true))

// histograms adds up the histograms of /metrics, and forgets the series of what has left the catalog. The SDK cannot
// end a histogram's series, so those of tools that have gone would in time leave no room for those of new ones.
type histograms struct {
	// changes gives what has been measured since it was last read.
	changes *metric.ManualReader

	mu sync.Mutex
	// catalog is nil in a process without a frontend.
	catalog func() status.Report
	byName  map[string]*histogram
	pruned  time.Time
}

type histogram struct {
	description, unit string
	// A point's Time is when it last changed. Its slices are never written to, since a scrape may still be reading them.
	points map[attribute.Distinct]point
}

type point = metricdata.HistogramDataPoint[float64]

func newHistograms() *histograms {
	return &histograms{
		changes: metric.NewManualReader(metric.WithTemporalitySelector(metric.DeltaTemporalitySelector), metric.WithAggregationSelector(only(true))),
		byName:  map[string]*histogram{},
	}
}

// only has a reader take either the histograms, or all other instruments.
func only(histograms bool) metric.AggregationSelector {
	return func(kind metric.InstrumentKind) metric.Aggregation {
		if histograms != (kind == metric.InstrumentKindHistogram) {
			return metric.AggregationDrop{}
		}
		return metric.DefaultAggregationSelector(kind)
	}
}

// FollowCatalog has /metrics forget the histograms of the backends, tools and prompts that a frontend's report no longer has.
func (e *Exporters) FollowCatalog(report func() status.Report) {
	e.histograms.mu.Lock()
	defer e.histograms.mu.Unlock()
	e.histograms.catalog = report
}

// Produce implements [metric.Producer].
func (h *histograms) Produce(ctx context.Context) ([]metricdata.ScopeMetrics, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	var changed metricdata.ResourceMetrics
	err := h.changes.Collect(ctx, &changed)
	for _, scope := range changed.ScopeMetrics {
		for _, m := range scope.Metrics {
			h.add(m)
		}
	}
	if h.catalog != nil && time.Since(h.pruned) >= linger {
		h.prune()
	}
	var all []metricdata.Metrics
	for name, each := range h.byName {
		all = append(all, metricdata.Metrics{Name: name, Description: each.description, Unit: each.unit, Data: metricdata.Histogram[float64]{
			Temporality: metricdata.CumulativeTemporality, DataPoints: slices.Collect(maps.Values(each.points)),
		}})
	}
	return []metricdata.ScopeMetrics{{Metrics: all}}, err
}

func (h *histograms) add(m metricdata.Metrics) {
	if h.byName[m.Name] == nil {
		h.byName[m.Name] = &histogram{m.Description, m.Unit, map[attribute.Distinct]point{}}
	}
	points := h.byName[m.Name].points
	// All of the product's histograms measure seconds, as floats.
	change, _ := m.Data.(metricdata.Histogram[float64])
	for _, next := range change.DataPoints {
		named := len(points)
		if _, overflows := points[overflow.Equivalent()]; overflows {
			named--
		}
		if _, known := points[next.Attributes.Equivalent()]; !known && named >= maxSeries-1 {
			next.Attributes = overflow
		}
		if before, known := points[next.Attributes.Equivalent()]; known {
			next.StartTime, next.Bounds, next.Count, next.Sum = before.StartTime, before.Bounds, next.Count+before.Count, next.Sum+before.Sum
			for bucket, count := range before.BucketCounts {
				next.BucketCounts[bucket] += count
			}
			if len(next.Exemplars) == 0 {
				next.Exemplars = before.Exemplars
			}
		}
		points[next.Attributes.Equivalent()] = next
	}
}

// prune drops the series that have stood still for a while, and whose backend, tool or prompt is not in the catalog.
func (h *histograms) prune() {
	h.pruned = time.Now()
	type entry struct{ backend, name string }
	published := map[entry]bool{}
	for _, backend := range h.catalog().Backends {
		published[entry{backend.Name, ""}] = true
		for _, offer := range backend.Offers {
			published[entry{backend.Name, offer.Name}] = true
		}
	}
	for _, each := range h.byName {
		maps.DeleteFunc(each.points, func(_ attribute.Distinct, p point) bool {
			label := func(key attribute.Key) string {
				value, _ := p.Attributes.Value(key)
				return value.AsString()
			}
			// A series names a tool or a prompt, never both.
			of := entry{label("mcpfront.backend"), label("gen_ai.tool.name") + label("gen_ai.prompt.name")}
			return of.backend != "" && !published[of] && time.Since(p.Time) >= linger
		})
	}
}
