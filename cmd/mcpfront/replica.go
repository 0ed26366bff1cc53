package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"

	"go.opentelemetry.io/otel/metric/noop"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/adapters"
	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/config"
	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/roster"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/internal/hosting"
)

// maxProblems is how many problems of backends_from the status page spells out.
const maxProblems = 200

// replica is a frontend with its adapters.
type replica struct {
	*frontend.Frontend
	process  *process
	roster   *roster.Roster
	adapters *adapters.Set
	// adjust is the command's last word on the settings, at the start and at each reload.
	adjust func(*frontend.Config)
}

func (p *process) newReplica(auditOut io.Writer, adjust func(*frontend.Config)) (r *replica, err error) {
	r = &replica{process: p, adjust: adjust}
	serve := func(wanted []config.Adapter, complete bool) { r.adapters.Update(wanted, complete) }
	if r.roster, err = roster.New(p.settings, roster.Options{Prepare: prepareForFrontend, Configure: r.configure, Serve: serve}); err != nil {
		return nil, err
	}
	if err := r.roster.Connect(); err != nil {
		return nil, err
	}
	joined, first := r.roster.First()
	c, err := p.frontendConfig(joined, auditOut)
	if err != nil {
		return nil, err
	}
	adjust(&c)
	r.adapters = adapters.New(first, adapters.Options{ReadyTimeout: p.settings.ReadyTimeout, InOrder: true, Incomplete: joined.BackendsFrom.Kubernetes != nil})
	r.Frontend, err = r.adapters.NewFrontend(c)
	return r, p.settings.Locate(err)
}

// prepareForFrontend has a frontend judge the entries of one file by themselves, so that a mistake is blamed on that file alone.
func prepareForFrontend(s *config.Settings) ([]config.Adapter, error) {
	made, err := s.Adapters()
	if err != nil {
		return nil, err
	}
	_, err = frontend.New(frontend.Config{Backends: s.BackendSettings(), Logger: slog.New(slog.DiscardHandler), MeterProvider: noop.NewMeterProvider()})
	return made, s.Locate(err)
}

// run follows the config file and backends_from while serve runs the frontend. The context that serve gets puts their problems on the status page.
func (r *replica) run(ctx context.Context, serve func(context.Context) error) error {
	r.process.exporters.FollowCatalog(r.Status)
	defer r.process.follow(ctx, r.roster, func(*config.Settings) {})()
	return serve(hosting.WithWarnings(ctx, func() []string {
		return slices.Concat(r.process.refusals.Warnings(), describeProblems(r.roster.Problems()))
	}))
}

func describeProblems(problems []roster.Problem) (sentences []string) {
	for _, problem := range problems[:min(len(problems), maxProblems)] {
		sentences = append(sentences, "backends_from: "+problem.Text)
	}
	if len(problems) > maxProblems {
		sentences = append(sentences, fmt.Sprintf("backends_from: the log has %d more problems", len(problems)-maxProblems))
	}
	return sentences
}

func (r *replica) configure(next *config.Settings) error {
	c, err := next.Reloadable()
	if err != nil {
		return err
	}
	r.adjust(&c)
	return next.Locate(r.Reload(c))
}
