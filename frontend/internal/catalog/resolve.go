package catalog

import (
	"cmp"
	"regexp"
	"strings"
)

// Resolve returns the entry that owns a URI, or nil. Any declaration beats an app that a tool only names.
func (s *Snapshot) Resolve(uri string) *Entry {
	if entry := s.resolveStrictly(uri); entry != nil {
		return entry
	}
	return cmp.Or(s.resolveLeniently(uri), s.unlisted[uri])
}

// resolveStrictly finds the resource, else the template that matches strictly, else the prefix.
func (s *Snapshot) resolveStrictly(uri string) *Entry {
	if entry := s.byKey[Resource][uri]; entry != nil {
		return entry
	}
	if climbs(uri) || hasDropped(uri) {
		return nil
	}
	// A prefix yields to its own backend's template, which may need more scopes.
	var prefix *Entry
	for _, entry := range s.matchers {
		switch {
		case !strings.HasPrefix(uri, entry.literal):
		case entry.Kind == Prefix:
			prefix = cmp.Or(prefix, entry)
		case (prefix == nil || prefix.Backend == entry.Backend) && entry.template.MatchesStrictly(uri):
			return entry
		}
	}
	return prefix
}

// resolveLeniently is for a URI that resolveStrictly finds no owner for.
func (s *Snapshot) resolveLeniently(uri string) *Entry {
	for _, entry := range s.matchers {
		if entry.Kind != Template {
			continue
		}
		if normal, matches := entry.template.Normalize(uri); matches {
			if climbs(uri) || hasDropped(uri) || climbs(normal) {
				return nil
			}
			return entry
		}
	}
	return nil
}

// dotSegment finds "." and ".." between slashes, however either is escaped.
var dotSegment = regexp.MustCompile(`(?i)(/|\\|%2f|%5c)(\.|%2e){1,2}($|/|\\|%2f|%5c|\?|#)`)

// climbs reports whether a backend might read uri as another one, to which other rules apply.
func climbs(uri string) bool { return strings.ContainsAny(uri, ".%") && dotSegment.MatchString(uri) }

// hasDropped reports whether uri has characters that a parser of URLs drops, which would make it another one too.
func hasDropped(uri string) bool {
	return strings.HasSuffix(uri, " ") || strings.ContainsFunc(uri, func(r rune) bool { return r < ' ' })
}
