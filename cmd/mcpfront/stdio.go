package main

import (
	"context"
	"os"
	"time"

	"github.com/mcpfront/mcpfront/frontend"
)

// joiningTime is what stdio allows the adapters for registering, once they have read their services.
const joiningTime = 10 * time.Second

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
			// A request waits one lease for readiness, and a client on stdio has no other replica to turn to.
			c.Limits.Lease = p.settings.ReadyTimeout + joiningTime
			c.Embedded = append(c.Embedded, more...)
		})
		if err != nil {
			return err
		}
		return r.run(ctx, func() error { return r.ServeStdio(ctx) })
	})
}

// standAlone keeps a process out of the fleet whose config file it shares.
func standAlone(c *frontend.Config) {
	c.Redis, c.RedisTLS, c.Limits.DrainDelay, c.Limits.Lease = "", nil, 0, 0
}
