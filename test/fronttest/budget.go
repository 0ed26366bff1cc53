package fronttest

import (
	"context"
	"fmt"
	"net"

	"github.com/mcpfront/mcpfront/internal/budget"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// Budget returns the replica's max_bytes_in_flight, as an embedded backend gets it.
func (r *Replica) Budget() *budget.Budget {
	var spy budgetSpy
	Check(r.T, r.Embed(r.T.Context(), &spy))
	return spy.found
}

type budgetSpy struct{ found *budget.Budget }

func (s *budgetSpy) ServeInProcess(ctx context.Context, _ net.Listener, _ pb.RegistryServiceClient) error {
	s.found = budget.From(ctx)
	return nil
}

// Crowd takes all the room that large messages of one kind have, until release is called.
func (r *Replica) Crowd(kind budget.Kind) (release func()) {
	hold := r.Budget().Hold()
	const large = 65 << 10
	for hold.Try(kind, large) {
		continue
	}
	return hold.Release
}

// WaitBytes waits until the bytes in flight are within these bounds.
func (r *Replica) WaitBytes(least, most int) {
	r.T.Helper()
	b := r.Budget()
	testenv.Eventually(r.T, func() error {
		if used := b.Used(); used < least || used > most {
			return fmt.Errorf("%d bytes are in flight, want %d to %d", used, least, most)
		}
		return nil
	})
}
