package raw

import (
	"context"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Witness is told what the contract keeps from a frontend, so that package backendstest can show it.
type Witness struct {
	// Event gets each event that is no outcome. Of a task's, a frontend hears only the latest progress.
	Event func(*pb.Event)
	// Failure gets the error behind a reference.
	Failure func(error)
	// Ended is closed once the handler has returned.
	Ended chan struct{}
}

type witnessKey struct{}

// WithWitness returns the context of a call on an instance that is Witnessed.
func WithWitness(ctx context.Context, witness *Witness) context.Context {
	return context.WithValue(ctx, witnessKey{}, witness)
}

func (i *Instance) witnessOf(ctx context.Context) (witness *Witness) {
	if i.Witnessed {
		witness, _ = ctx.Value(witnessKey{}).(*Witness)
	}
	return witness
}
