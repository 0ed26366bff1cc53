package instances

import (
	"bytes"
	"cmp"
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
// loaded of two that are connected and healthy, or else one that is connecting, or nil. It may start to
// connect to instances that have not been needed before. The caller must release the one that it returns.
func (r Route) Pick(digests []string, tried []*Instance) *Instance {
	members := r.ByDigest[digests[0]]
	for _, digest := range digests[1:] {
		members = slices.Concat(members, r.ByDigest[digest])
	}
	for {
		best, ready := draw(members, tried, nil)
		if ready {
			if other, ready := draw(members, tried, best); ready && other.InFlight() < best.InFlight() {
				best = other
			}
		}
		if best == nil || best.acquire() {
			return best
		}
		tried = append(slices.Clip(tried), best)
	}
}

// draw returns the first member from a random place on that is connected and healthy. Failing that, it returns one that
// is not ready yet. It starts to connect to the first that it meets without a connection, so that later calls spread.
func draw(members, tried []*Instance, taken *Instance) (_ *Instance, ready bool) {
	var fresh, connecting *Instance
	start := rand.IntN(max(len(members), 1))
	for i := range members {
		member := members[(start+i)%len(members)]
		if member == taken || slices.Contains(tried, member) {
			continue
		}
		switch idle, health := member.isIdle(), member.Health(); {
		case health == Healthy && !idle:
			return member, true
		case health == Healthy && fresh == nil:
			member.connect()
			fresh = member
		case health == Connecting:
			connecting = member
		}
	}
	return cmp.Or(fresh, connecting), false
}

// Find returns the instance with this id, whatever its manifest, or nil if it gets no calls. The caller must release it.
func (r Route) Find(id string) *Instance {
	for _, members := range r.ByDigest {
		for _, member := range members {
			if member.target.ID == id && member.isFit() && member.acquire() {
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
				rank := sha256.Sum256([]byte(member.target.ID + " " + caller))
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
