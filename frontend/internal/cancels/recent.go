package cancels

import (
	"time"

	"github.com/mcpfront/mcpfront/internal/seal"
)

const (
	// generationSpan is the least time for which a digest is remembered. The most is twice that.
	generationSpan = 5 * time.Second
	// generationSize bounds the digests of one generation.
	generationSize = 50_000
)

// recent is the set of digests that were added in the last seconds. While it has
// had to drop one for lack of room, it claims to have every digest.
type recent struct {
	current, previous generation
	// began is when the current generation began.
	began time.Time
}

type generation struct {
	digests    map[seal.Digest]struct{}
	overflowed bool
}

func (r *recent) add(digest seal.Digest, now time.Time) {
	r.age(now)
	switch {
	case r.current.has(digest):
	case len(r.current.digests) == generationSize:
		r.current = generation{overflowed: true}
	case r.current.digests == nil:
		r.current.digests = map[seal.Digest]struct{}{digest: {}}
	default:
		r.current.digests[digest] = struct{}{}
	}
}

func (r *recent) has(digest seal.Digest, now time.Time) bool {
	r.age(now)
	return r.current.has(digest) || r.previous.has(digest)
}

func (r *recent) age(now time.Time) {
	switch elapsed := now.Sub(r.began); {
	case elapsed >= 2*generationSpan:
		*r = recent{began: now}
	case elapsed >= generationSpan:
		*r = recent{previous: r.current, began: r.began.Add(generationSpan)}
	}
}

func (g generation) has(digest seal.Digest) bool {
	_, found := g.digests[digest]
	return found || g.overflowed
}
