package instances

import (
	"math"
	"math/bits"
	"sync/atomic"
	"time"

	"github.com/mcpfront/mcpfront/internal/status"
)

// Backend counts this replica's calls to one backend.
type Backend struct {
	inFlight atomic.Int64
	errors   atomic.Uint64
	// took[i] counts the calls that took less than 2^i microseconds.
	took [40]atomic.Uint64
}

// Begin admits a call, unless limit calls are in flight.
func (b *Backend) Begin(limit int) bool {
	if b.inFlight.Add(1) > int64(limit) {
		b.inFlight.Add(-1)
		return false
	}
	return true
}

// End ends an admitted call.
func (b *Backend) End() { b.inFlight.Add(-1) }

// Record counts a request for the backend.
func (b *Backend) Record(took time.Duration, failed bool) {
	b.took[min(bits.Len64(uint64(took.Microseconds())), len(b.took)-1)].Add(1)
	if failed {
		b.errors.Add(1)
	}
}

// Calls sums the calls up.
func (b *Backend) Calls() status.Calls {
	calls := status.Calls{Errors: b.errors.Load(), InFlight: b.inFlight.Load()}
	for i := range b.took {
		calls.Total += b.took[i].Load()
	}
	calls.P50Ms, calls.P99Ms = b.quantile(0.5, calls.Total), b.quantile(0.99, calls.Total)
	return calls
}

func (b *Backend) quantile(q float64, total uint64) float64 {
	var seen uint64
	for i := range b.took {
		if seen += b.took[i].Load(); seen > 0 && float64(seen) >= q*float64(total) {
			return math.Ldexp(1, i) / 1000
		}
	}
	return 0
}
