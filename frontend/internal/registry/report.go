package registry

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	grpcstatus "google.golang.org/grpc/status"

	"github.com/mcpfront/mcpfront/internal/status"
)

const (
	maxRefusals = 50
	// refusalAge is how long a refusal that is not repeated stays on the status page.
	refusalAge = 10 * time.Minute
)

// noteOutcome keeps the latest refusal of each backend, and logs it when it is new.
func (r *Registry) noteOutcome(ctx context.Context, backend string, err error) {
	if err == nil || ctx.Err() != nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	refusal := status.Refusal{Backend: backend, Reason: grpcstatus.Convert(err).Message(), At: time.Now()}
	at := slices.IndexFunc(r.refusals, func(earlier status.Refusal) bool { return earlier.Backend == backend })
	if at < 0 || r.refusals[at].Reason != refusal.Reason {
		r.options.Logger.Warn("registration refused", "backend", backend, "reason", refusal.Reason)
	}
	if at >= 0 {
		r.refusals = slices.Delete(r.refusals, at, at+1)
	}
	r.refusals = append(r.refusals[max(len(r.refusals)-maxRefusals+1, 0):], refusal)
}

// Refusals lists the recent registrations that failed.
func (r *Registry) Refusals() []status.Refusal {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.refusals), func(refusal status.Refusal) bool { return time.Since(refusal.At) > refusalAge })
}

// Backends lists the backends with their instances and calls, but not their offers.
func (r *Registry) Backends() []status.Backend {
	r.mu.Lock()
	defer r.mu.Unlock()
	instances := map[string][]status.Instance{}
	for _, m := range r.members {
		instance := status.Instance{ID: m.id, Address: m.address, Digest: m.digest, Health: string(m.conn.Health()), InFlight: m.conn.InFlight()}
		instances[m.backend] = append(instances[m.backend], instance)
	}
	var backends []status.Backend
	for _, name := range slices.Sorted(maps.Keys(instances)) {
		backend := status.Backend{Name: name, Instances: instances[name]}
		slices.SortFunc(backend.Instances, func(a, b status.Instance) int { return strings.Compare(a.ID, b.ID) })
		if counted := r.backends[name]; counted != nil {
			backend.Calls = counted.Calls()
		}
		backends = append(backends, backend)
	}
	return backends
}

// Redis is nil for a single replica.
func (r *Registry) Redis() *status.Redis {
	if r.shared == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	state := &status.Redis{Connected: r.Connected(), LastSync: r.lastSync}
	if r.syncErr != nil {
		state.Error = r.syncErr.Error()
	}
	return state
}
