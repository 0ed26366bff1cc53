package registry

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/membership"
	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/internal/status"
)

// fullInterval is how often a replica reads all instances, and not only the changes.
const fullInterval = 30 * time.Second

// follow reads Redis into the table until ctx ends: at each tick, when another replica has news, and for [mirror.refresh].
func (r *Registry) follow(ctx context.Context) {
	listener := r.options.Hub.NewListener()
	defer listener.Close()
	_ = listener.Listen(ctx, topic.Registry) // It fails only when ctx ends.
	ticker := time.NewTicker(r.tick)
	defer ticker.Stop()
	markSynced := sync.OnceFunc(func() { close(r.synced) })
	markTried := sync.OnceFunc(func() { close(r.triedRedis) })
	var at cursor
	var waiting []chan<- error
	for {
		listener.Take()
		if time.Since(at.lastFull) > fullInterval {
			at = cursor{}
		}
		next, whole, err := r.read(ctx, at)
		if at = next; ctx.Err() != nil {
			return
		}
		r.noteReading(err)
		markTried()
		if whole {
			markSynced()
		}
		for _, done := range waiting {
			done <- err
		}
		waiting = nil
		select {
		case <-ctx.Done():
			return
		case <-listener.Wake():
		case <-ticker.C:
		case done := <-r.mirror.refreshes:
			waiting = append(waiting, done)
		}
		waiting = appendWaiting(waiting, r.mirror.refreshes)
	}
}

func appendWaiting(waiting []chan<- error, more <-chan chan<- error) []chan<- error {
	for {
		select {
		case done := <-more:
			waiting = append(waiting, done)
		default:
			return waiting
		}
	}
}

// read gives the table what has happened since a cursor. whole says that Redis can be trusted to hold the whole fleet.
func (r *Registry) read(ctx context.Context, from cursor) (next cursor, whole bool, err error) {
	update, err := r.mirror.store.read(ctx, from)
	if err == nil {
		var release func()
		release, err = r.attachManifests(ctx, &update.Reading)
		defer release()
	}
	if err != nil {
		r.report((*membership.Table).ReadFailed)
		return cursor{}, false, err
	}
	for _, backend := range update.unreadable {
		r.refusals.note(backend, errOtherSecrets)
	}
	// A Redis that has just lost data is no smaller fleet. Within the time to
	// refill it, the instances have renewed, or other replicas have put them back.
	r.report(func(table *membership.Table) {
		table.Read(&update.Reading)
		whole = update.intactFor >= r.timing.Refill && !table.Refilling()
	})
	return update.cursor, whole, nil
}

// attachManifests gives the records their manifests where the table wants them, and fetches those
// that it lacks. The caller must release them, also after an error.
func (r *Registry) attachManifests(ctx context.Context, reading *membership.Reading) (release func(), err error) {
	var releases []func()
	release = func() {
		for _, release := range releases {
			release()
		}
	}
	if len(reading.Records) == 0 {
		return release, nil
	}
	lacking := map[membership.ManifestKey][]*membership.Record{}
	r.report(func(table *membership.Table) {
		for i := range reading.Records {
			record := &reading.Records[i]
			if record.Manifest = table.Manifest(record.ManifestKey()); record.Manifest == nil && table.Wants(reading, *record) {
				lacking[record.ManifestKey()] = append(lacking[record.ManifestKey()], record)
			}
		}
	})
	for key, records := range lacking {
		body, age, err := r.mirror.store.manifest(ctx, key)
		if errors.Is(err, errNoManifest) {
			continue
		} else if err != nil {
			return release, err
		}
		compiled, done := r.compiling(key, body)
		releases = append(releases, done)
		// A manifest that cannot be decoded is as good as lost, so its instances will be asked for it.
		if manifest, err := compiled(); err == nil {
			for _, record := range records {
				record.Manifest = aged(manifest, age)
			}
		}
	}
	return release, nil
}

// noteReading keeps the outcome of a reading, and logs when Redis stops or starts to answer.
func (r *Registry) noteReading(err error) {
	before, state := r.mirror.state.Load(), &status.Redis{Connected: true, LastSync: time.Now()}
	if err != nil {
		state = &status.Redis{LastSync: before.LastSync, Error: err.Error()}
	}
	r.mirror.stalled.Store(false)
	r.mirror.state.Store(state)
	if err != nil && before.Error == "" {
		r.options.Logger.Warn("Redis does not answer; the catalog stays as it is", "error", err)
	} else if err == nil && before.Error != "" {
		r.options.Logger.Info("Redis answers again")
	}
}
