package shop

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/mcpfront/mcpfront/backends"
)

type exportRequest struct {
	Seconds int `json:"seconds" description:"How long the export takes. It writes one order a second" minimum:"0" maximum:"86400"`
}

type export struct {
	Exported  int `json:"exported" description:"How many orders were written"`
	ResumedAt int `json:"resumedAt" description:"The step from which the last instance went on, or 0 if one instance did it all"`
}

// exportOrders is a task. If its instance stops, another one goes on from the checkpoint.
func exportOrders(ctx context.Context, in exportRequest) (export, error) {
	resumedAt, _ := strconv.Atoi(string(backends.Checkpoint(ctx))) // The first run has none, and starts at 0.
	for step := resumedAt + 1; step <= in.Seconds; step++ {
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return export{}, ctx.Err()
		}
		backends.Progress(ctx, float64(step), float64(in.Seconds), fmt.Sprintf("exported %d of %d", step, in.Seconds))
		if err := backends.SaveCheckpoint(ctx, []byte(strconv.Itoa(step))); err != nil {
			return export{}, err
		}
	}
	return export{Exported: in.Seconds, ResumedAt: resumedAt}, nil
}
