package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/config"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/internal/status"
)

// replica is a frontend with its adapters.
type replica struct {
	*frontend.Frontend
	process  *process
	adapters *adapterSet
	// adjust is the command's last word on the settings, at the start and at each reload.
	adjust func(*frontend.Config)
}

func (p *process) newReplica(auditOut io.Writer, patience time.Duration, adjust func(*frontend.Config)) (*replica, error) {
	c, err := p.frontendConfig(auditOut)
	if err != nil {
		return nil, err
	}
	adapters, err := newAdapterSet(p.settings, patience)
	if err != nil {
		return nil, err
	}
	c.Embedded = adapters.embedded()
	adjust(&c)
	front, err := frontend.New(c)
	return &replica{front, p, adapters, adjust}, p.settings.Locate(err)
}

// run follows the config file while serve runs the frontend.
func (r *replica) run(ctx context.Context, serve func() error) error {
	// Adapters that a reload adds must outlast the frontend's drain, as the first ones do.
	hosting, stopHosting := context.WithCancel(context.WithoutCancel(ctx))
	defer r.adapters.added.Wait()
	defer stopHosting()
	joined, cancel := context.WithTimeout(ctx, 2*r.adapters.patience)
	defer r.process.follow(ctx, func(next *config.Settings) error {
		// Readiness waits for the first adapters, so none may be removed before it has joined.
		select {
		case <-r.Ready():
		case <-joined.Done():
		}
		return r.reload(hosting, next)
	})()
	defer cancel()
	return serve()
}

func (r *replica) reload(ctx context.Context, next *config.Settings) error {
	adapters, err := next.Adapters()
	if err != nil {
		return err
	}
	c := next.Policy()
	r.adjust(&c)
	if err := r.Reload(c); err != nil {
		return next.Locate(err)
	}
	r.adapters.update(ctx, adapters, func(ctx context.Context, a *runningAdapter) error { return r.Embed(ctx, a) })
	return nil
}

// statusOf reads what a frontend's status page shows.
func statusOf(ctx context.Context, front *frontend.Frontend) (report status.Report, err error) {
	response := httptest.NewRecorder()
	front.AdminHandler().ServeHTTP(response, httptest.NewRequestWithContext(ctx, http.MethodGet, "http://localhost/status.json", nil))
	if err := json.UnmarshalRead(response.Body, &report); err != nil {
		return report, fmt.Errorf("read the frontend's status: %w", err)
	}
	return report, nil
}

// awaitBackends returns once the named backends are in the catalog, or ctx has ended.
func awaitBackends(ctx context.Context, front *frontend.Frontend, names []string) {
	for ctx.Err() == nil {
		report, _ := statusOf(ctx, front)
		missing := func(name string) bool {
			return !slices.ContainsFunc(report.Backends, func(b status.Backend) bool { return b.Name == name && len(b.Offers) > 0 })
		}
		if !slices.ContainsFunc(names, missing) {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}
