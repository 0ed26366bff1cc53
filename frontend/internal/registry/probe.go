package registry

import (
	"cmp"
	"context"
	"maps"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	parallelProbes = 64
	probeTimeout   = 2 * time.Second
)

// probeLoop asks the members that nothing vouches for, or that Redis lacks, whether they are alive.
func (r *Registry) probeLoop(ctx context.Context) error {
	var probes errgroup.Group
	probes.SetLimit(parallelProbes)
	ticker := time.NewTicker(r.tick)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return probes.Wait()
		case <-ticker.C:
		}
		for _, m := range r.suspects() {
			probes.Go(func() error {
				r.probe(ctx, m)
				return nil
			})
		}
	}
}

func (r *Registry) suspects() (suspects []member) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(r.departed, func(_ string, d departure) bool { return now.After(d.until) })
	current := now.Sub(r.lastSync) < r.options.Lease
	for _, m := range r.members {
		vouched := m.stored && current || now.Before(m.vouched)
		if !vouched {
			m.lapsed = cmp.Or(m.lapsed, now)
		}
		if !m.probing && (!vouched || !m.stored && r.Connected()) {
			m.probing = true
			suspects = append(suspects, *m)
		}
	}
	return suspects
}

// probe adopts a member that answers: this replica renews the lease for it.
func (r *Registry) probe(ctx context.Context, suspect member) {
	r.mu.Lock()
	allowed := suspect.address == "" || r.settings.RegistryTokens.Cover(suspect.token, suspect.backend)
	r.mu.Unlock()
	alive := false
	if allowed {
		a, described, err := r.describe(ctx, suspect.announcement, suspect.conn.Client, probeTimeout)
		alive = err == nil && (r.renew(ctx, a, true) || r.join(ctx, a, described, nil, true) == nil)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	m := r.members[suspect.key()]
	if m == nil {
		return
	}
	m.probing = false
	if alive || m.lapsed.IsZero() || ctx.Err() != nil {
		return
	}
	switch {
	case time.Since(m.lapsed) > r.options.CrashGrace:
		r.drop(m.key(), "its lease lapsed")
	case !m.dead:
		r.options.Logger.Warn("instance let its lease lapse, and gets no calls", "backend", m.backend, "instance", m.id, "address", m.address)
		m.setDead(true)
	default:
		return
	}
	// Each replica finds this out by itself.
	r.rebuild(time.Now().Add(-probeTimeout - 2*r.tick))
}
