package catalog

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/policy"
	"github.com/mcpfront/mcpfront/internal/status"
)

// Age says how old a manifest's claims are, in Unix microseconds. Of two claims with the same standing, the older wins.
type Age struct {
	// Created is when the fleet first saw the manifest.
	Created int64
	// Inherited holds the earlier times of the claims that the backend had already made in other manifests.
	Inherited map[string]int64
}

// since is when the backend first made a claim.
func (a Age) since(claim string) int64 { return cmp.Or(a.Inherited[claim], a.Created) }

// Source is a manifest in the catalog.
type Source struct {
	Backend, Digest string
	Manifest        *Manifest
	Age
}

// Inherit returns the times at which a backend's other manifests first made the claims of a new one.
func Inherit(manifest *Manifest, others []Source) map[string]int64 {
	earliest := map[string]int64{}
	for _, other := range others {
		for _, offer := range other.Manifest.offers {
			claim := offer.declaredClaim()
			earliest[claim] = min(cmp.Or(earliest[claim], other.since(claim)), other.since(claim))
		}
	}
	inherited := map[string]int64{}
	for _, offer := range manifest.offers {
		if claim := offer.declaredClaim(); earliest[claim] != 0 {
			inherited[claim] = earliest[claim]
		}
	}
	return inherited
}

// Entry is an offer as it is published.
type Entry struct {
	*Offer
	Backend string
	// Digests name the backend's manifests that have this very offer. Only their instances get its calls.
	// It is empty if none of them keeps the headers that the backend's settings add.
	Digests []string
	// Scopes are the backend's and the operator's.
	Scopes         []string
	ForwardHeaders []string
	// Limit bounds a call. Zero: the frontend's default.
	Limit time.Duration
	// CallerAffinity says that one caller's calls go to the same instance.
	CallerAffinity bool
	// Policies are those that select a tool.
	Policies policy.Stack

	// fixed are the arguments that its policies have taken out of the published schema.
	fixed []string
	since int64
	// madeUp marks the entry of an app that only a tool names.
	madeUp bool
	// anyScopes is set for the resource of an app. A caller needs one of these sets, of which Scopes is the smallest.
	anyScopes [][]string
	// warnings say what the other entries keep this one from doing.
	warnings []string
}

// VisibleTo reports whether a caller, who has the scopes that may allows, sees the entry in a list.
func (e *Entry) VisibleTo(may func(scopes []string) bool) bool {
	return may(e.Scopes) || slices.ContainsFunc(e.anyScopes, may)
}

func (e *Entry) scopeSets() [][]string {
	if e.anyScopes != nil {
		return e.anyScopes
	}
	return [][]string{e.Scopes}
}

// ForAppsOnly reports whether the entry is a tool that no model is to see.
func (e *Entry) ForAppsOnly() bool { return e.ui.HiddenFromModel }

// Equal reports whether two entries are the same declaration of the same backend.
func (e *Entry) Equal(other *Entry) bool { return e.Backend == other.Backend && e.hash == other.hash }

// IsReadOnly reports whether the entry is a tool that says that it changes nothing.
func (e *Entry) IsReadOnly() bool { return slices.Contains(e.hints, "read_only") }

func byKey(a, b *Entry) int { return strings.Compare(a.Key, b.Key) }

// Snapshot is the catalog at one moment.
type Snapshot struct {
	overlay    *Overlay
	generation uint64
	byKey      [kinds]map[string]*Entry
	// matchers are the templates and prefixes, the best match first.
	matchers []*Entry
	// templates holds each backend's templates in the order in which it tries
	// them. The backend knows nothing of conflicts, so those that lost one are there too.
	templates map[string][]*Entry
	views     map[string]*View
	sources   []Source
	// conflicts holds, by backend, the entries that another backend owns.
	conflicts map[string][]status.Omission
	apps      []*app
	// unlisted holds, by URI, the owners of the apps that no backend declares.
	unlisted map[string]*Entry
	// hasApps holds the backends of which a tool names an app.
	hasApps  map[string]bool
	warnings []string
	guards   map[policy.GuardTool]*Entry
	mistakes func() []Mistake
}

