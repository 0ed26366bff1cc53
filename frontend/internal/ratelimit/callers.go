package ratelimit

import (
	"net/http"
	"sync"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// Callers bounds the calls that each caller has in flight on this replica.
type Callers struct {
	// Limit is zero for no limit. It is set before use.
	Limit int

	mu       sync.Mutex
	inFlight map[string]int
}

// Place is one of a caller's calls in flight. The zero value is none.
type Place struct {
	callers *Callers
	caller  string
}

// Enter takes a place for a caller, unless place is one already.
func (c *Callers) Enter(place *Place, caller string) *wire.Error {
	if c.Limit == 0 || place.callers != nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.inFlight[caller] >= c.Limit {
		refusal := wire.Refuse(http.StatusTooManyRequests, "caller_busy",
			"this caller has %d calls in flight, which is the limit (max_calls_per_caller); the call did not run", c.Limit)
		refusal.RetryAfter = time.Second
		return refusal
	}
	if c.inFlight == nil {
		c.inFlight = map[string]int{}
	}
	c.inFlight[caller]++
	*place = Place{c, caller}
	return nil
}

// Leave gives the place up.
func (p *Place) Leave() {
	if c := p.callers; c != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.inFlight[p.caller]--; c.inFlight[p.caller] == 0 {
			delete(c.inFlight, p.caller)
		}
		*p = Place{}
	}
}
