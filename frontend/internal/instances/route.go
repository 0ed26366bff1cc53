package instances

import (
	"math/rand/v2"
	"slices"
)

// Route is the way to one backend at one moment. It is never changed once it is in use.
type Route struct {
	// Backend lasts from one route to the next.
	Backend *Backend
	// ByDigest holds the instances that have each of the backend's manifests.
	ByDigest map[string][]*Instance
}

// Pick chooses among the instances that have one of the digests and were not tried yet. It returns the less
// loaded of two healthy ones, or else one that is connecting, or nil. The caller must release it.
func (r Route) Pick(digests []string, tried []*Instance) *Instance {
	members := r.ByDigest[digests[0]]
	for _, digest := range digests[1:] {
		members = slices.Concat(members, r.ByDigest[digest])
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
