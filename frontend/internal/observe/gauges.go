package observe

import (
	"context"
	"errors"
	"sync/atomic"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/mcpfront/mcpfront/internal/status"
)

const backendKey = "mcpfront.backend"

// State is what is measured when the metrics are collected.
type State struct {
	// Backends need no offers.
	Backends []status.Backend
	// Entries counts the catalog by kind.
	Entries   map[string]int
	Listeners int
	// Bytes are those of the requests and results in flight.
	Bytes int
	// Redis is nil for a single replica.
	Redis *status.Redis
	Totals
}

// Totals only grow.
type Totals struct{ Published, Delivered, Merged, Reconnects uint64 }

// Watch has state read at each collection. After stop only the counters' last
// values are reported, so that the export at a process's exit still has them.
func (o *Observer) Watch(state func() State) (stop func(), err error) {
	var source atomic.Pointer[func() State]
	source.Store(&state)
	return func() {
		last := state()
		source.Store(new(constant(State{Totals: last.Totals})))
	}, o.register(func() State { return (*source.Load())() })
}

func constant(state State) func() State { return func() State { return state } }

func (o *Observer) register(state func() State) error {
	var all []metric.Observable
	var failed error
	keep := func(instrument metric.Int64Observable, err error) metric.Int64Observable {
		all, failed = append(all, instrument), errors.Join(failed, err)
		return instrument
	}
	gauge := func(name, description string) metric.Int64Observable {
		return keep(o.meter.Int64ObservableUpDownCounter("mcpfront."+name, metric.WithDescription(description)))
	}
	counter := func(name, description string) metric.Int64Observable {
		return keep(o.meter.Int64ObservableCounter("mcpfront."+name, metric.WithDescription(description)))
	}
	var (
		inFlight   = gauge("calls.in_flight", "Calls in flight, by backend.")
		bytes      = gauge("bytes.in_flight", "Bytes of requests and results that count towards max_bytes_in_flight.")
		instances  = gauge("instances", "Instances, by backend and health.")
		tasks      = gauge("tasks.unfinished", "Unfinished tasks in the whole fleet, by backend. Every replica reports the same.")
		entries    = gauge("catalog.entries", "Published entries, by kind.")
		listeners  = gauge("listeners", "Open listeners and legacy streams.")
		connected  = gauge("redis.connected", "1 if the last reconciliation with Redis succeeded, and the bus receives.")
		published  = counter("notifications.published", "Changes that backends reported to this replica, and it published.")
		delivered  = counter("notifications.delivered", "Notifications written to listeners.")
		merged     = counter("notifications.merged", "Notifications folded into one that was still waiting.")
		reconnects = counter("bus.reconnects", "Times that the bus connected to Redis again.")
	)
	if failed != nil {
		return failed
	}
	_, err := o.meter.RegisterCallback(func(_ context.Context, observer metric.Observer) error {
		o.forgetLabelSets()
		now := state()
		for _, backend := range now.Backends {
			name := attribute.String(backendKey, backend.Name)
			observer.ObserveInt64(inFlight, backend.Calls.InFlight, metric.WithAttributes(name))
			if backend.Tasks != nil {
				observer.ObserveInt64(tasks, int64(*backend.Tasks), metric.WithAttributes(name))
			}
			for health, count := range countByHealth(backend.Instances) {
				observer.ObserveInt64(instances, count, metric.WithAttributes(name, attribute.String("health", health)))
			}
		}
		for kind, count := range now.Entries {
			observer.ObserveInt64(entries, int64(count), metric.WithAttributes(attribute.String("kind", kind)))
		}
		observer.ObserveInt64(bytes, int64(now.Bytes))
		observer.ObserveInt64(listeners, int64(now.Listeners))
		observer.ObserveInt64(published, int64(now.Published))
		observer.ObserveInt64(delivered, int64(now.Delivered))
		observer.ObserveInt64(merged, int64(now.Merged))
		observer.ObserveInt64(reconnects, int64(now.Reconnects))
		if now.Redis != nil && now.Redis.Connected {
			observer.ObserveInt64(connected, 1)
		} else if now.Redis != nil {
			observer.ObserveInt64(connected, 0)
		}
		return nil
	}, all...)
	return err
}

// countByHealth always counts the healthy ones, so that an alert can see zero.
func countByHealth(instances []status.Instance) map[string]int64 {
	counts := map[string]int64{"healthy": 0}
	for _, instance := range instances {
		counts[instance.Health]++
	}
	return counts
}
