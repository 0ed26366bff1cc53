// Package search ranks tools by the words of a request, with BM25F. Each manifest has an
// index of its own, in which a tool's weights depend on no other tool. So indexes can be
// searched together, and the tools that a caller cannot see have no bearing on what it finds.
package search

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/mcpfront/mcpfront/internal/schema"
)

// Tool is what can be found of a tool.
type Tool struct {
	Backend, Name, Title, Description string
	// InputSchema is valid JSON.
	InputSchema []byte
}

// field is a part of a tool whose words count alike.
type field struct {
	weight float64
	// usualLength is the number of words at which each has the plain weight. In a longer field it counts for less.
	usualLength float64
}

var (
	backendField     = field{1, 1}
	nameField        = field{4, 4}
	titleField       = field{2, 3}
	descriptionField = field{1, 15}
	// The parameters' fields are for the arguments themselves. Whatever lies inside those is nested.
	parameterField = field{1, 8}
	valueField     = field{1, 10}
	remarkField    = field{0.3, 40}
	nestedField    = field{0.3, 40}
)

// These are BM25's k1 and b.
const (
	saturation  = 2.0
	lengthShare = 0.75
)

// Index holds the tools of one manifest, by their places in it. It is never changed.
type Index struct {
	// slots is a hash table in which a term stands at its own place, or at the next free one.
	// It takes less than half of a map's memory, and a search looks into hundreds of indexes for each word.
	slots  []slot
	places int
	// A posting is the distance to the tool of the one before as a varint, and then a byte for the weight.
	postings []byte
}

// slot says where a term's postings start. They end where those of the next slot do, so a free slot has none.
type slot struct {
	// check is the half of the term that has no part in its place.
	check, start uint32
}

// NewIndex indexes tools, in time that is linear in their size.
func NewIndex(tools []Tool) *Index {
	type list struct {
		postings []byte
		last     int
	}
	lists, size := map[term]list{}, 0
	r := reader{stems: stemmer{}, counts: map[term]float64{}}
	for place, tool := range tools {
		r.read(tool)
		for found, count := range r.counts {
			l := lists[found]
			size -= len(l.postings)
			l.postings = append(binary.AppendUvarint(l.postings, uint64(place-l.last)), byte(math.Ceil(math.MaxUint8*count/(count+saturation))))
			l.last, size = place, size+len(l.postings)
			lists[found] = l
		}
	}
	places := len(lists)*5/4 + 1
	index := &Index{slots: make([]slot, 0, places+32), postings: make([]byte, 0, size), places: places}
	for _, found := range slices.Sorted(maps.Keys(lists)) {
		index.padTo(index.placeOf(found))
		index.slots = append(index.slots, slot{uint32(found), uint32(len(index.postings))})
		index.postings = append(index.postings, lists[found].postings...)
	}
	index.padTo(max(places, len(index.slots)) + 2)
	return index
}

// placeOf grows with the term.
func (x *Index) placeOf(t term) int { return int(t >> 32 * term(x.places) >> 32) }

func (x *Index) padTo(length int) {
	for len(x.slots) < length {
		x.slots = append(x.slots, slot{start: uint32(len(x.postings))})
	}
}

func (x *Index) postingsOf(wanted term) []byte {
	for at := x.placeOf(wanted); x.slots[at].start < x.slots[at+1].start; at++ {
		if x.slots[at].check == uint32(wanted) {
			return x.postings[x.slots[at].start:x.slots[at+1].start]
		}
	}
	return nil
}

// reader counts the terms of one tool after another.
type reader struct {
	stems  stemmer
	counts map[term]float64
	// found and compounds are those of one field.
	found, compounds []term
}

// read replaces r.counts with a tool's.
func (r *reader) read(tool Tool) {
	clear(r.counts)
	r.add(descriptionField, false, tool.Description)
	r.add(backendField, true, tool.Backend)
	r.add(nameField, true, tool.Name)
	r.add(titleField, true, tool.Title)
	own, nested := schema.Vocabulary(tool.InputSchema)
	r.add(parameterField, false, own.Names...)
	r.add(valueField, false, own.Values...)
	r.add(remarkField, false, own.Descriptions...)
	r.add(nestedField, false, slices.Concat(nested.Names, nested.Values, nested.Descriptions)...)
}

// add counts a field's words. Neighbours in camel case, or with allPairs any neighbours, count as one word too: "ConfigMap" is also "configmap".
func (r *reader) add(f field, allPairs bool, texts ...string) {
	r.found, r.compounds = r.found[:0], r.compounds[:0]
	for _, text := range texts {
		var before word
		for w := range words(text) {
			if !stopWords[w.text] {
				r.found = append(r.found, r.stems.term(w.text))
			}
			if before.joins(w) && (allPairs || w.glued) {
				r.compounds = append(r.compounds, r.stems.term(before.text+w.text))
			}
			before = w
		}
	}
	each := f.weight / (1 - lengthShare + lengthShare*float64(len(r.found))/f.usualLength)
	for _, found := range append(r.found, r.compounds...) {
		r.counts[found] += each
	}
}

// joins reports whether a word and the next may be written as one.
func (w word) joins(next word) bool { return w.text != "" && !w.ideographic && !next.ideographic }
