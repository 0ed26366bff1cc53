package adapters

import (
	"context"
	"log/slog"
	"sync"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/internal/hosting"
)

// boardName is the name of a [Board]'s backend.
const boardName = "backends_from"

// Board puts remarks on the frontends' status pages, for a process that has none
// of its own. It does so as a backend without offers, which is there only while it has remarks.
type Board struct{ lists latest[[]hosting.Remark] }

// NewBoard returns a board, which must be run.
func NewBoard() *Board { return &Board{newLatest[[]hosting.Remark]()} }

// Show replaces all remarks, and does not wait.
func (b *Board) Show(remarks []hosting.Remark) { b.lists.put(remarks) }

// Run keeps the remarks on show until ctx ends.
func (b *Board) Run(ctx context.Context, serve ServeFunc) {
	var running sync.WaitGroup
	defer running.Wait()
	// shown is nil while no backend runs.
	var shown latest[[]hosting.Remark]
	stop := func() {}
	for {
		select {
		case <-ctx.Done():
			stop()
			return
		case remarks := <-b.lists:
			if len(remarks) == 0 {
				stop()
				shown = nil
				continue
			}
			if shown == nil {
				shown = newLatest[[]hosting.Remark]()
				stop = start(hosting.With(ctx, hosting.Link{Remarks: shown}), &running, serve)
			}
			shown.put(remarks)
		}
	}
}

func start(ctx context.Context, running *sync.WaitGroup, serve ServeFunc) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	running.Go(func() {
		if err := serve(ctx, backends.New(boardName)); err != nil {
			slog.Warn("the problems of backends_from cannot be shown on the status page", "error", err)
		}
	})
	return stop
}
