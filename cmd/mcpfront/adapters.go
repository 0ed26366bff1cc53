package main

import (
	"context"
	"log/slog"
	"net"
	"reflect"
	"sync"
	"time"

	"google.golang.org/grpc"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/config"
	"github.com/mcpfront/mcpfront/frontend"
	mcpfrontv1 "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// overlap is how long a replaced adapter goes on while its successor registers.
const overlap = 500 * time.Millisecond

// adapterSet keeps the running adapters equal to those of the config.
type adapterSet struct {
	// patience is how long an adapter may read its service before it joins without tools.
	patience time.Duration
	byName   map[string]*runningAdapter
	// first are those that it started with, in the config's order.
	first []*runningAdapter
	added sync.WaitGroup
}

// newAdapterSet returns the adapters of the settings. The caller runs these first ones.
func newAdapterSet(settings *config.Settings, patience time.Duration) (*adapterSet, error) {
	adapters, err := settings.Adapters()
	set := &adapterSet{patience: patience, byName: map[string]*runningAdapter{}}
	for _, adapter := range adapters {
		set.first = append(set.first, set.add(adapter))
	}
	return set, err
}

func (s *adapterSet) add(adapter config.Adapter) *runningAdapter {
	a := &runningAdapter{Adapter: adapter, patience: s.patience, retirePredecessor: func() {}}
	a.retired, a.retire = context.WithCancel(context.Background())
	a.registered, a.markRegistered = context.WithCancel(a.retired)
	s.byName[adapter.Name] = a
	return a
}

// embedded returns the first adapters, which register in order: a name that two have goes to the earlier.
func (s *adapterSet) embedded() (embedded []frontend.Backend) {
	for i, adapter := range s.first {
		if i > 0 {
			adapter.turn = s.first[i-1].registered.Done()
		}
		embedded = append(embedded, lasting{adapter})
	}
	return embedded
}

// update leaves unchanged adapters alone, and runs new ones with host until ctx ends.
func (s *adapterSet) update(ctx context.Context, next []config.Adapter, host func(context.Context, *runningAdapter) error) {
	gone := s.byName
	s.byName = map[string]*runningAdapter{}
	for _, adapter := range next {
		old := gone[adapter.Name]
		delete(gone, adapter.Name)
		if old != nil && reflect.DeepEqual(old.Service, adapter.Service) {
			s.byName[adapter.Name] = old
			continue
		}
		successor := s.add(adapter)
		if old != nil {
			successor.retirePredecessor = old.retire
		}
		s.added.Go(func() {
			if err := host(ctx, successor); err != nil && ctx.Err() == nil {
				slog.Error("adapter stopped", "backend", adapter.Name, "error", err)
			}
			successor.retirePredecessor()
		})
	}
	for _, adapter := range gone {
		adapter.retire()
	}
}

// runningAdapter is an adapter that can be stopped on its own.
type runningAdapter struct {
	config.Adapter
	patience time.Duration
	retired  context.Context
	retire   context.CancelFunc
	// retirePredecessor stops the adapter that this one replaces, if there is one.
	retirePredecessor func()
	// turn, if set, is closed when it may register. registered ends once it has, or never will.
	turn           <-chan struct{}
	registered     context.Context
	markRegistered context.CancelFunc
}

// watchedRegistry reports each registration.
type watchedRegistry struct {
	mcpfrontv1.RegistryServiceClient
	registered func()
}

func (w watchedRegistry) Register(ctx context.Context, request *mcpfrontv1.RegisterRequest, options ...grpc.CallOption) (*mcpfrontv1.RegisterResponse, error) {
	defer w.registered()
	return w.RegistryServiceClient.Register(ctx, request, options...)
}

// ServeInProcess makes it a [frontend.Backend].
func (a *runningAdapter) ServeInProcess(ctx context.Context, listener net.Listener, registry mcpfrontv1.RegistryServiceClient) error {
	defer a.markRegistered()
	return a.run(ctx, func(ctx context.Context) error {
		if a.turn != nil {
			<-a.turn
		}
		return a.Backend().ServeInProcess(ctx, listener, watchedRegistry{registry, a.markRegistered})
	})
}

// lasting is a backend for [frontend.Config.Embedded], whose end would stop the frontend.
type lasting struct{ frontend.Backend }

func (l lasting) ServeInProcess(ctx context.Context, listener net.Listener, registry mcpfrontv1.RegistryServiceClient) error {
	if err := l.Backend.ServeInProcess(ctx, listener, registry); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

// run follows the service while serve runs the backend. The connection to the
// service outlasts the backend's drain.
func (a *runningAdapter) run(ctx context.Context, serve func(context.Context) error) error {
	defer background(context.WithoutCancel(ctx), func(ctx context.Context) {
		if err := a.Run(ctx); err != nil {
			slog.Error("adapter stopped", "backend", a.Name, "error", err)
		}
	})()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(a.retired, cancel)()
	select {
	case <-a.Loaded():
	case <-time.After(a.patience):
	case <-ctx.Done():
		return nil
	}
	defer time.AfterFunc(overlap, a.retirePredecessor).Stop()
	return serve(ctx)
}

// hasRead reports whether the latest attempt to read the service succeeded.
func (a *runningAdapter) hasRead() bool {
	select {
	case <-a.Loaded():
		return a.Err() == nil
	default:
		return false
	}
}
