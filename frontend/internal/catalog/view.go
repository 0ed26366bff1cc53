package catalog

import (
	"encoding/binary"
	"slices"
	"strings"
)

// List is a list whose changes a client can listen to.
type List uint8

// The lists. Resources covers the templates too.
const (
	Tools     = List(Tool)
	Prompts   = List(Prompt)
	Resources = List(Resource)
	Lists     = Resources + 1
)

// String is the list's name in a notification's method.
func (l List) String() string { return Kind(l).String() + "s" }

// View is the part of a snapshot that one endpoint serves.
type View struct {
	snapshot *Snapshot
	// policy is nil for the whole catalog.
	policy  *ViewPolicy
	entries [kinds][]*Entry
	// groups is keyed by the joined scopes. A group that has become empty
	// stays, to remember when that happened.
	groups [Lists]map[string]group
}

// group is the entries of a list that need the same scopes.
type group struct {
	scopes []string
	sum    uint64
	// changed is the generation of the snapshot in which sum last changed.
	changed uint64
}

func (s *Snapshot) newView(name string, policy *ViewPolicy, all [kinds][]*Entry, previous *Snapshot) *View {
	v := &View{snapshot: s, policy: policy}
	for list := range Lists {
		v.groups[list] = map[string]group{}
	}
	for kind := range Prefix {
		groups := v.groups[min(List(kind), Resources)]
		for _, entry := range all[kind] {
			if v.holds(entry, "") {
				v.entries[kind] = append(v.entries[kind], entry)
				key := strings.Join(entry.Scopes, " ")
				groups[key] = group{entry.Scopes, groups[key].sum + entry.fingerprint(), s.generation}
			}
		}
	}
	if before := previous.views[name]; before != nil {
		for list, groups := range v.groups {
			for key, old := range before.groups[list] {
				if now := groups[key]; now.sum == old.sum {
					groups[key] = old
				} else {
					groups[key] = group{old.scopes, now.sum, s.generation}
				}
			}
		}
	}
	return v
}

// fingerprint changes with the declaration, and with the operator's prefix.
func (e *Entry) fingerprint() uint64 {
	sum := binary.LittleEndian.Uint64(e.hash[:])
	for i := range len(e.Key) - len(e.Declared) {
		sum = sum*31 + uint64(e.Key[i])
	}
	return sum
}

func (v *View) holds(entry *Entry, uri string) bool {
	return v.policy == nil || v.policy.Selects(entry, uri)
}

// Instructions are the view's own, or empty.
func (v *View) Instructions() string {
	if v.policy == nil {
		return ""
	}
	return v.policy.Instructions
}

// Entries returns the entries of a kind, sorted by key.
func (v *View) Entries(kind Kind) []*Entry { return v.entries[kind] }

// Find returns an entry by its key, or nil.
func (v *View) Find(kind Kind, key string) *Entry {
	if entry := v.snapshot.byKey[kind][key]; entry != nil && v.holds(entry, "") {
		return entry
	}
	return nil
}

// Resolve returns the entry that owns a URI, or nil, and the scopes that the URI needs.
func (v *View) Resolve(uri string) (*Entry, []string) {
	entry, readings := v.snapshot.readings(uri)
	var scopes []string
	for _, r := range readings {
		if !v.holds(r.entry, r.uri) {
			return nil, nil
		}
		if !r.foreign {
			scopes = append(scopes, r.entry.scopes...)
		}
		scopes = v.snapshot.policy.appendRuled(scopes, r.entry, r.uri)
	}
	if entry != nil && entry.Kind == Template && len(v.snapshot.policy.Rules) > 0 {
		// The reader gets the same variables from the normal form, so the rules for that apply too.
		if normal, matches := entry.template.Normalize(uri); matches {
			scopes = v.snapshot.policy.appendRuled(scopes, entry, normal)
		}
	}
	slices.Sort(scopes)
	return entry, slices.Compact(scopes)
}

// Withholds reports whether a URI has an owner, but lies outside the view or needs scopes that may denies.
func (v *View) Withholds(uri string, may func(scopes []string) bool) bool {
	if entry, scopes := v.Resolve(uri); entry != nil {
		return !may(scopes)
	}
	return v.snapshot.Resolve(uri) != nil
}

// Scopes lists every scope that an entry needs.
func (v *View) Scopes() []string {
	var scopes []string
	for _, groups := range v.groups {
		for _, group := range groups {
			if group.sum != 0 {
				scopes = append(scopes, group.scopes...)
			}
		}
	}
	slices.Sort(scopes)
	return slices.Compact(scopes)
}

// Version grows whenever the part of a list that may allows has changed.
func (v *View) Version(list List, may func(scopes []string) bool) (version uint64) {
	for _, group := range v.groups[list] {
		if may(group.scopes) {
			version = max(version, group.changed)
		}
	}
	return version
}

// Differs reports whether a list has changed, in any view, since the snapshot before this one.
func (s *Snapshot) Differs(previous *Snapshot, list List) bool {
	for _, view := range s.views {
		if view.Version(list, func([]string) bool { return true }) > previous.generation {
			return true
		}
	}
	return false
}
