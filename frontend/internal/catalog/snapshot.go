package catalog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/internal/status"
)

// Source is a manifest in the catalog.
type Source struct {
	Backend  *instances.Backend
	Manifest *Manifest
	Digest   string
	Pool     *instances.Pool
	// Created is when the fleet first saw it, in Unix microseconds.
	Created int64
	// Inherited holds the earlier times of the [Manifest.Claims] that it took
	// over from the backend's other manifests.
	Inherited map[string]int64
}

// Since is when the backend first made a claim of this manifest.
func (s *Source) Since(claim string) int64 { return cmp.Or(s.Inherited[claim], s.Created) }

// Entry is an offer as it is published.
type Entry struct {
	*Offer
	Backend *instances.Backend
	// Pools hold the instances that have this very offer.
	Pools []*instances.Pool
	// Scopes are the backend's and the operator's.
	Scopes         []string
	ForwardHeaders []string
	// Limit bounds a call. Zero: the frontend's default.
	Limit time.Duration

	since int64
}

// Snapshot is the catalog at one moment.
type Snapshot struct {
	policy     *Policy
	generation uint64
	byKey      [kinds]map[string]*Entry
	// matchers are the templates and prefixes, the best match first.
	matchers []*Entry
	// templates holds each backend's templates in the order in which it tries
	// them. The backend knows nothing of conflicts, so those that lost one are there too.
	templates map[*instances.Backend][]*Entry
	views     map[string]*View
	sources   []Source
	// conflicts holds, by backend, the entries that another backend owns.
	conflicts map[string][]status.Omission
}

// Merge builds the snapshot that follows previous, which may be nil.
func Merge(previous *Snapshot, sources []Source, policy *Policy) *Snapshot {
	if previous == nil {
		previous = &Snapshot{}
	}
	s := &Snapshot{policy: policy, generation: previous.generation + 1, sources: sources, conflicts: map[string][]status.Omission{}}
	for kind := range kinds {
		s.byKey[kind] = map[string]*Entry{}
	}
	var all [kinds][]*Entry
	declared := union(sources, policy)
	s.templates = templatesByBackend(declared)
	for _, entry := range s.settleClaims(declared) {
		entry.Scopes = policy.scopes(entry, "")
		s.byKey[entry.Kind][entry.Key] = entry
		all[entry.Kind] = append(all[entry.Kind], entry)
		if entry.Kind == Template || entry.Kind == Prefix {
			s.matchers = append(s.matchers, entry)
		}
	}
	slices.SortStableFunc(s.matchers, func(a, b *Entry) int { return len(b.literal) - len(a.literal) })
	for _, entries := range all {
		slices.SortFunc(entries, func(a, b *Entry) int { return strings.Compare(a.Key, b.Key) })
	}
	s.views = map[string]*View{"": s.newView("", nil, all, previous)}
	for name, view := range policy.Views {
		s.views[name] = s.newView(name, &view, all, previous)
	}
	return s
}

// union merges each backend's manifests. Where an offer differs, the newest wins.
func union(sources []Source, policy *Policy) []*Entry {
	slices.SortFunc(sources, func(a, b Source) int {
		return cmp.Or(strings.Compare(a.Backend.Name, b.Backend.Name), cmp.Compare(b.Created, a.Created), strings.Compare(a.Digest, b.Digest))
	})
	var entries []*Entry
	ofBackend := map[string]*Entry{}
	for i, source := range sources {
		if i > 0 && source.Backend != sources[i-1].Backend {
			clear(ofBackend)
		}
		settings := policy.Backends[source.Backend.Name]
		for _, offer := range source.Manifest.offers {
			claim := offer.declaredClaim()
			entry := ofBackend[claim]
			if entry == nil {
				entry = &Entry{
					Offer:          offer,
					Backend:        source.Backend,
					ForwardHeaders: settings.ForwardHeaders,
					Limit:          max(cmp.Or(settings.Timeout, offer.Timeout, source.Manifest.timeout), 0),
					since:          source.Since(claim),
				}
				ofBackend[claim] = entry
				entries = append(entries, entry)
			}
			entry.since = min(entry.since, source.Since(claim))
			if offer.hash == entry.hash {
				entry.Pools = append(entry.Pools, source.Pool)
			}
		}
	}
	return entries
}

// settleClaims returns, oldest first, the entries that no other backend claimed earlier.
func (s *Snapshot) settleClaims(entries []*Entry) []*Entry {
	slices.SortStableFunc(entries, func(a, b *Entry) int { return cmp.Compare(a.since, b.since) })
	owners := make(map[string]*Entry, len(entries))
	var prefixes []*Entry
	return slices.DeleteFunc(entries, func(entry *Entry) bool {
		owner := owners[entry.claim]
		for _, prefix := range prefixes {
			if prefix.Backend != entry.Backend && strings.HasPrefix(entry.literal, prefix.literal) {
				owner = prefix
			}
		}
		if owner != nil && owner.Backend != entry.Backend {
			s.conflicts[entry.Backend.Name] = append(s.conflicts[entry.Backend.Name], conflict(entry, owner))
			return true
		}
		owners[entry.claim] = entry
		if entry.Kind == Prefix {
			prefixes = append(prefixes, entry)
		}
		return false
	})
}

// HasView reports whether there is such a view. The whole catalog has the empty name.
func (s *Snapshot) HasView(name string) bool { return s.views[name] != nil }

// View returns the named view. One that is not there, or no longer, is empty.
func (s *Snapshot) View(name string) *View {
	if view := s.views[name]; view != nil {
		return view
	}
	return &View{snapshot: s, policy: &ViewPolicy{}}
}

// Generation grows with each snapshot.
func (s *Snapshot) Generation() uint64 { return s.generation }

// Count counts the entries of a kind.
func (s *Snapshot) Count(kind Kind) int { return len(s.byKey[kind]) }