// Merge builds the snapshot that follows previous, which may be nil.
func Merge(previous *Snapshot, sources []Source, overlay *Overlay) *Snapshot {
	if previous == nil {
		previous = &Snapshot{}
	}
	s := &Snapshot{overlay: overlay, generation: previous.generation + 1, sources: sources, conflicts: map[string][]status.Omission{}}
	for kind := range kinds {
		s.byKey[kind] = map[string]*Entry{}
	}
	var all [kinds][]*Entry
	s.mistakes = sync.OnceValue(s.findMistakes)
	declared := s.withoutGuards(union(sources, overlay))
	s.templates = templatesByBackend(declared)
	for _, entry := range s.settleClaims(slices.Clone(declared)) {
		entry.Scopes = overlay.scopes(entry)
		if entry.Kind == Tool {
			s.addPolicies(entry, previous)
		}
		s.byKey[entry.Kind][entry.Key] = entry
		all[entry.Kind] = append(all[entry.Kind], entry)
		if entry.Kind == Template || entry.Kind == Prefix {
			s.matchers = append(s.matchers, entry)
		}
	}
	slices.SortStableFunc(s.matchers, func(a, b *Entry) int { return len(b.literal) - len(a.literal) })
	s.findApps(all[Tool], declared)
	for _, entries := range all {
		slices.SortFunc(entries, byKey)
	}
	s.views = map[string]*View{}
	s.addView("", nil, all, previous)
	for _, name := range slices.Sorted(maps.Keys(overlay.Views)) {
		s.addView(name, new(overlay.Views[name]), all, previous)
	}
	s.addInstructions()
	return s
}

// union merges each backend's manifests. Where an offer differs, the newest wins of those whose instances get calls.
func union(sources []Source, overlay *Overlay) []*Entry {
	recency := func(source Source) int64 {
		if overlay.shuns(source) {
			return source.Created - math.MaxInt64
		}
		return source.Created
	}
	slices.SortFunc(sources, func(a, b Source) int {
		return cmp.Or(strings.Compare(a.Backend, b.Backend), cmp.Compare(recency(b), recency(a)), strings.Compare(a.Digest, b.Digest))
	})
	var entries []*Entry
	ofBackend := map[string]*Entry{}
	for i, source := range sources {
		if i > 0 && source.Backend != sources[i-1].Backend {
			clear(ofBackend)
		}
		settings := overlay.Backends[source.Backend]
		for _, offer := range source.Manifest.offers {
			claim := offer.declaredClaim()
			entry := ofBackend[claim]
			if entry == nil {
				entry = &Entry{
					Offer:          offer,
					Backend:        source.Backend,
					ForwardHeaders: settings.ForwardHeaders,
					Limit:          max(cmp.Or(settings.Timeout, offer.timeout, source.Manifest.timeout), 0),
					CallerAffinity: source.Manifest.callerAffinity,
					since:          source.since(claim),
				}
				ofBackend[claim] = entry
				entries = append(entries, entry)
			}
			entry.since = min(entry.since, source.since(claim))
			if offer.hash == entry.hash && !overlay.shuns(source) {
				entry.Digests = append(entry.Digests, source.Digest)
			}
		}
	}
	return entries
}

// settleClaims returns the entries to which no other backend has a better claim, the best first.
func (s *Snapshot) settleClaims(entries []*Entry) []*Entry {
	slices.SortStableFunc(entries, func(a, b *Entry) int {
		return cmp.Or(cmp.Compare(s.overlay.standing(a), s.overlay.standing(b)), cmp.Compare(a.since, b.since))
	})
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
			s.conflicts[entry.Backend] = append(s.conflicts[entry.Backend], conflict(entry, owner))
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

// nothing is a selector that picks no entry.
var nothing = Selector{Except: &Selector{}}

// View returns the named view. One that is not there, or no longer, is empty.
func (s *Snapshot) View(name string) *View {
	if view := s.views[name]; view != nil {
		return view
	}
	return &View{snapshot: s, settings: &ViewSettings{Selector: nothing}}
}

// Generation grows with each snapshot.
func (s *Snapshot) Generation() uint64 { return s.generation }

// Count counts the entries of a kind.
func (s *Snapshot) Count(kind Kind) int { return len(s.byKey[kind]) }
