package catalog

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/mcpfront/mcpfront/frontend/internal/expr"
	"github.com/mcpfront/mcpfront/frontend/internal/policy"
	"github.com/mcpfront/mcpfront/internal/glob"
)

// This file finds the settings that do not fit the catalog. A typo in a rule or a policy leaves a tool unprotected.

// Mistake is a warning about a setting.
type Mistake struct {
	Text  string
	Doubt Doubt
}

// Doubt says why a [Mistake] may be none.
type Doubt int

const (
	// Certain is a mistake whatever registers later, as far as the config says.
	Certain Doubt = iota
	// IfAbsent is right if it means a backend that the config does not name, and that has yet to register itself.
	IfAbsent
	// IfAwaited is right if it means a backend that the config names, and that offers nothing yet. It is no warning.
	IfAwaited
)

// Mistakes holds the settings against the catalog. It does the work at its first call.
func (s *Snapshot) Mistakes() []Mistake { return s.mistakes() }

type auditor struct {
	*Snapshot
	// present are the backends that offer something. awaited are the others that the config names.
	present, awaited []string
	found            []Mistake
}

func (s *Snapshot) findMistakes() []Mistake {
	a := auditor{Snapshot: s}
	for _, source := range s.sources {
		if !source.IsEmpty() {
			a.present = append(a.present, source.Backend)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.overlay.Backends)) {
		if !slices.Contains(a.present, name) {
			a.awaited = append(a.awaited, name)
		}
	}
	for _, setting := range s.overlay.Selections {
		setting.Walk(func(path string, part *Selector) { a.checkPatterns(setting.Key+path, part) })
	}
	for i := range s.overlay.Policies {
		a.checkPolicy(&s.overlay.Policies[i])
	}
	return a.found
}

func (a *auditor) note(doubt Doubt, format string, args ...any) {
	a.found = append(a.found, Mistake{Text: fmt.Sprintf(format, args...), Doubt: doubt})
}

func (a *auditor) warn(format string, args ...any) { a.note(Certain, format, args...) }

// warnUnless only makes a note if one of the awaited backends may be meant.
func (a *auditor) warnUnless(meant []string, format string, args ...any) {
	if len(meant) == 0 {
		a.warn(format, args...)
		return
	}
	a.note(IfAwaited, "%s; it may be meant for %s, whose tools are not known yet", fmt.Sprintf(format, args...), strings.Join(meant, " or "))
}

// awaiting returns the awaited backends for which a test holds.
func (a *auditor) awaiting(holds func(backend string) bool) []string {
	return slices.DeleteFunc(slices.Clone(a.awaited), func(backend string) bool { return !holds(backend) })
}

// checkPatterns passes over those for resources, as they may be meant for part of a template.
func (a *auditor) checkPatterns(key string, s *Selector) {
	for _, pattern := range s.Backends {
		if !matchesAny(pattern, a.present) && !matchesAny(pattern, a.awaited) {
			a.warnOfBackend(key, pattern)
		}
	}
	for kind, patterns := range [][]string{Tool: s.Tools, Prompt: s.Prompts} {
		for _, pattern := range patterns {
			a.checkName(key, Kind(kind), pattern)
		}
	}
}

func matchesAny(pattern string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return glob.Any([]string{pattern}, name) })
}

// isNear reports whether a pattern is more likely a misspelling of a name than another name.
func isNear(pattern, name string) bool {
	return levenshtein.ComputeDistance(strings.ToLower(pattern), strings.ToLower(name)) <= min(len(name)/4, 2)
}

func (a *auditor) warnOfBackend(key, pattern string) {
	for _, name := range slices.Concat(a.present, a.awaited) {
		if isNear(pattern, name) {
			a.warn("%s: no backend matches %q at present, but there is %q", key, pattern, name)
			return
		}
	}
	a.note(IfAbsent, "%s: no backend matches %q at present; if it registers itself, an entry under backends says so", key, pattern)
}

func (a *auditor) checkName(key string, kind Kind, pattern string) {
	var unprefixed *Entry
	for _, entry := range a.views[""].entries[kind] {
		if glob.Any([]string{pattern}, entry.Key) || matchesAny(pattern, entry.formerNames) {
			return
		} else if unprefixed == nil && glob.Any([]string{pattern}, entry.Declared) {
			unprefixed = entry
		}
	}
	if unprefixed != nil {
		a.warn("%s: no %s matches %q at present; a pattern needs the published name, with any prefix, such as %q", key, kind, pattern, unprefixed.Key)
	} else if meant := a.awaiting(func(backend string) bool { return a.mayOffer(backend, pattern) }); len(meant) > 0 {
		a.warnUnless(meant, "%s: no %s matches %q at present", key, kind, pattern)
	} else {
		a.warn("%s: no %s matches %q at present; a pattern needs the published name, with any prefix", key, kind, pattern)
	}
}

