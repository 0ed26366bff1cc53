package catalog

import (
	"slices"
	"strings"
	"sync"

	"github.com/mcpfront/mcpfront/frontend/internal/search"
)

// toolIndex is the index of one manifest's tools.
type toolIndex struct {
	once sync.Once
	*search.Index
	// tools are in the index's order.
	tools []*Offer
}

func (s Source) index() *toolIndex {
	index := s.Manifest.index
	index.once.Do(func() {
		var tools []search.Tool
		for _, offer := range s.Manifest.offers {
			if offer.Kind == Tool {
				index.tools = append(index.tools, offer)
				tools = append(tools, search.Tool{
					Backend: s.Backend, Name: offer.Key, Title: offer.title, Description: offer.report.Description, InputSchema: offer.report.InputSchema,
				})
			}
		}
		index.Index = search.NewIndex(tools)
	})
	return index
}

// finder searches the tools of one view that a model may call.
type finder struct {
	// scopes has each set of scopes that a tool needs. A tool's group is the place of its set.
	scopes [][]string
	groups map[string]int32
	// shares is sorted by backend.
	shares []*share
	// corpus joins the indexes at the first search. It also returns the tool for each of the corpus's numbers.
	corpus func() (*search.Corpus, []*Entry)
}

// share is the tools of one backend that are in one group.
type share struct {
	backend  string
	group    int32
	tools    []*Entry
	hasTasks bool
}

func newFinder(v *View) *finder {
	f := &finder{groups: map[string]int32{}}
	type place struct {
		backend string
		group   int32
	}
	shares := map[place]*share{}
	for _, tool := range v.entries[Tool] {
		if tool.ForAppsOnly() {
			continue
		}
		at := place{tool.Backend, f.groupOf(tool)}
		if shares[at] == nil {
			shares[at] = &share{backend: at.backend, group: at.group}
			f.shares = append(f.shares, shares[at])
		}
		part := shares[at]
		part.tools, part.hasTasks = append(part.tools, tool), part.hasTasks || tool.Task != 0
	}
	slices.SortStableFunc(f.shares, func(a, b *share) int { return strings.Compare(a.backend, b.backend) })
	f.corpus = sync.OnceValues(func() (*search.Corpus, []*Entry) { return f.join(v.snapshot) })
	return f
}

func (f *finder) groupOf(tool *Entry) int32 {
	key := strings.Join(tool.Scopes, " ")
	group, known := f.groups[key]
	if !known {
		group = int32(len(f.scopes))
		f.groups[key], f.scopes = group, append(f.scopes, tool.Scopes)
	}
	return group
}

// join finds each tool in the index of the first manifest that declares it as it is published.
func (f *finder) join(s *Snapshot) (corpus *search.Corpus, tools []*Entry) {
	corpus = &search.Corpus{}
	wanted, backends := map[*Entry]int32{}, map[string]bool{}
	for _, part := range f.shares {
		backends[part.backend] = true
		for _, tool := range part.tools {
			wanted[tool] = part.group
		}
	}
	for _, source := range s.sources {
		if !backends[source.Backend] {
			continue
		}
		index := source.index()
		groups := make([]int32, len(index.tools))
		for i, offer := range index.tools {
			tool := s.byKey[Tool][offer.Key]
			group, isWanted := wanted[tool]
			if isWanted && tool.Backend == source.Backend && tool.hash == offer.hash {
				delete(wanted, tool)
			} else {
				group = search.Absent
			}
			groups[i], tools = group, append(tools, tool)
		}
		corpus.Add(index.Index, groups)
	}
	return corpus, tools
}

// Search returns the tools that fit a query best, of those that may allows. A query that is a tool's name finds that one first.
// The view must search.
func (v *View) Search(query string, limit int, may func(scopes []string) bool) (found []*Entry) {
	visible := make([]bool, len(v.finder.scopes))
	for group, scopes := range v.finder.scopes {
		visible[group] = may(scopes)
	}
	if named := v.Find(Tool, strings.TrimSpace(query)); named != nil && !named.ForAppsOnly() && may(named.Scopes) {
		found = append(found, named)
	}
	corpus, tools := v.finder.corpus()
	for _, number := range corpus.Rank(query, limit, visible) {
		if len(found) < limit && !slices.Contains(found, tools[number]) {
			found = append(found, tools[number])
		}
	}
	return found
}

// Backend is what a caller can find of one backend.
type Backend struct {
	Name  string
	Count int
	// Examples name a few of its tools.
	Examples []string
}

// examples is how many tools stand for a backend.
const examples = 3

// Backends returns, by name, those of which a search can find a tool that may allows. The view must search.
func (v *View) Backends(may func(scopes []string) bool) (backends []Backend) {
	for _, part := range v.finder.shares {
		if !may(v.finder.scopes[part.group]) {
			continue
		}
		if len(backends) == 0 || backends[len(backends)-1].Name != part.backend {
			backends = append(backends, Backend{Name: part.backend})
		}
		backend := &backends[len(backends)-1]
		backend.Count += len(part.tools)
		// The names are sorted, so those at even distances show more of the range than the first ones would.
		for i, n := 0, min(examples-len(backend.Examples), len(part.tools)); i < n; i++ {
			backend.Examples = append(backend.Examples, part.tools[(2*i+1)*len(part.tools)/(2*n)].Key)
		}
	}
	return backends
}
