package main

import (
	"log/slog"
	"math"
	"os"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/minheap"
)

// followMemoryLimit sets the Go runtime's memory limit a little below the
// container's, unless GOMEMLIMIT is set. It must run before frontend.New, which
// takes defaults from that limit.
func followMemoryLimit(container memlimit.Provider) {
	limit, err := memlimit.Set(memlimit.WithProvider(container))
	switch {
	case err != nil && os.Getenv("AUTOMEMLIMIT") != "":
		slog.Warn("the container's memory limit is not followed (AUTOMEMLIMIT)", "error", err)
	case err != nil:
		// Most systems outside a container have no cgroup to read.
		slog.Debug("no memory limit was found", "error", err)
	case limit != math.MaxInt64:
		slog.Info("the Go runtime has a memory limit", "bytes", limit, "default_max_bytes_in_flight", budget.Default())
	}
}

// keepMinimumHeap has the collector run less often while the heap is small, unless the operator has set GOGC.
func keepMinimumHeap() {
	if os.Getenv("GOGC") == "" {
		minheap.Keep()
	}
}
