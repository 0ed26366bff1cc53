package catalog

import (
	"cmp"
	"slices"

	"github.com/mcpfront/mcpfront/internal/uritemplate"
)

// app is a ui:// resource of the MCP Apps extension, as one backend serves it. It
// goes wherever a tool of that backend which names it goes, and needs that tool's scopes.
type app struct {
	uri string
	// entry reads it. If the backend has not declared the URI, entry is made up, and is in no list.
	entry *Entry
	// readings are the ways in which the backend may understand the URI.
	readings []reading
	tools    []*Entry
}

// appAccess is how a view lets callers read an app.
type appAccess struct {
	entry *Entry
	// scopes has a set for each tool that names the app, the smallest first. One set is enough.
	scopes [][]string
}

// scopesFor returns a set of scopes that may allows, or else the smallest.
func (a *appAccess) scopesFor(may func([]string) bool) []string {
	return a.scopes[max(slices.IndexFunc(a.scopes, may), 0)]
}

// findApps fills s.apps, s.unlisted and s.hasApps. tools are the published ones, the oldest
// claim first. declared holds the entries that lost a conflict too.
func (s *Snapshot) findApps(tools, declared []*Entry) {
	type place struct{ backend, uri string }
	resources, found := map[place]*Entry{}, map[place]*app{}
	for _, entry := range declared {
		if entry.Kind == Resource {
			resources[place{entry.Backend, entry.Key}] = entry
		}
	}
	s.unlisted, s.hasApps = map[string]*Entry{}, map[string]bool{}
	for _, tool := range tools {
		at := place{tool.Backend, tool.ui.URI}
		if at.uri == "" {
			continue
		}
		s.hasApps[at.backend] = true
		if found[at] == nil {
			if found[at] = s.newApp(tool, resources[at]); found[at] == nil {
				continue
			}
			s.apps = append(s.apps, found[at])
		}
		a := found[at]
		a.tools = append(a.tools, tool)
		if a.entry.madeUp {
			a.entry.Digests = sortedSet(append(a.entry.Digests, tool.Digests...))
		}
	}
}

// newApp returns the app of a tool, or nil if the tool's backend cannot serve it.
// resource is that backend's declaration of the URI, or nil.
func (s *Snapshot) newApp(tool, resource *Entry) *app {
	uri := tool.ui.URI
	owner, readings := s.readings(uri)
	switch {
	case owner != nil && owner.Backend == tool.Backend:
		return &app{uri: uri, entry: owner, readings: readings}
	case resource != nil:
		return &app{uri: uri, entry: resource, readings: s.withDecoded(resource, []reading{{entry: resource, uri: uri}})}
	case owner != nil:
		return nil
	}
	entry := &Entry{
		Offer:   &Offer{Kind: Resource, Declared: uri, Key: uri},
		Backend: tool.Backend, ForwardHeaders: tool.ForwardHeaders, Limit: tool.Limit, CallerAffinity: tool.CallerAffinity, madeUp: true,
	}
	readings = append(s.lenientReadings(entry, uri), reading{entry: entry, uri: uri})
	if slices.ContainsFunc(readings, func(r reading) bool { return climbs(r.uri) }) {
		return nil
	}
	s.unlisted[uri] = cmp.Or(s.unlisted[uri], entry)
	return &app{uri: uri, entry: entry, readings: s.withDecoded(entry, readings)}
}

// addApps fills v.apps. Where several backends serve one URI, as two copies of a
// server do, a view that lacks the URI's owner serves the app of a tool that it has.
func (v *View) addApps() {
	v.apps = map[string]*appAccess{}
	var others []*app
	for _, a := range v.snapshot.apps {
		switch {
		case v.snapshot.Resolve(a.uri) != a.entry:
			others = append(others, a)
		case v.holdsAll(a.readings):
			v.addApp(a, a.tools)
		default:
			v.addApp(a, v.held(a.tools))
		}
	}
	for _, a := range others {
		owner, readings := v.snapshot.readings(a.uri)
		if v.apps[a.uri] == nil && (owner == nil || !v.holdsAll(readings)) {
			v.addApp(a, v.held(a.tools))
		}
	}
}

// addApp lets those read an app who may use one of these tools, and have the scopes that its URI needs.
func (v *View) addApp(a *app, tools []*Entry) {
	if len(tools) > 0 {
		v.apps[a.uri] = &appAccess{a.entry, scopesThrough(tools, v.snapshot.scopesOf(a.entry, a.uri, a.readings))}
	}
}

func (v *View) held(tools []*Entry) []*Entry {
	return slices.DeleteFunc(slices.Clone(tools), func(tool *Entry) bool { return !v.holds(tool, "") })
}

// scopesThrough adds each tool's scopes to those that an app needs by itself.
func scopesThrough(tools []*Entry, own []string) (sets [][]string) {
	for _, tool := range tools {
		sets = append(sets, sortedSet(slices.Concat(own, tool.Scopes)))
	}
	slices.SortFunc(sets, func(a, b []string) int { return cmp.Or(len(a)-len(b), slices.Compare(a, b)) })
	return slices.CompactFunc(sets, slices.Equal)
}

// appendAppScopes appends the scopes of each app of which a reading is another spelling.
func (s *Snapshot) appendAppScopes(scopes []string, readings []reading, may func([]string) bool) []string {
	apps := s.views[""].apps
	for _, r := range readings {
		spellings := []string{r.uri, uritemplate.Unescape(r.uri)}
		if r.entry.Kind == Template {
			normal, _ := r.entry.template.Normalize(r.uri)
			spellings = append(spellings, normal)
		}
		for _, spelling := range spellings {
			if access := apps[spelling]; access != nil && access.entry.Backend == r.entry.Backend {
				scopes = append(scopes, access.scopesFor(may)...)
			}
		}
	}
	return scopes
}

// warnOfApps says where an app of one of the view's tools would not work.
func (v *View) warnOfApps() {
	showing := map[string]bool{}
	for _, tool := range v.entries[Tool] {
		if tool.ui.URI == "" {
			continue
		}
		showing[tool.Backend] = true
		reader, _ := v.Resolve(tool.ui.URI, func([]string) bool { return true })
		switch owner := v.snapshot.Resolve(tool.ui.URI); {
		case reader != nil && reader.Backend == tool.Backend:
		case reader != nil:
			v.warn(tool, "its app %q is read from backend %q, which has that URI too", tool.ui.URI, reader.Backend)
		case owner != nil:
			v.warn(tool, "its app %q cannot be read, as it belongs to backend %q", tool.ui.URI, owner.Backend)
		default:
			v.warn(tool, `its app %q cannot be read, as the URI has a "." or ".." segment`, tool.ui.URI)
		}
	}
	for _, tool := range v.snapshot.views[""].entries[Tool] {
		// A tool that names an app is there for that app alone.
		needed := showing[tool.Backend] && (tool.ui.URI == "" || v.apps[tool.ui.URI] != nil)
		if needed && tool.ui.HiddenFromModel && !tool.ui.HiddenFromApps && !v.holds(tool, "") {
			v.warn(tool, "its backend's apps cannot call it, as the view leaves it out")
		}
	}
}
