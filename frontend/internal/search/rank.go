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
	*Index
	// first is the number of its first tool.
	first int
}

// Absent is the group of a tool that nobody can find.
const Absent = -1

// Add adds an index. Its tools get the next numbers, starting from zero. groups has
// the group of each, which is a small number that the tools share which the same callers may find.
func (c *Corpus) Add(index *Index, groups []int32) {
	c.parts, c.groups = append(c.parts, part{index, len(c.groups)}), append(c.groups, groups...)
	for _, group := range groups {
		for int(group) >= len(c.sizes) {
			c.sizes = append(c.sizes, 0)
		}
		if group != Absent {
			c.sizes[group]++
		}
	}
}

// tally is the working memory of one search.
type tally struct {
	scores []float32
	// weights has, for the present wish, each tool's best weight. The tools in touched have one.
	weights []uint8
	touched []int32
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
	t.scores, t.weights = append(t.scores[:0], make([]float32, len(c.groups))...), append(t.weights[:0], make([]uint8, len(c.groups))...)
	for _, w := range parse(query) {
		t.touched = t.touched[:0]
		c.collect(t, w.term, 1, visible)
		for _, synonym := range synonyms[w.term] {
			c.collect(t, synonym, synonymWeight, visible)
		}
		// A tool counts as having a term only as far as that matters to it. Otherwise "list"
		// would be worthless in an API that mentions it in the small print of every tool.
		sum := 0
		for _, tool := range t.touched {
			sum += int(t.weights[tool])
		}
		having := float64(sum) / math.MaxUint8
		rarity := float32(w.weight * math.Log(1+(float64(total)-having+0.5)/(having+0.5)))
		for _, tool := range t.touched {
			t.scores[tool] += rarity * float32(t.weights[tool])
			t.weights[tool] = 0
		}
	}
	return best(t.scores, limit)
}

// collect notes the visible tools that have a term.
func (c *Corpus) collect(t *tally, wanted term, share float64, visible []bool) {
	scale := uint32(share * (1 << 8))
	for _, p := range c.parts {
		for tool, postings := p.first, p.postingsOf(wanted); len(postings) > 0; {
			distance, size := uint64(postings[0]), 1
			if distance >= 0x80 {
				distance, size = binary.Uvarint(postings)
			}
			weight := uint8(max(uint32(postings[size])*scale>>8, 1))
			tool, postings = tool+int(distance), postings[size+1:]
			if group := c.groups[tool]; group == Absent || !visible[group] {
				continue
			}
			if t.weights[tool] == 0 {
				t.touched = append(t.touched, int32(tool))
			}
			t.weights[tool] = max(t.weights[tool], weight)
		}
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
