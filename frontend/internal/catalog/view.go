package catalog

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpfront/mcpfront/internal/uritemplate"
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
	// name is empty, and settings is nil, for the whole catalog.
	name     string
	settings *ViewSettings
	entries  [kinds][]*Entry
	// groups is keyed by the joined scopes. A group that has become empty
	// stays, to remember when that happened.
	groups [Lists]map[string]group
	// aliases holds tools by the names that they answer to besides their keys.
	aliases map[string]*Entry
	// apps is keyed by URI.
	apps     map[string]*appAccess
	sections []section
	// listed are the tools of its list. withTaskTools also has those that the frontend adds for tasks, if taskBackends is not empty.
	listed, withTaskTools []*Entry
	taskBackends          []string
	// finder is nil unless the view searches.
	finder *finder
}

// group is the entries of a list that need the same scopes.
type group struct {
	scopes []string
	sum    uint64
	// changed is the generation of the snapshot in which sum last changed.
	changed uint64
}

// addView builds a view. The whole catalog must come first, as it settles the scopes of the apps' resources.
func (s *Snapshot) addView(name string, settings *ViewSettings, all [kinds][]*Entry, previous *Snapshot) {
	v := &View{snapshot: s, name: name, settings: settings}
	s.views[name] = v
	v.addApps()
	for uri, access := range v.apps {
		if settings == nil && s.byKey[Resource][uri] == access.entry {
			access.entry.Scopes, access.entry.anyScopes = access.scopes[0], access.scopes
		}
	}
	v.addEntries(all)
	v.addSearch()
	v.addGroups(previous.views[name])
	v.addAliases()
	v.addTaskTools()
	v.warnOfApps()
}

func (v *View) addEntries(all [kinds][]*Entry) {
	for kind := range Prefix {
		for _, entry := range all[kind] {
			if v.holds(entry, "") {
				v.entries[kind] = append(v.entries[kind], entry)
			}
		}
	}
	v.listed = v.entries[Tool]
	for _, prefix := range all[Prefix] {
		if prefix.listed && v.mayHoldResourcesOf(prefix) {
			v.entries[Prefix] = append(v.entries[Prefix], prefix)
		}
	}
}

// addGroups fills v.groups. before is the same view in the previous snapshot, or nil.
func (v *View) addGroups(before *View) {
	s := v.snapshot
	for list := range Lists {
		v.groups[list] = map[string]group{}
	}
	add := func(list List, scopes []string, sum uint64) {
		key := strings.Join(scopes, " ")
		v.groups[list][key] = group{scopes, v.groups[list][key].sum + sum, s.generation}
	}
	for kind, entries := range [][]*Entry{Tool: v.listed, Prompt: v.entries[Prompt], Resource: v.entries[Resource], Template: v.entries[Template], Prefix: v.entries[Prefix]} {
		for _, entry := range entries {
			for _, scopes := range entry.scopeSets() {
				add(min(List(kind), Resources), scopes, entry.fingerprint())
			}
		}
	}
	if v.finder != nil {
		// Of the tools that are only found, the list shows just which backends have any, and whether any has tasks.
		for _, part := range v.finder.shares {
			add(Tools, v.finder.scopes[part.group], checksum(fmt.Append(nil, part.backend, part.hasTasks)))
		}
	}
	if before != nil {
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
}

// warn notes a problem that an entry has in this view, unless it has the same in the whole catalog.
func (v *View) warn(entry *Entry, format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	if slices.Contains(entry.warnings, warning) {
		return
	}
	if v.name != "" {
		warning = fmt.Sprintf("in the view %q, %s", v.name, warning)
	}
	entry.warnings = append(entry.warnings, warning)
}

// fingerprint changes with the declaration, and with the operator's prefix and policies.
func (e *Entry) fingerprint() uint64 {
	sum := binary.LittleEndian.Uint64(e.hash[:]) + e.edited
	for i := range len(e.Key) - len(e.Declared) {
		sum = sum*31 + uint64(e.Key[i])
	}
	return sum
}

// holds passes over a former name that another backend has published, so that no tool gets into a view under another's name.
func (v *View) holds(entry *Entry, uri string) bool {
	if v.settings == nil {
		return true
	}
	var uris, spellings []string
	if uri != "" {
		// A backend decodes a template's values, and no other way to write a URI may get round an exception.
		uris = []string{uri, uritemplate.Unescape(uri)}
		spellings = slices.Concat(uris, otherForms(entry, uri))
	}
	return v.settings.picks(entry, v.snapshot.unclaimedFormerNames(entry), uris, spellings)
}

func (v *View) holdsAll(readings []reading) bool {
	return !slices.ContainsFunc(readings, func(r reading) bool { return !v.holds(r.entry, r.uri) })
}

// Entries returns the entries of a kind, sorted by key. Of the prefixes, it returns only those whose resources a backend lists.
func (v *View) Entries(kind Kind) []*Entry { return v.entries[kind] }

// ListedTools returns the tools of the view's list, sorted by key. hasTasks reports whether the client has the tasks extension.
func (v *View) ListedTools(hasTasks func() bool) []*Entry {
	if len(v.taskBackends) > 0 && !hasTasks() {
		return v.withTaskTools
	}
	return v.listed
}

// Find returns an entry by its key, or else a tool by an alias, or nil.
func (v *View) Find(kind Kind, key string) *Entry {
	if entry := v.snapshot.byKey[kind][key]; entry != nil && v.holds(entry, "") {
		return entry
	}
	if kind == Tool {
		return v.aliases[key]
	}
	return nil
}

// Resolve returns the entry that reads a URI, or nil, and the scopes that the URI needs.
// Where any of several sets of scopes is enough, it prefers one that may allows.
func (v *View) Resolve(uri string, may func(scopes []string) bool) (*Entry, []string) {
	if access := v.apps[uri]; access != nil {
		return access.entry, access.scopesFor(may)
	}
	entry, readings := v.snapshot.readings(uri)
	if entry == nil || !v.holdsAll(readings) {
		return nil, nil
	}
	scopes := v.snapshot.scopesOf(entry, uri, readings)
	if v.snapshot.hasApps[entry.Backend] {
		scopes = v.snapshot.appendAppScopes(scopes, readings, may)
	}
	return entry, sortedSet(scopes)
}

// Withholds reports whether a URI has an owner, but lies outside the view or needs scopes that may denies.
func (v *View) Withholds(uri string, may func(scopes []string) bool) bool {
	if entry, scopes := v.Resolve(uri, may); entry != nil {
		return !may(scopes) || v.servesCopy(uri)
	}
	return v.snapshot.Resolve(uri) != nil
}

// MayListen reports whether a caller can be told of the changes of a URI.
func (v *View) MayListen(uri string, may func(scopes []string) bool) bool {
	entry, scopes := v.Resolve(uri, may)
	return entry != nil && may(scopes) && !v.servesCopy(uri)
}

// servesCopy reports whether the view reads an app from another backend than the
// URI's owner. The changes that are reported for that URI are still the owner's.
func (v *View) servesCopy(uri string) bool {
	access := v.apps[uri]
	return access != nil && access.entry != v.snapshot.Resolve(uri)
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
	return sortedSet(scopes)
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
