package grpcadapter

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	grpcresolver "google.golang.org/grpc/resolver"
)

// refreshingDNS builds grpc-go's DNS resolver anew at every interval. By itself that
// asks again only when a connection ends, and then at most once in 30 s.
type refreshingDNS struct {
	grpcresolver.Builder
	every time.Duration
}

func newRefreshingDNS(every time.Duration) refreshingDNS {
	return refreshingDNS{grpcresolver.Get("dns"), every}
}

func (b refreshingDNS) Build(target grpcresolver.Target, conn grpcresolver.ClientConn, options grpcresolver.BuildOptions) (grpcresolver.Resolver, error) {
	r := &refreshingResolver{ClientConn: conn, asked: make(chan grpcresolver.ResolveNowOptions, 1)}
	build := func() (grpcresolver.Resolver, error) { return b.Builder.Build(target, r, options) }
	first, err := build()
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	r.stop = stop
	r.running.Go(func() { r.run(ctx, first, b.every, build) })
	return r, nil
}

// refreshingResolver stands between a connection and its present DNS resolver.
type refreshingResolver struct {
	grpcresolver.ClientConn
	asked   chan grpcresolver.ResolveNowOptions
	stop    context.CancelFunc
	running sync.WaitGroup
	// answered says that the present resolver has ended a lookup, and found that any has had an address.
	answered, found atomic.Bool
}

func (r *refreshingResolver) run(ctx context.Context, current grpcresolver.Resolver, every time.Duration, build func() (grpcresolver.Resolver, error)) {
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			current.Close()
			return
		case options := <-r.asked:
			current.ResolveNow(options)
		case <-ticker.C:
			// A lookup that takes longer than the interval is left to finish.
			if !r.answered.Load() {
				continue
			}
			current.Close()
			r.answered.Store(false)
			var err error
			if current, err = build(); err != nil {
				r.ReportError(err)
				return
			}
		}
	}
}

// UpdateState keeps the known addresses when DNS has none, as their connections may well work.
func (r *refreshingResolver) UpdateState(state grpcresolver.State) error {
	r.answered.Store(true)
	if len(state.Addresses)+len(state.Endpoints) > 0 {
		r.found.Store(true)
	} else if r.found.Load() {
		return errors.New("the name has no address") // An error makes the resolver ask again soon.
	}
	return r.ClientConn.UpdateState(state)
}

func (r *refreshingResolver) ReportError(err error) {
	r.answered.Store(true)
	r.ClientConn.ReportError(err)
}

func (r *refreshingResolver) ResolveNow(options grpcresolver.ResolveNowOptions) {
	select {
	case r.asked <- options:
	default:
	}
}

func (r *refreshingResolver) Close() {
	r.stop()
	r.running.Wait()
}
