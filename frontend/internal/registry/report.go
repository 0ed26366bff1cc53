package registry

import (
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	grpcstatus "google.golang.org/grpc/status"

	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/frontend/internal/membership"
	"github.com/mcpfront/mcpfront/internal/status"
)

const (
	maxRefusals = 50
	// refusalAge is how long a refusal that is not repeated stays on the status page.
	refusalAge = 10 * time.Minute
)

// refusals holds the latest registration of each backend that failed.
type refusals struct {
	logger *slog.Logger

	mu   sync.Mutex
	list []status.Refusal
}

// note keeps a refusal, and logs it if it is new.
func (r *refusals) note(backend string, err error) {
	refusal, repeated := status.Refusal{Backend: backend, Reason: grpcstatus.Convert(err).Message(), At: time.Now()}, false
	r.mu.Lock()
	if at := slices.IndexFunc(r.list, func(earlier status.Refusal) bool { return earlier.Backend == backend }); at >= 0 {
		repeated = r.list[at].Reason == refusal.Reason
		r.list = slices.Delete(r.list, at, at+1)
	}
	r.list = append(r.list[max(len(r.list)-maxRefusals+1, 0):], refusal)
	r.mu.Unlock()
	if !repeated {
		r.logger.Warn("registration refused", "backend", backend, "reason", refusal.Reason)
	}
}

// Refusals lists the recent registrations that failed.
func (r *Registry) Refusals() []status.Refusal {
	r.refusals.mu.Lock()
	defer r.refusals.mu.Unlock()
	old := func(refusal status.Refusal) bool { return time.Since(refusal.At) > refusalAge }
	return slices.DeleteFunc(slices.Clone(r.refusals.list), old)
}

// rosterEntry is a routed member, and the outage that its manifest reports.
type rosterEntry struct {
	connection
	outage string
}

// updateRoster is for the owner alone.
func (r *Registry) updateRoster() {
	roster := make([]rosterEntry, 0, len(r.connections.open))
	for _, open := range r.connections.open {
		roster = append(roster, rosterEntry{open, r.table.Manifest(open.ManifestKey()).Outage})
	}
	r.roster.Store(&roster)
}

func (e rosterEntry) status() status.Instance {
	health := e.conn.Health()
	instance := status.Instance{ID: e.ID, Address: e.Address, Digest: e.Digest, Health: string(health), InFlight: e.conn.InFlight()}
	if e.outage != "" && (health == instances.Healthy || health == instances.Connecting) {
		instance.Health, instance.Cause = "failing", e.outage
	}
	return instance
}

// Backends lists the backends with their instances and calls, but not their offers.
func (r *Registry) Backends() []status.Backend {
	byBackend := map[string][]status.Instance{}
	for _, m := range *r.roster.Load() {
		byBackend[m.Backend] = append(byBackend[m.Backend], m.status())
	}
	var backends []status.Backend
	routes := r.options.Live.Current().Routes
	for _, name := range slices.Sorted(maps.Keys(byBackend)) {
		backend := status.Backend{Name: name, Instances: byBackend[name]}
		slices.SortFunc(backend.Instances, func(a, b status.Instance) int { return strings.Compare(a.ID, b.ID) })
		if route, found := routes[name]; found {
			backend.Calls = route.Backend.Calls()
		}
		backends = append(backends, backend)
	}
	return backends
}

// logMoves logs the instances that came, went or stopped answering. Those inside this process come and go with it.
func (r *Registry) logMoves(moves []membership.Move) {
	for _, move := range moves {
		logger := r.options.Logger.With("backend", move.Backend, "instance", move.ID)
		switch {
		case move.To == membership.Lapsed:
			logger.Warn("instance let its lease lapse, and gets no calls", "address", move.Address)
		case move.Address == "" || move.From.HasManifest() == move.To.HasManifest():
		case move.To == membership.Live:
			logger.Info("instance joined", "address", move.Address)
		case move.To == membership.Left:
			logger.Info("instance left", "reason", "deregistered")
		default:
			logger.Info("instance left", "reason", "its lease lapsed")
		}
	}
}
