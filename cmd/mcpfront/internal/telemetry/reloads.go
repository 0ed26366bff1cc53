package telemetry

import (
	"context"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
)

// WatchReloads exports a gauge that is 1 while refused returns true, for the rest of the process's life.
func WatchReloads(refused func() bool) {
	watch("mcpfront.config.reload_refused", "1 while the config on disk was refused, and the old settings are in force.", func(gauge metric.Int64Observer) {
		var value int64
		if refused() {
			value = 1
		}
		gauge.Observe(value)
	})
}

// WatchProblems likewise exports the numbers of the problems of backends_from, by their source.
func WatchProblems(counts func() map[string]int64) {
	watch("mcpfront.backends_from.problems", "Files and Services that are not in use as they stand, and namespaces that cannot be watched.", func(gauge metric.Int64Observer) {
		for source, count := range counts() {
			gauge.Observe(count, metric.WithAttributes(attribute.String("source", source)))
		}
	})
}

func watch(name, description string, observe func(metric.Int64Observer)) {
	_, err := otel.Meter("github.com/mcpfront/mcpfront/cmd/mcpfront").Int64ObservableGauge(name, metric.WithDescription(description),
		metric.WithInt64Callback(func(_ context.Context, gauge metric.Int64Observer) error {
			observe(gauge)
			return nil
		}))
	if err != nil {
		otel.Handle(err)
	}
}