// mayOffer reports whether a pattern can match a name that has a backend's prefix.
func (a *auditor) mayOffer(backend, pattern string) bool {
	prefix := a.overlay.Backends[backend].Prefix
	head, _, starred := strings.Cut(pattern, "*")
	return strings.HasPrefix(head, prefix) || starred && strings.HasPrefix(prefix, head)
}

// awaitedBy returns the backends that offer nothing yet, and of which a selector may pick a tool.
func (a *auditor) awaitedBy(s *Selector) []string {
	return a.awaiting(func(backend string) bool {
		return !s.hasLists() || len(s.Hints) > 0 || glob.Any(s.Backends, backend) || slices.ContainsFunc(s.Tools, func(pattern string) bool {
			// A whole name that a tool has already is not meant for another.
			return a.byKey[Tool][pattern] == nil && a.mayOffer(backend, pattern)
		})
	})
}

func (a *auditor) checkPolicy(p *Policy) {
	if g := p.Guard; g != nil && g.Func == nil && a.guards[g.Tool] == nil && !slices.Contains(a.awaited, g.Tool.Backend) {
		doubt := IfAbsent
		if slices.Contains(a.present, g.Tool.Backend) {
			doubt = Certain
		}
		a.note(doubt, "the policy %q lets no call through at present: backend %q does not have the tool %q (guard)", p.Name, g.Tool.Backend, g.Tool.Name)
	}
	tools := slices.DeleteFunc(slices.Clone(a.views[""].entries[Tool]), func(tool *Entry) bool { return !slices.Contains(tool.Policies, p.Policy) })
	meant := a.awaitedBy(&p.Selector)
	if len(tools) == 0 {
		a.warnUnless(meant, "the policy %q selects no tool at present", p.Name)
		return
	}
	for _, field := range p.Fields() {
		if !slices.ContainsFunc(tools, func(tool *Entry) bool { return tool.hasField(field) }) {
			path := strings.ReplaceAll(strings.Join(field, "."), "."+expr.AnyItem, expr.AnyItem)
			a.warnUnless(meant, "the policy %q names arguments.%s, which none of its tools has", p.Name, path)
		}
	}
	for _, fixed := range p.Set {
		a.checkFixed(p, fixed, tools)
		a.checkTwins(p, fixed, tools)
	}
}

// checkFixed names the tools that an argument cannot confine, unless that is all of them.
func (a *auditor) checkFixed(p *Policy, fixed policy.Fixed, tools []*Entry) {
	var lacking []string
	for _, tool := range tools {
		if !slices.Contains(tool.fixed, fixed.Name) && !tool.Input().Shape().Declares(fixed.Name) {
			lacking = append(lacking, tool.Key)
		}
	}
	if len(lacking) > 0 && len(lacking) < len(tools) {
		a.warn("the policy %q sets %q, which is missing from %d of its tools, such as %s. Their calls are refused, unless their schema takes any argument; "+
			"to let them run without it, name them under except", p.Name, fixed.Name, len(lacking), strings.Join(lacking[:min(len(lacking), 3)], ", "))
	}
}

// checkTwins warns if a REST operation has a fixed name in two places, since its adapter then makes a second argument of it.
func (a *auditor) checkTwins(p *Policy, fixed policy.Fixed, tools []*Entry) {
	for _, place := range []string{"body_", "query_", "header_", "cookie_"} {
		twin := place + fixed.Name
		open := slices.IndexFunc(tools, func(tool *Entry) bool { return !slices.Contains(tool.fixed, twin) && tool.hasField(expr.Field{twin}) })
		if open >= 0 {
			a.warn("the policy %q sets %q, but a client can still give %q, as to %s; set that too", p.Name, fixed.Name, twin, tools[open].Key)
		}
	}
}

// hasField reports whether a tool's schema declares a field, or a map or an undescribed object that may hold it.
func (e *Entry) hasField(field expr.Field) bool {
	// Compiling a published schema takes milliseconds, and most of a large API's lack the name.
	if e.published != nil && !slices.Contains(e.fixed, field[0]) && !bytes.Contains(e.report.InputSchema, []byte(`"`+field[0]+`"`)) {
		return false
	}
	shape := e.Described().Shape()
	for i, name := range field {
		if name == expr.AnyItem {
			shape = shape.Item()
			continue
		}
		if !shape.Declares(name) && (i == 0 || shape.ListsMembers()) {
			return false
		}
		_, shape = shape.Member(name)
	}
	return true
}
