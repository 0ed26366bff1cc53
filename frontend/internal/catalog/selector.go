package catalog

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mcpfront/mcpfront/internal/glob"
	"github.com/mcpfront/mcpfront/internal/uritemplate"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// ErrSelectsNothing is the mistake of a selector that must not be empty.
var ErrSelectsNothing = errors.New("it selects nothing; give it backends, tools, prompts, resources or hints")

// Selector picks entries by patterns. Its lists add up, and without any it starts from everything.
type Selector struct {
	Backends, Tools, Prompts, Resources []string
	// Hints pick the tools that have one of them.
	Hints []string
	// Only and Except narrow what the lists pick. Either may be nil.
	Only, Except *Selector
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

// Walk visits the selector and those inside it, each with its path of keys, such as ".only.except".
func (s *Selector) Walk(visit func(path string, part *Selector)) { s.walk("", visit) }

func (s *Selector) walk(path string, visit func(string, *Selector)) {
	if s != nil {
		visit(path, s)
		s.Only.walk(path+".only", visit)
		s.Except.walk(path+".except", visit)
	}
}

// Check refuses a hint that no tool can have, and an empty only or except.
func (s Selector) Check() (err error) {
	s.Walk(func(path string, part *Selector) {
		for _, hint := range part.Hints {
			if hint != "read_only" && hint != "writes" && hint != "destructive" {
				err = fmt.Errorf("%s: %q is none of read_only, writes and destructive", (path + ".hints")[1:], hint)
			}
		}
		if path != "" && part.IsEmpty() {
			err = fmt.Errorf("%s: %w", path[1:], ErrSelectsNothing)
		}
	})
	return err
}

// String is part of a rate limit's key in Redis, so the text of a selector with only the first four lists must stay as it is.
func (s Selector) String() string {
	lists := [][]string{s.Backends, s.Tools, s.Prompts, s.Resources}
	if len(s.Hints) > 0 {
		lists = append(lists, s.Hints)
	}
	text := fmt.Sprintf("%q", lists)
	text = text[1 : len(text)-1]
	if s.Only != nil || s.Except != nil {
		text += fmt.Sprintf(" only %v except %v", s.Only, s.Except)
	}
	return "{" + text + "}"
}

// IsEmpty reports whether the selector says nothing at all.
func (s Selector) IsEmpty() bool { return !s.hasLists() && s.Only == nil && s.Except == nil }

func (s *Selector) hasLists() bool {
	return len(s.Backends)+len(s.Tools)+len(s.Prompts)+len(s.Resources)+len(s.Hints) > 0
}

// Selects reports whether a rule, a limit or a policy applies to the entry, or else to uri, the
// resource that was asked for through it. uri may be empty. It picks a tool by a former name too.
func (s *Selector) Selects(entry *Entry, uri string) bool {
	if uri == "" {
		return s.picks(entry, entry.formerNames, nil, nil)
	}
	// A backend may or may not decode a template's values, so escaping must neither get round a rule nor earn an exception.
	uris := []string{uri, uritemplate.Unescape(uri)}
	return s.picks(entry, entry.formerNames, uris[:1], uris[:1]) || s.picks(entry, entry.formerNames, uris[1:], uris[1:])
}

// picks matches resources against the URIs in adding, and under except against those in removing.
func (s *Selector) picks(entry *Entry, formerNames, adding, removing []string) bool {
	return (!s.hasLists() || s.lists(entry, formerNames, adding)) &&
		(s.Only == nil || s.Only.picks(entry, formerNames, adding, removing)) &&
		(s.Except == nil || !s.Except.picks(entry, formerNames, removing, adding))
}

func (s *Selector) lists(entry *Entry, formerNames, uris []string) bool {
	matches := func(patterns, others []string) bool {
		return glob.Any(patterns, entry.Key) || slices.ContainsFunc(others, func(name string) bool { return glob.Any(patterns, name) })
	}
	switch {
	case glob.Any(s.Backends, entry.Backend):
		return true
	case entry.Kind == Tool:
		return matches(s.Tools, formerNames) || slices.ContainsFunc(s.Hints, func(hint string) bool { return slices.Contains(entry.hints, hint) })
	case entry.Kind == Prompt:
		return matches(s.Prompts, nil)
	default:
		return matches(s.Resources, uris)
	}
}
