package main

import (
	"context"
	"io"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/adapters"
	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/config"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/internal/hosting"
)

// replica is a frontend with its adapters.
type replica struct {
	*frontend.Frontend
	process  *process
	adapters *adapters.Set
	// adjust is the command's last word on the settings, at the start and at each reload.
	adjust func(*frontend.Config)
}

func (p *process) newReplica(auditOut io.Writer, adjust func(*frontend.Config)) (*replica, error) {
	c, err := p.frontendConfig(auditOut)
	if err != nil {
		return nil, err
	}
	first, err := p.settings.Adapters()
	if err != nil {
		return nil, err
	}
	adjust(&c)
	set := p.embeddedSet(first)
	front, err := set.NewFrontend(c)
	return &replica{front, p, set, adjust}, p.settings.Locate(err)
}

// embeddedSet returns a set for adapters that run inside a frontend.
func (p *process) embeddedSet(first []config.Adapter) *adapters.Set {
	return adapters.New(first, adapters.Options{ReadyTimeout: p.settings.ReadyTimeout, InOrder: true})
}

// run follows the config file while serve runs the frontend. The context that serve gets puts refused reloads on the status page.
func (r *replica) run(ctx context.Context, serve func(context.Context) error) error {
	defer r.process.follow(ctx, r.reload)()
	return serve(hosting.WithWarnings(ctx, r.process.refusals.Warnings))
}

func (r *replica) reload(next *config.Settings) error {
	wanted, err := next.Adapters()
	if err != nil {
		return err
	}
	c, err := next.Reloadable()
	if err != nil {
		return err
	}
	r.adjust(&c)
	if err := r.Reload(c); err != nil {
		return next.Locate(err)
	}
	r.adapters.Update(wanted)
	return nil
}
