package frontend

import (
	"context"

	"google.golang.org/grpc/test/bufconn"

	"github.com/mcpfront/mcpfront/internal/budget"
)

const pipeBytes = 64 << 10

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
	listener := bufconn.Listen(pipeBytes)
	err := backend.ServeInProcess(budget.With(ctx, f.budget), listener, f.registry.InProcess(listener.DialContext, registered))
	_ = listener.Close() // It never fails.
	cancel()
	<-watched
	return err
}
