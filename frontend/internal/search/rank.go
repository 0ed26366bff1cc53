package search

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"
)

// Corpus is the indexes that one endpoint searches.
type Corpus struct {
	parts []part
	// groups has a number for each tool of each part. See [Corpus.Add].
	groups []int32
	// sizes counts the tools of each group.
	sizes []int
}

type part struct {
	Index
	// first is the number of its first tool.
	first int
}

// Absent is the group of a tool that nobody can find.
const Absent = -1

// Add adds an index. Its tools get the next numbers, starting from zero. groups has
// the group of each, which is a small number that the tools share which the same callers may find.
func (c *Corpus) Add(index *Index, groups []int32) {
	c.parts, c.groups = append(c.parts, part{*index, len(c.groups)}), append(c.groups, groups...)
	for _, group := range groups {
		for int(group) >= len(c.sizes) {
			c.sizes = append(c.sizes, 0)
		}
		if group != Absent {
			c.sizes[group]++
		}
	}
}

// hit is a tool that has a term.
type hit struct {
	tool   int32
	weight float32
}

// tally is the working memory of one search.
type tally struct {
	// scores and strongest have a figure for each tool.
	scores, strongest []float32
	hits              []hit
}

var tallies = sync.Pool{New: func() any { return new(tally) }}

// Rank returns the numbers of the tools that fit a query best, the best first, and of equals the lowest number.
// visible says for each group whether its tools may be found.
func (c *Corpus) Rank(query string, limit int, visible []bool) []int {
	total := 0
	for group, size := range c.sizes {
		if visible[group] {
			total += size
		}
	}
	t := tallies.Get().(*tally)
	defer tallies.Put(t)
	t.scores, t.strongest = append(t.scores[:0], make([]float32, len(c.groups))...), append(t.strongest[:0], make([]float32, len(c.groups))...)
	for _, w := range parse(query) {
		t.hits = c.appendHits(t.hits[:0], w.term, 1, visible)
		if others := synonyms[w.term]; others != nil {
			for _, other := range others {
				t.hits = c.appendHits(t.hits, other.term, other.weight, visible)
			}
			t.keepStrongest()
		}
		t.score(w.weight, total)
	}
	return best(t.scores, limit)
}

// appendHits appends the visible tools that have a term. Their weights are at most share.
func (c *Corpus) appendHits(hits []hit, wanted term, share float32, visible []bool) []hit {
	share /= math.MaxUint8
	for i := range c.parts {
		p := &c.parts[i]
		postings := p.postingsOf(wanted)
		for tool, at := p.first, 0; at < len(postings); at++ {
			distance, size := uint64(postings[at]), 1
			if distance >= 0x80 {
				distance, size = binary.Uvarint(postings[at:])
			}
			tool, at = tool+int(distance), at+size
			if group := c.groups[tool]; group != Absent && visible[group] {
				hits = append(hits, hit{int32(tool), share * float32(postings[at])})
			}
		}
	}
	return hits
}

// keepStrongest leaves one hit for each tool.
func (t *tally) keepStrongest() {
	for _, h := range t.hits {
		t.strongest[h.tool] = max(t.strongest[h.tool], h.weight)
	}
	kept := t.hits[:0]
	for _, h := range t.hits {
		if h.weight = t.strongest[h.tool]; h.weight > 0 {
			kept, t.strongest[h.tool] = append(kept, h), 0
		}
	}
	t.hits = kept
}

// score adds the hits of one wish to their tools' scores. They count for more, the fewer they are among the total.
func (t *tally) score(weight float64, total int) {
	// A tool counts as having a term only as far as that matters to it. Otherwise "list"
	// would be worthless in an API that mentions it in the small print of every tool.
	var having float64
	for _, h := range t.hits {
		having += float64(h.weight)
	}
	rarity, scores := float32(weight*math.Log(1+(float64(total)-having+0.5)/(having+0.5))), t.scores
	for _, h := range t.hits {
		scores[h.tool] += rarity * h.weight
	}
}

func best(scores []float32, limit int) (tools []int) {
	var least float32
	for tool, score := range scores {
		if score <= least {
			continue
		}
		at := len(tools)
		for at > 0 && scores[tools[at-1]] < score {
			at--
		}
		if tools = slices.Insert(tools, at, tool); len(tools) >= limit {
			tools, least = tools[:limit], scores[tools[limit-1]]
		}
	}
	return tools
}
