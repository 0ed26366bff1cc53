package instances

import (
	"bytes"
	"crypto/sha256"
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

// Find returns the instance with this id, whatever its manifest, or nil if it gets no calls. The caller must release it.
func (r Route) Find(id string) *Instance {
	for _, members := range r.ByDigest {
		for _, member := range members {
			if member.id == id && member.isFit() && member.acquire() {
				return member
			}
		}
	}
	return nil
}

// PickFor is [Route.Pick] for a backend that keeps state for each caller. Every replica chooses the same instance
// for a caller. When an instance comes or goes, only the callers move that are or were its own.
func (r Route) PickFor(caller string, digests []string, tried []*Instance) *Instance {
	for {
		var best *Instance
		var bestRank [sha256.Size]byte
		for _, digest := range digests {
			for _, member := range r.ByDigest[digest] {
				rank := sha256.Sum256([]byte(member.id + " " + caller))
				if bytes.Compare(rank[:], bestRank[:]) > 0 && member.isFit() && !slices.Contains(tried, member) {
					best, bestRank = member, rank
				}
			}
		}
		if best == nil || best.acquire() {
			return best
		}
		tried = append(slices.Clip(tried), best)
	}
}

func (i *Instance) isFit() bool {
	health := i.Health()
	return health == Healthy || health == Connecting
}
