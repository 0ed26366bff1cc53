// Package keeper keeps an adapter's backend in step with its service.
package keeper

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/backends/internal/source"
	mcpfrontv1 "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// The pause between attempts grows from firstPause to longestPause. It starts
// over only after a service has lasted, so one that dies at once is not hurried.
const (
	firstPause   = 200 * time.Millisecond
	longestPause = 10 * time.Second
	lasted       = 10 * time.Second
)

// Keeper keeps a backend in step with a service.
type Keeper struct {
	source  source.Source
	choices source.Choices
	backend *raw.Backend
	logger  *slog.Logger

	started    atomic.Bool
	loaded     chan struct{}
	markLoaded func()

	mu      sync.Mutex
	offers  []raw.Offer
	skipped []*mcpfrontv1.Omission
	traits  raw.Traits
	err     error
}

// New returns a keeper of backend, whose entries it replaces at each load.
func New(backend *raw.Backend, service source.Source, choices source.Choices, logger *slog.Logger) *Keeper {
	loaded := make(chan struct{})
	return &Keeper{
		source: service, choices: choices, backend: backend, logger: logger,
		loaded: loaded, markLoaded: sync.OnceFunc(func() { close(loaded) }),
	}
}

// Backend returns the backend that is kept.
func (k *Keeper) Backend() *raw.Backend { return k.backend }

// Loaded is closed after the first attempt.
func (k *Keeper) Loaded() <-chan struct{} { return k.loaded }

// Err is the outcome of the last attempt.
func (k *Keeper) Err() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.err
}

// Run follows the service until ctx ends, and tries again after each failure.
func (k *Keeper) Run(ctx context.Context) error {
	if k.started.Swap(true) {
		return errors.New("an adapter runs only once")
	}
	defer k.markLoaded()
	if k.source.Close != nil {
		defer k.source.Close()
	}
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = firstPause, longestPause
	for ctx.Err() == nil {
		var up time.Time
		err := k.source.Watch(ctx, func(offer source.Offer) {
			up = cmp.Or(up, time.Now())
			k.publish(offer)
		})
		if ctx.Err() != nil {
			break
		}
		k.fail(cmp.Or(err, errors.New("the service ended")))
		if !up.IsZero() && time.Since(up) > lasted {
			pauses.Reset()
		}
		select {
		case <-ctx.Done():
		case <-time.After(pauses.NextBackOff()):
		}
	}
	return nil
}

func (k *Keeper) publish(offer source.Offer) {
	offers, skipped := k.choices.Apply(offer)
	k.mu.Lock()
	defer k.mu.Unlock()
	_, before := k.backend.Manifest()
	k.offers, k.skipped, k.traits, k.err = offers, skipped, offer.Traits, nil
	k.backend.Replace(offers, skipped, offer.Traits)
	if manifest, digest := k.backend.Manifest(); digest != before {
		k.logger.Info("loaded the service", "tools", len(manifest.GetTools()), "skipped", len(manifest.GetSkipped()))
	}
	k.markLoaded()
}

// fail reports an outage, and again only when its reason changes.
func (k *Keeper) fail(err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.err == nil || k.err.Error() != err.Error() {
		k.logger.Warn("cannot load the service; will keep trying", "error", err)
		outage := source.Omit(k.backend.Name(), "cannot load the service: "+err.Error())
		k.backend.Replace(k.offers, slices.Concat([]*mcpfrontv1.Omission{outage}, k.skipped), k.traits)
	}
	k.err = err
	k.markLoaded()
}
