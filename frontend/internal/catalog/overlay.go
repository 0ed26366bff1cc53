package catalog

import (
	"fmt"
	"slices"
	"time"

	"github.com/mcpfront/mcpfront/internal/glob"
	"github.com/mcpfront/mcpfront/internal/uritemplate"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Overlay is what the operator lays over the manifests.
type Overlay struct {
	Rules    []Rule
	Views    map[string]ViewSettings
	Backends map[string]BackendSettings
}

// Selector picks entries by patterns.
type Selector struct {
	Backends, Tools, Prompts, Resources []string
	// Hints pick the tools that have one of them.
	Hints []string
}

// hintsOf returns the hints that select a tool. One that says nothing writes and is destructive, as in the specification.
func hintsOf(a *pb.ToolAnnotations) []string {
	switch {
	case a.GetReadOnly():
		return []string{"read_only"}
	case a != nil && a.Destructive != nil && !a.GetDestructive():
		return []string{"writes"}
	default:
		return []string{"writes", "destructive"}
	}
}

// Check refuses a hint that no tool can have.
func (s Selector) Check() error {
	for _, hint := range s.Hints {
		if hint != "read_only" && hint != "writes" && hint != "destructive" {
			return fmt.Errorf("hints: %q is none of read_only, writes and destructive", hint)
		}
	}
	return nil
}

// String is part of a rate limit's key in Redis, so the text of a selector without hints must stay as it is.
func (s Selector) String() string {
	lists := [][]string{s.Backends, s.Tools, s.Prompts, s.Resources}
	if len(s.Hints) > 0 {
		lists = append(lists, s.Hints)
	}
	text := fmt.Sprintf("%q", lists)
	return "{" + text[1:len(text)-1] + "}"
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
}

// BackendSettings holds the settings of one backend.
type BackendSettings struct {
	Prefix string
	// ForwardHeaders are in canonical form.
	ForwardHeaders []string
	Timeout        time.Duration
	// AddsHeaders says that its calls may go only to instances that keep the headers which the frontend adds.
	AddsHeaders bool
}

// shuns reports whether a manifest's instances get no calls, since they might call their service with a credential of their own in place of the caller's.
func (o *Overlay) shuns(source Source) bool {
	return o.Backends[source.Backend].AddsHeaders && !source.Manifest.keepsAddedHeaders
}

// IsEmpty reports whether the selector has no pattern.
func (s Selector) IsEmpty() bool {
	return len(s.Backends)+len(s.Tools)+len(s.Prompts)+len(s.Resources)+len(s.Hints) == 0
}

// Selects reports whether the selector picks the entry, or else uri, the
// resource that was asked for through it. uri may be empty. It picks a tool by a former name too.
func (s Selector) Selects(entry *Entry, uri string) bool {
	return s.selects(entry, uri, entry.formerNames)
}

func (s Selector) selects(entry *Entry, uri string, formerNames []string) bool {
	if glob.Any(s.Backends, entry.Backend) {
		return true
	}
	switch entry.Kind {
	case Tool:
		return glob.Any(s.Tools, entry.Key) || slices.ContainsFunc(formerNames, func(name string) bool { return glob.Any(s.Tools, name) }) ||
			slices.ContainsFunc(s.Hints, func(hint string) bool { return slices.Contains(entry.hints, hint) })
	case Prompt:
		return glob.Any(s.Prompts, entry.Key)
	}
	if glob.Any(s.Resources, entry.Key) {
		return true
	}
	if uri == "" {
		return false
	}
	// A backend decodes a template's values, so escaping must not get round a rule.
	return glob.Any(s.Resources, uri) || glob.Any(s.Resources, uritemplate.Unescape(uri))
}

// scopes returns all that is needed to use uri, which may be empty, through the entry.
func (o *Overlay) scopes(entry *Entry, uri string) []string {
	return sortedSet(o.appendRuled(slices.Clone(entry.scopes), entry, uri))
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
