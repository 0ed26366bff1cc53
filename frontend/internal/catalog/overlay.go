package catalog

import (
	"slices"
	"time"
)

// Overlay is what the operator lays over the manifests.
type Overlay struct {
	// Search is nil unless the endpoint of the whole catalog searches.
	Search   *Search
	Rules    []Rule
	Policies []Policy
	Views    map[string]ViewSettings
	Backends map[string]BackendSettings
	// Selections are all those of the config, so that a pattern which matches nothing can be named.
	Selections []Selection
}

// Selection is a selector with its key in the config.
type Selection struct {
	Key string
	Selector
}

// Rule requires scopes for what it selects.
type Rule struct {
	Selector
	Scopes []string
}

// ViewSettings defines a view.
type ViewSettings struct {
	Selector
	Instructions string
	// Search is nil unless the view searches.
	Search *Search
}

// BackendSettings holds the settings of one backend.
type BackendSettings struct {
	Prefix string
	// ForwardHeaders are in canonical form.
	ForwardHeaders []string
	Timeout        time.Duration
	// Yields says that these settings give its claims no precedence.
	Yields bool
	// AddsHeaders says that its calls may go only to instances that keep the headers which the frontend adds.
	AddsHeaders bool
}

// shuns reports whether a manifest's instances get no calls, since they might call their service with a credential of their own in place of the caller's.
func (o *Overlay) shuns(source Source) bool {
	return o.Backends[source.Backend].AddsHeaders && !source.Manifest.keepsAddedHeaders
}

// scopes returns the scopes that an entry declares, with those of the rules that select it.
func (o *Overlay) scopes(entry *Entry) []string {
	return sortedSet(o.appendRuled(slices.Clone(entry.scopes), entry, ""))
}

// sortedSet sorts a list in place, and drops what is repeated.
func sortedSet(list []string) []string {
	slices.Sort(list)
	return slices.Compact(list)
}

// appendRuled appends the scopes of the rules that select the entry or uri.
func (o *Overlay) appendRuled(scopes []string, entry *Entry, uri string) []string {
	for _, rule := range o.Rules {
		if rule.Selects(entry, uri) {
			scopes = append(scopes, rule.Scopes...)
		}
	}
	return scopes
}
