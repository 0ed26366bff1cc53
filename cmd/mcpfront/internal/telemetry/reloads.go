package telemetry

import (
	"context"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/metric"
)

// WatchReloads exports a gauge that is 1 while refused returns true, for the rest of the process's life.
func WatchReloads(refused func() bool) {
	_, err := otel.Meter("github.com/mcpfront/mcpfront/cmd/mcpfront").Int64ObservableGauge("mcpfront.config.reload_refused",
		metric.WithDescription("1 while the config on disk was refused, and the old settings are in force."),
		metric.WithInt64Callback(func(_ context.Context, gauge metric.Int64Observer) error {
			var value int64
			if refused() {
				value = 1
			}
			gauge.Observe(value)
			return nil
		}))
	if err != nil {
		otel.Handle(err)
	}
}
