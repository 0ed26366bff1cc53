package catalog

import (
	"slices"
	"strings"

	"github.com/mcpfront/mcpfront/internal/uritemplate"
)

// reading is one way in which a backend may understand a URI: as uri, through
// entry. A backend gets only the URI, and matches it again by itself. So a caller
// must be allowed every reading.
type reading struct {
	entry *Entry
	uri   string
	// foreign says that only a server behind an adapter would read the URI so. Such
	// a server declares no scopes, so only the operator's rules and views apply.
	foreign bool
}

func templatesByBackend(entries []*Entry) map[string][]*Entry {
	byBackend := map[string][]*Entry{}
	for _, entry := range entries {
		if entry.Kind == Template {
			byBackend[entry.Backend] = append(byBackend[entry.Backend], entry)
		}
	}
	for _, templates := range byBackend {
		slices.SortFunc(templates, func(a, b *Entry) int { return uritemplate.Compare(a.template, b.template) })
	}
	return byBackend
}

// readings returns the owner of a URI and the readings of its backend, or neither.
func (s *Snapshot) readings(uri string) (owner *Entry, all []reading) {
	if owner = s.resolveStrictly(uri); owner != nil {
		all = s.strictReadings(owner, uri)
	} else if owner = s.resolveLeniently(uri); owner != nil {
		all = s.lenientReadings(owner, uri)
	} else {
		return nil, nil
	}
	for _, form := range fileForms(owner, uri) {
		if other := s.otherEntry(owner, form); other != nil {
			// A prefix's reader gets the whole URI, even in the library. A template's gets the variables.
			all = append(all, reading{entry: other, uri: form, foreign: owner.Kind == Template})
		}
	}
	return owner, s.withDecoded(owner, all)
}

// fileForms returns what the owner's backend may take a URI for if it reads it as the URL of a file. It does
// not read a URI so that it has declared, nor those of a template with its own query, fragment or trailing slash.
func fileForms(owner *Entry, uri string) []string {
	declared := owner.Declared
	if uri == declared || owner.Kind == Template && (strings.ContainsAny(declared, "?#") || strings.HasSuffix(declared, "/")) {
		return nil
	}
	return uritemplate.AsFile(uri)
}

// withDecoded adds readings for a backend that decodes the URI, and may then take it for another entry of its own.
func (s *Snapshot) withDecoded(owner *Entry, all []reading) []reading {
	for _, encoded := range slices.Clone(all) {
		if plain := uritemplate.Unescape(encoded.uri); plain != encoded.uri && encoded.entry == owner {
			all = s.appendOther(all, owner, plain)
		}
	}
	return all
}

// scopesOf returns all that uri needs, given its owner and its readings.
func (s *Snapshot) scopesOf(owner *Entry, uri string, readings []reading) (scopes []string) {
	for _, r := range readings {
		if !r.foreign {
			scopes = append(scopes, r.entry.scopes...)
		}
		scopes = s.overlay.appendRuled(scopes, r.entry, r.uri)
	}
	if len(s.overlay.Rules) == 0 {
		return scopes
	}
	for _, form := range otherForms(owner, uri) {
		scopes = s.overlay.appendRuled(scopes, owner, form)
	}
	return scopes
}

// otherForms returns the URIs from which the owner's reader may get the same as from uri.
func otherForms(owner *Entry, uri string) []string {
	forms := fileForms(owner, uri)
	if owner.Kind == Template {
		if normal, matches := owner.template.Normalize(uri); matches {
			forms = append(forms, normal)
		}
	}
	return forms
}

func (s *Snapshot) strictReadings(owner *Entry, uri string) []reading {
	all := []reading{{entry: owner, uri: uri}}
	if owner.Kind == Resource {
		return all
	}
	templates := s.templates[owner.Backend]
	// The backend's choice differs if it lost that template in a conflict, or if
	// two literals are equally long, where the catalog goes by age.
	chosen := slices.IndexFunc(templates, func(e *Entry) bool { return e == owner || e.template.MatchesStrictly(uri) })
	if chosen >= 0 && templates[chosen] != owner {
		all = append(all, reading{entry: templates[chosen], uri: uri})
	}
	if owner.Kind == Prefix {
		return all
	}
	// A server that is lenient from the start may prefer a template that the owner was chosen over.
	for _, other := range templates {
		narrower := len(other.literal) > len(owner.literal)
		if narrower || len(other.literal) == len(owner.literal) && !other.template.Standard() {
			if normal, matches := other.template.Normalize(uri); matches {
				all = append(all, reading{entry: other, uri: normal, foreign: true})
			}
		}
	}
	return all
}

// lenientReadings counts every template that fits, since servers differ in how lenient they are.
func (s *Snapshot) lenientReadings(owner *Entry, uri string) (all []reading) {
	for _, entry := range s.templates[owner.Backend] {
		normal, matches := entry.template.Normalize(uri)
		if matches || entry.template.MatchesStrictly(uri) {
			all = append(all, reading{entry: entry, uri: uri})
		}
		if !matches {
			continue
		}
		forms := []string{normal}
		// The template takes "?" or "#" as part of a value, but a server may cut the URI there.
		if end := strings.IndexAny(uri, "?#"); end >= 0 && !strings.ContainsAny(normal, "?#") {
			cut, fits := entry.template.Normalize(uri[:end])
			if forms = append(forms, uri[:end]); fits {
				forms = append(forms, cut)
			}
		}
		for _, form := range forms {
			all = s.appendOther(append(all, reading{entry: entry, uri: form}), owner, form)
		}
	}
	return all
}

// appendOther appends the reading of uri, if another entry of the owner's backend has that URI.
func (s *Snapshot) appendOther(all []reading, owner *Entry, uri string) []reading {
	if other := s.otherEntry(owner, uri); other != nil {
		return append(all, reading{entry: other, uri: uri})
	}
	return all
}

// otherEntry returns the entry that has uri if that is another one of the owner's backend, or else nil.
func (s *Snapshot) otherEntry(owner *Entry, uri string) *Entry {
	if other := s.resolveStrictly(uri); other != nil && other != owner && other.Backend == owner.Backend {
		return other
	}
	return nil
}
