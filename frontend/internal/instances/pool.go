package instances

import (
	"math/rand/v2"
	"slices"
	"sync/atomic"
)

// Pool is the instances that have one manifest.
type Pool struct {
	members atomic.Pointer[[]*Instance]
}

// Set replaces the members.
func (p *Pool) Set(members []*Instance) { p.members.Store(&members) }

func (p *Pool) load() []*Instance {
	if members := p.members.Load(); members != nil {
		return *members
	}
	return nil
}

// Pick returns the less loaded of two healthy instances that were not tried
// yet, or else one that is connecting, or nil. The caller must release it.
func Pick(pools []*Pool, tried []*Instance) *Instance {
	members := pools[0].load()
	for _, pool := range pools[1:] {
		members = slices.Concat(members, pool.load())
	}
	for {
		best := draw(members, tried, nil, Healthy)
		if best == nil {
			best = draw(members, tried, nil, Connecting)
		} else if other := draw(members, tried, best, Healthy); other != nil && other.InFlight() < best.InFlight() {
			best = other
		}
		if best == nil || best.acquire() {
			return best
		}
		tried = append(slices.Clip(tried), best)
	}
}

// draw returns the first fit member from a random place on.
func draw(members, tried []*Instance, taken *Instance, health Health) *Instance {
	if len(members) == 0 {
		return nil
	}
	start := rand.IntN(len(members))
	for i := range members {
		member := members[(start+i)%len(members)]
		if member != taken && !slices.Contains(tried, member) && member.Health() == health {
			return member
		}
	}
	return nil
}
