package registry

import (
	"context"
	"errors"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/topic"
)

const (
	// fullInterval is how often a replica reads all instances, and not only the changes.
	fullInterval = 30 * time.Second
	// minRefill lets other replicas reach a Redis that was down: their client redials only once a second.
	minRefill = 2 * time.Second
)

// cursor is how far this replica has read Redis. The zero value asks for everything.
type cursor struct {
	// epoch and version are times of Redis's clock, in microseconds.
	epoch, version int64
	full           time.Time
}

func (r *Registry) syncLoop(ctx context.Context) error {
	listener := r.options.Hub.NewListener()
	defer listener.Close()
	_ = listener.Listen(ctx, topic.Registry) // It fails only when ctx ends.
	ticker := time.NewTicker(r.tick)
	defer ticker.Stop()
	for ctx.Err() == nil {
		listener.Take()
		r.syncNow(ctx)
		select {
		case <-ctx.Done():
		case <-listener.Wake():
		case <-ticker.C:
		}
	}
	return nil
}

func (r *Registry) syncNow(ctx context.Context) bool {
	r.changing.Lock()
	defer r.changing.Unlock()
	return r.sync(ctx)
}

// sync reconciles the members with Redis, and reports whether it could. It needs changing.
func (r *Registry) sync(ctx context.Context) bool {
	if time.Since(r.cursor.full) > fullInterval {
		r.cursor = cursor{}
	}
	update, err := r.shared.read(ctx, r.cursor)
	var arrivals []arrival
	if err == nil {
		arrivals, err = r.fetchManifests(ctx, update)
	}
	if ctx.Err() != nil {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.noteSync(err)
	if err != nil {
		r.cursor = cursor{}
		return false
	}
	r.apply(update, arrivals)
	r.cursor.epoch, r.cursor.version = update.epoch, update.version
	if update.full {
		r.cursor.full = time.Now()
	}
	// A Redis that has just lost its data is no empty fleet. Within half a
	// lease, the instances have renewed, or other replicas have put them back.
	if time.Duration(update.now-update.epoch)*time.Microsecond >= max(r.options.Lease/2, minRefill) {
		select {
		case <-r.synced:
		default:
			close(r.synced)
		}
	}
	return true
}

func (r *Registry) noteSync(err error) {
	if err != nil && r.syncErr == nil {
		r.options.Logger.Warn("Redis does not answer; the catalog stays as it is", "error", err)
	} else if err == nil && r.syncErr != nil {
		r.options.Logger.Info("Redis answers again")
	}
	r.connected.Store(err == nil)
	if r.syncErr = err; err == nil {
		r.lastSync = time.Now()
	}
}

// arrival is a record that was read, with its manifest if this replica needed that.
type arrival struct {
	change
	announcement
	fetched *manifest
}

func (r *Registry) fetchManifests(ctx context.Context, update *update) ([]arrival, error) {
	var arrivals []arrival
	fetched := map[string]*manifest{}
	for _, c := range update.changes {
		known, isKnown := r.lookup(c.key)
		if c.removed || !isKnown && (c.record.Address == "" || update.overdue[c.key] > r.options.CrashGrace) {
			continue
		}
		a := known.announcement
		if !known.record.equal(c.record) || a.digest != c.record.Digest {
			var err error
			if a, err = c.record.open(c.key, r.options.Keys); err != nil {
				r.noteOutcome(ctx, a.backend, err)
				continue
			}
		}
		held, isHeld := r.held(a.manifestKey())
		if _, asked := fetched[a.manifestKey()]; !asked && (!isHeld || held.provisional || c.created < held.Created) {
			m, err := r.fetchManifest(ctx, a, held, isHeld)
			if err != nil && !errors.Is(err, errNoManifest) {
				return nil, err
			}
			fetched[a.manifestKey()] = m
		}
		arrivals = append(arrivals, arrival{c, a, fetched[a.manifestKey()]})
	}
	return arrivals, nil
}

func (r *Registry) fetchManifest(ctx context.Context, a announcement, held manifest, isHeld bool) (*manifest, error) {
	stored, err := r.shared.manifest(ctx, a.manifestKey())
	if err != nil {
		return nil, err
	}
	m := &held
	if !isHeld {
		if m, err = r.compile(a, stored.body); err != nil {
			return nil, errNoManifest
		}
	}
	m.Created, m.Inherited, m.provisional = stored.Created, stored.Inherited, false
	return m, nil
}

// apply needs mu.
func (r *Registry) apply(update *update, arrivals []arrival) {
	now := time.Now()
	oldest, changed := update.now, len(arrivals) > 0
	if update.full {
		for _, m := range r.members {
			m.stored = false
		}
	}
	for _, c := range update.changes {
		if c.removed && r.members[c.key] != nil {
			r.depart(c.key)
			oldest, changed = min(oldest, c.version), true
		}
	}
	for _, arrived := range arrivals {
		if r.members[arrived.change.key] == nil || r.manifests[arrived.manifestKey()] == nil {
			oldest = min(oldest, arrived.version)
		}
		if r.manifests[arrived.manifestKey()] == nil {
			oldest = min(oldest, arrived.created)
		}
		_, lapsed := update.overdue[arrived.change.key]
		r.arrive(arrived, lapsed)
	}
	for key, overdue := range update.overdue {
		if m := r.members[key]; m != nil {
			m.stored = false
			if m.lapsed.IsZero() && now.After(m.vouched) {
				m.lapsed = now.Add(-overdue)
			}
		}
	}
	if changed {
		r.rebuild(now.Add(-time.Duration(update.now-oldest) * time.Microsecond))
	}
}

func (r *Registry) arrive(arrived arrival, lapsed bool) {
	if arrived.address == "" && r.members[arrived.change.key] == nil {
		return
	}
	m, err := r.admit(arrived.announcement, nil)
	if err != nil {
		return
	}
	held := r.manifests[arrived.manifestKey()]
	if fetched := arrived.fetched; fetched != nil {
		held = r.hold(arrived.announcement, fetched)
		if held.provisional || fetched.Created < held.Created {
			held.Created, held.Inherited, held.provisional, r.stale = fetched.Created, fetched.Inherited, false, true
		}
	}
	// If Redis lacks the manifest, or has forgotten how old it is, a probe puts that right.
	m.record, m.stored = arrived.record, held != nil && arrived.created <= held.Created
	if !lapsed {
		m.vouch(m.vouched)
	}
}
