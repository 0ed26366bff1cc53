package main

import (
	"context"
	"log/slog"
	"os"

	"github.com/mcpfront/mcpfront/frontend"
)

// frontendService is a frontend's service.name in OpenTelemetry.
const frontendService = "mcpfront"

type serveCommand struct {
	Config   configFlags   `embed:""`
	Frontend frontendFlags `embed:""`
}

func (serveCommand) Help() string {
	return `Flags override the environment (MCPFRONT_<KEY>), which overrides the file.

Examples:

	mcpfront serve --grpc localhost:50051
	mcpfront serve --openapi billing.yaml
	mcpfront serve --config mcpfront.yaml --redis redis://localhost:6379`
}

func (c serveCommand) Run(ctx context.Context) error {
	p, err := load(c.Config.source(c.Frontend.keys()))
	if err != nil {
		return err
	}
	return p.run(ctx, frontendService, func() error {
		r, err := p.newReplica(os.Stdout, func(*frontend.Config) {})
		if err != nil {
			return err
		}
		ports, err := openPorts(p.settings, listenTCP)
		if err != nil {
			return err
		}
		return r.serve(ctx, ports, func(context.Context) {})
	})
}

// serve runs the replica on its ports. It calls onReady before it says that it is ready.
func (r *replica) serve(ctx context.Context, ports frontend.Listeners, onReady func(context.Context)) error {
	where := endpointsOf(r.process.settings, ports)
	slog.Info("listening", where.attrs()...)
	defer background(ctx, func(ctx context.Context) {
		select {
		case <-r.Ready():
			onReady(ctx)
			slog.Info("ready", where.attrs()...)
		case <-ctx.Done():
		}
	})()
	return r.run(ctx, func(ctx context.Context) error { return r.Serve(ctx, ports) })
}
