// Package adapter is what the gRPC, OpenAPI and MCP adapters have in common. An
// adapter is a backend that stands in for a service that knows nothing of it.
//
// Call [Adapter.Run] beside whatever serves [Adapter.Backend]:
//
//	orders, err := grpcadapter.New("orders", grpcadapter.Config{Target: "orders:50051"}, adapter.Options{})
//	if err != nil {
//		return err
//	}
//	group, ctx := errgroup.WithContext(ctx)
//	group.Go(func() error { return orders.Run(ctx) })
//	group.Go(func() error { return orders.Backend().Serve(ctx, config) })
//	return group.Wait()
package adapter

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/backends/internal/source"
	"github.com/mcpfront/mcpfront/internal/hosting"
)

// The pause between attempts grows from firstPause to longestPause. It starts
// over only after a service has lasted, so one that dies at once is not hurried.
const (
	firstPause   = 200 * time.Millisecond
	longestPause = 10 * time.Second
	lasted       = 10 * time.Second
)

// Adapter keeps a backend in step with a service. Make one with
// grpcadapter.New, openapiadapter.New or mcpadapter.New.
type Adapter struct {
	source  source.Source
	choices source.Choices
	backend *raw.Backend
	public  *backends.Backend
	logger  *slog.Logger

	started    atomic.Bool
	loaded     chan struct{}
	markLoaded func()

	mu       sync.Mutex
	findings findings
}

// New checks the name and the options. It is for the three adapters of this
// module, since no other code can make its last argument.
func New(name string, options Options, service source.Source) (*Adapter, error) {
	backend, err := raw.New(name)
	if err != nil {
		return nil, err
	}
	if err := options.validate(); err != nil {
		return nil, err
	}
	if len(options.URIPrefixes) > 0 && !service.HasResources {
		return nil, errors.New("uri_prefixes goes with mcp: no other service has resources")
	}
	if len(options.AllowSlashes) > 0 && !service.HasPaths {
		return nil, errors.New("allow_slashes goes with openapi: no other service has paths")
	}
	logger := cmp.Or(options.Logger, slog.Default()).With("backend", name)
	if err := service.Access.Configure(source.AccessSettings{
		Headers: options.Headers, ListHeaders: options.ListHeaders, CallerHeaders: options.CallerHeaders, Credentials: options.Credentials,
		Logger: logger, Health: service.Health,
	}); err != nil {
		return nil, err
	}
	backend.Gate = service.Access.Admit
	backend.AwaitOffers()
	backend.SetCondition(findings{}.condition())
	loaded, public := make(chan struct{}), backends.Backend(backend.Handle())
	return &Adapter{
		source: service, choices: options.choices(), backend: backend, public: &public, logger: logger,
		loaded: loaded, markLoaded: sync.OnceFunc(func() { close(loaded) }),
	}, nil
}

// Backend returns the backend that offers what the service does. The adapter
// replaces all of its entries at each load.
func (a *Adapter) Backend() *backends.Backend { return a.public }

// Loaded is closed once the first attempt to load the service has ended, well or not.
func (a *Adapter) Loaded() <-chan struct{} { return a.loaded }

// Err says why the last attempt to load the service failed, or is nil.
func (a *Adapter) Err() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.findings.err
}

// Run loads the service and follows its changes. While the service is down,
// what it last offered stays listed, and the manifest says what is wrong. When
// ctx ends, Run closes its connections, stops any child process and returns nil.
func (a *Adapter) Run(ctx context.Context) error {
	if a.started.Swap(true) {
		return errors.New("an adapter runs only once")
	}
	defer a.markLoaded()
	if a.source.Close != nil {
		defer a.source.Close()
	}
	link := hosting.From(ctx)
	var following sync.WaitGroup
	defer following.Wait()
	following.Go(func() { a.followCondition(ctx, link) })
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = firstPause, longestPause
	for ctx.Err() == nil {
		var up time.Time
		err := a.source.Watch(ctx, func(offer source.Offer) {
			up = cmp.Or(up, time.Now())
			a.publish(offer, link)
			link.Loaded(nil)
		})
		if ctx.Err() != nil {
			break
		}
		err = cmp.Or(err, errors.New("the service ended"))
		a.fail(err)
		link.Loaded(errors.New(hosting.Steady(err.Error())))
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

func (a *Adapter) publish(offer source.Offer, link hosting.Link) {
	choices := a.choices
	choices.Prefix, choices.Within = choices.Prefix+link.Tenancy.Prefix, link.Tenancy.Within
	offers, skipped := choices.Apply(offer)
	source.ApplyTenancy(link.Tenancy, offers)
	offer.Traits.Timeout = link.Tenancy.Timeout
	_, before := a.backend.Manifest()
	a.backend.Replace(offers, skipped, offer.Traits)
	a.note(func(f *findings) { f.attempted, f.err, f.unreachable = true, nil, offer.Unreachable })
	manifest, digest := a.backend.Manifest()
	if link.Offered(len(manifest.GetTools()), source.Unused(skipped)); digest != before {
		a.logger.Info("loaded the service", "tools", len(manifest.GetTools()), "skipped", len(manifest.GetSkipped()))
	}
	a.markLoaded()
}

func (a *Adapter) fail(err error) {
	a.note(func(f *findings) { f.attempted, f.err = true, err })
	a.markLoaded()
}
