package main

import (
	"context"
	"os"

	"github.com/mcpfront/mcpfront/frontend"
)

type stdioCommand struct {
	Config configFlags `embed:""`
}

func (stdioCommand) Help() string {
	return `It opens no port, and exits when standard input closes.

Examples:

	mcpfront stdio --config /etc/mcpfront.yaml
	mcpfront stdio --grpc localhost:50051`
}

func (c stdioCommand) Run(ctx context.Context) error {
	p, err := load(c.Config.source())
	if err != nil {
		return err
	}
	return p.serveStdio(ctx, nil)
}

func (p *process) serveStdio(ctx context.Context, more []frontend.Backend) error {
	return p.run(ctx, frontendService, func() error {
		r, err := p.newReplica(os.Stderr, func(c *frontend.Config) {
			standAlone(c)
			c.Embedded = append(c.Embedded, more...)
		})
		if err != nil {
			return err
		}
		return r.run(ctx, r.ServeStdio)
	})
}

// standAlone keeps a process out of the fleet whose config file it shares.
func standAlone(c *frontend.Config) {
	c.Redis, c.RedisTLS, c.Limits.DrainDelay, c.Limits.Lease = "", nil, 0, 0
}
