package task

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// maxSweep bounds the tasks that one sweep looks at.
	maxSweep = 20_000
	// reconnectTime is how long an instance may take to find that frontends, or Redis, are back.
	reconnectTime = 3 * time.Second
)

// Fleet is what a sweep needs of the backends.
type Fleet interface {
	// Answers reports whether an instance is healthy. One that this replica has not connected to yet counts as healthy.
	Answers(backend, instance string) bool
	// Resume offers the next run of a task that is Waiting, if it can do that without the task's owner.
	Resume(ctx context.Context, r *Record)
	// TaskBackends names the backends that have a tool whose calls may be tasks.
	TaskBackends() []string
}

// Sweep looks after the tasks whose time is up, until ctx ends. Every replica
// sweeps. Two may pick the same task, but only one of them can change its record.
func (k *Keeper) Sweep(ctx context.Context, fleet Fleet) {
	interval := min(k.Lease/8, time.Second)
	// This is since when the replica could have taken any report: it has been running, and has had Redis.
	attentiveSince := time.Now()
	for {
		asleep := time.Now()
		select {
		case <-time.After(interval):
		case <-ctx.Done():
			return
		}
		if frozen := time.Since(asleep) > k.Lease/2; frozen {
			attentiveSince = time.Now()
		}
		if k.sweep(ctx, fleet, attentiveSince) != nil {
			attentiveSince = time.Now()
		}
	}
}

func (k *Keeper) sweep(ctx context.Context, fleet Fleet, attentiveSince time.Time) error {
	keys, err := k.store.due(ctx, maxSweep)
	if err != nil {
		return err
	}
	rand.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	var group errgroup.Group
	group.SetLimit(parallel)
	for _, key := range keys {
		group.Go(func() error { return k.review(ctx, fleet, key, attentiveSince) })
	}
	if counts, err := k.store.count(ctx, fleet.TaskBackends()); err == nil {
		k.unfinished.Store(&counts)
	}
	return group.Wait()
}

// review acts on one task whose time is up.
func (k *Keeper) review(ctx context.Context, fleet Fleet, key string, attentiveSince time.Time) error {
	r, err := k.load(ctx, key)
	if errors.Is(err, ErrMissing) || errors.Is(err, errUnreadable) || err == nil && r.overdue <= 0 {
		return nil
	} else if err != nil {
		return err
	}
	switch r.failIfExpired(); {
	case r.Phase == Asking && !r.AnswerBy.IsZero():
		r.Cancel()
	case r.Phase == Offered:
		r.Withdraw(r.Run)
	case r.Phase == Running && k.isLost(r.overdue, time.Since(attentiveSince), fleet.Answers(r.Backend, r.Holder)):
		r.interrupt(lost)
	}
	if err := k.save(ctx, r); errors.Is(err, errChanged) {
		return nil
	} else if err != nil {
		return err
	}
	if r.IsDue() && !r.NeedsOwner {
		fleet.Resume(ctx, r)
	}
	return nil
}

// isLost decides about a run whose lease is overdue. attentive is for how long this replica
// could have taken its report, and answers says whether its instance is healthy.
func (k *Keeper) isLost(overdue, attentive time.Duration, answers bool) bool {
	silent := overdue + k.Lease
	if silent > attentive {
		// The silence may be the fleet's own, so only its later part counts.
		silent = attentive - reconnectTime
	}
	// An instance that answers, but does not report, may have lost only the frontend that it knows.
	return silent > k.Lease && !answers || silent > k.Lease+k.CrashGrace
}

// Unfinished returns how many unfinished tasks each backend has in the whole fleet, as of the last sweep.
func (k *Keeper) Unfinished() map[string]int { return *k.unfinished.Load() }
