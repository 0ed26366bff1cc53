package catalog

import (
	"slices"
	"strings"
	"sync"

	"github.com/mcpfront/mcpfront/frontend/internal/search"
)

// toolIndex keeps the index of one manifest's tools.
type toolIndex struct {
	mu    sync.Mutex
	index *search.Index
	// stamp stands for the arguments that policies had taken out of the tools.
	stamp uint64
}

// index returns a source's index, and for each of its places the published tool, or nil.
func (s *Snapshot) index(source Source) (_ *search.Index, published []*Entry) {
	var offers []*Offer
	var stamp uint64
	for _, offer := range source.Manifest.offers {
		if offer.Kind != Tool {
			continue
		}
		tool := s.byKey[Tool][offer.Key]
		if tool == nil || tool.Backend != source.Backend || tool.hash != offer.hash {
			tool = nil
		} else if len(tool.fixed) > 0 {
			offer, stamp = tool.Offer, stamp+tool.edited
		}
		offers, published = append(offers, offer), append(published, tool)
	}
	kept := source.Manifest.index
	kept.mu.Lock()
	defer kept.mu.Unlock()
	if kept.index == nil || kept.stamp != stamp {
		tools := make([]search.Tool, len(offers))
		for i, o := range offers {
			tools[i] = search.Tool{Backend: source.Backend, Name: o.Key, Title: o.title, Description: o.report.Description, InputSchema: o.report.InputSchema}
		}
		kept.index, kept.stamp = search.NewIndex(tools), stamp
	}
	return kept.index, published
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
		index, published := s.index(source)
		groups := make([]int32, len(published))
		for i, tool := range published {
			group, isWanted := wanted[tool]
			if delete(wanted, tool); !isWanted {
				group = search.Absent
			}
			groups[i] = group
		}
		corpus.Add(index, groups)
		tools = append(tools, published...)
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
