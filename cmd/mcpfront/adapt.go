package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/adapters"
	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/config"
	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/roster"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/hosting"
)

type adaptCommand struct {
	Config   configFlags  `embed:""`
	Backends backendFlags `embed:""`
}

func (adaptCommand) Help() string {
	return `Examples:

	mcpfront adapt --grpc localhost:50051 --register 127.0.0.1:9001
	mcpfront adapt --config adapters.yaml --register mcpfront:9001 --backend-listen 0.0.0.0:9100`
}

func (c adaptCommand) Run(ctx context.Context) error {
	p, err := load(c.Config.source(c.Backends.keys()))
	if err != nil {
		return err
	}
	if len(p.settings.Register) == 0 {
		return errors.New("adapt needs --register with a frontend's registry address, such as 127.0.0.1:9001")
	}
	return p.run(ctx, "mcpfront-adapt", func() error { return p.adapt(ctx) })
}

func (p *process) adapt(ctx context.Context) error {
	var set *adapters.Set
	board := adapters.NewBoard()
	all, err := roster.New(p.settings, roster.Options{
		Prepare: prepareForAdapt, Configure: func(*config.Settings) error { return nil },
		Serve: func(wanted []config.Adapter, complete bool) { set.Update(wanted, complete) },
		Report: func(problems []roster.Problem) {
			var remarks []hosting.Remark
			for _, problem := range problems[:min(len(problems), maxProblems)] {
				remarks = append(remarks, hosting.Remark{Subject: problem.Subject, Text: problem.Text})
			}
			board.Show(remarks)
		},
	})
	if err != nil {
		return err
	}
	if err := all.Connect(); err != nil {
		return err
	}
	_, first := all.First()
	if len(first) == 0 && !p.settings.BackendsFrom.IsSet() {
		return errors.New("there is nothing to adapt: use --grpc, --openapi, or a --config with backends_from, or whose backends have grpc, openapi or mcp")
	}
	host, err := newBackendHost(p.settings)
	if err != nil {
		return err
	}
	limits := p.settings.Core.Limits
	ctx = budget.With(ctx, budget.New(cmp.Or(limits.MaxBytesInFlight, budget.Default()), cmp.Or(limits.MaxCallsPerBackend, contract.MaxCalls)))
	set = adapters.New(first, adapters.Options{ReadyTimeout: p.settings.ReadyTimeout, Incomplete: true})
	host.announce(len(first))
	defer background(ctx, func(ctx context.Context) { board.Run(ctx, host.serve) })()
	defer p.follow(ctx, all, func(next *config.Settings) { host.token.Store(&next.RegisterToken) })()
	return set.Run(ctx, host.serve)
}

func prepareForAdapt(s *config.Settings) ([]config.Adapter, error) {
	dropFrontendKeys(s)
	return s.Adapters()
}

const repeatInFrontends = "caller_headers, forward_claims and credentials for each caller must be in the frontends' config too; " +
	"a call that comes without those headers or that token is refused"

// dropFrontendKeys clears the settings that only a frontend applies. The frontends
// may have another prefix, so no adapter of this process cuts its names for one.
//
// caller_headers and credentials stay. An adapter refuses a call for which no frontend has applied them.
func dropFrontendKeys(s *config.Settings) {
	for i, backend := range s.Backends {
		set := backend.Settings
		if set.Prefix != "" || set.Timeout != 0 || len(set.ForwardHeaders) > 0 {
			slog.Warn("prefix, forward_headers and timeout count only in the frontends' config", "backend", backend.Name)
		}
		if backend.NeedsCaller() {
			slog.Warn(repeatInFrontends, "backend", backend.Name)
		}
		s.Backends[i].Settings = frontend.BackendSettings{CallerHeaders: set.CallerHeaders}
	}
}

// backendHost runs backends on ports of their own.
type backendHost struct {
	config    backends.Config
	host      string
	firstPort int
	// token is the register_token of the latest reload, or nil.
	token atomic.Pointer[string]

	mu    sync.Mutex
	taken map[int]bool
}

func newBackendHost(s *config.Settings) (_ *backendHost, err error) {
	h := &backendHost{taken: map[int]bool{}, config: backends.Config{
		Register: s.Register, Token: s.RegisterToken, Advertise: s.AdvertiseHost,
		Drain: s.Core.Limits.Drain, MaxMessageBytes: s.Core.Limits.MaxMessageBytes,
	}}
	if h.host, h.firstPort, err = s.BackendAddress(); err != nil {
		return nil, err
	}
	h.config.TLS, h.config.RegistryTLS, err = s.BackendCertificates()
	return h, err
}

func (h *backendHost) announce(count int) {
	slog.Info("serving backends", "count", count, "register", strings.Join(h.config.Register, ","))
}

func (h *backendHost) serve(ctx context.Context, backend *backends.Backend) error {
	port := h.take()
	defer h.release(port)
	c := h.config
	c.Listen = net.JoinHostPort(h.host, strconv.Itoa(port))
	link := hosting.From(ctx)
	link.RegisterToken = func() string { return *cmp.Or(h.token.Load(), &c.Token) }
	err := backend.Serve(hosting.With(ctx, link), c)
	if cause, ok := errors.AsType[*net.OpError](err); ok && cause.Op == "listen" {
		return listenError("backend-listen", c.Listen, cause)
	}
	return err
}

// serveAll ends them all when one fails. It calls registered once each of them has registered.
func (h *backendHost) serveAll(ctx context.Context, all []*backends.Backend, registered func()) error {
	group, ctx := errgroup.WithContext(ctx)
	var joined atomic.Int64
	for _, backend := range all {
		count := sync.OnceFunc(func() {
			if joined.Add(1) == int64(len(all)) {
				registered()
			}
		})
		link := hosting.Link{Registered: func(err error) {
			if err == nil {
				count()
			}
		}}
		group.Go(func() error { return h.serve(hosting.With(ctx, link), backend) })
	}
	return group.Wait()
}

// take returns the lowest port that no backend here has, or 0 if any will do.
func (h *backendHost) take() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	port := h.firstPort
	for port != 0 && h.taken[port] {
		port++
	}
	h.taken[port] = true
	return port
}

func (h *backendHost) release(port int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.taken, port)
}
