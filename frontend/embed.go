package frontend

import (
	"context"

	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/internal/budget"
)

// Embed runs one more backend inside the process, until ctx ends or the
// frontend has finished its calls. In a fleet, only this replica routes to it.
func (f *Frontend) Embed(ctx context.Context, backend Backend) error {
	return f.embed(ctx, backend, func() {})
}

func (f *Frontend) embed(ctx context.Context, backend Backend, registered func()) error {
	ctx, cancel := context.WithCancel(ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		select {
		case <-f.stopped:
			cancel()
		case <-ctx.Done():
		}
	}()
	port := instances.NewPort()
	err := backend.ServeInProcess(budget.With(ctx, f.budget), port, f.registry.InProcess(port, registered))
	_ = port.Close() // It never fails.
	cancel()
	<-watched
	return err
}
