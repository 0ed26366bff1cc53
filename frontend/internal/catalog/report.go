package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpfront/mcpfront/internal/schema"
	"github.com/mcpfront/mcpfront/internal/status"
)

// clientToolLimit is the most tools that every common client takes.
const clientToolLimit = 128

func conflict(entry, owner *Entry) status.Omission {
	claim := fmt.Sprintf("claimed the %s %q first", owner.Kind, owner.Key)
	if owner.since > entry.since {
		claim = fmt.Sprintf("has the %s %q, and comes first because it has an entry in the config", owner.Kind, owner.Key)
	}
	reason := fmt.Sprintf("backend %q cannot offer the %s %q: backend %q %s", entry.Backend, entry.Kind, entry.Key, owner.Backend, claim)
	if entry.Kind == Tool || entry.Kind == Prompt {
		reason += "; rename it, or give a backend a prefix"
	}
	return status.Omission{Name: entry.Key, Reason: reason}
}

// Refused lists what the frontend leaves out of a backend's manifest.
func (s *Snapshot) Refused(backend, digest string) []status.Omission {
	for _, source := range s.sources {
		if source.Backend == backend && source.Digest == digest {
			return slices.Concat(source.Manifest.refused(), s.conflicts[backend])
		}
	}
	return nil
}

// Omitted lists, by backend, all that was skipped or refused.
func (s *Snapshot) Omitted() map[string][]status.Omission {
	omitted := map[string][]status.Omission{}
	for _, source := range s.sources {
		omitted[source.Backend] = slices.Concat(omitted[source.Backend], source.Manifest.refused(), source.Manifest.skipped)
	}
	for backend, list := range omitted {
		list = append(list, s.conflicts[backend]...)
		slices.SortFunc(list, func(a, b status.Omission) int {
			return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Reason, b.Reason))
		})
		omitted[backend] = slices.Compact(list)
	}
	return omitted
}

// Offers lists, by backend, what is published.
func (s *Snapshot) Offers() map[string][]status.Offer {
	offers := map[string][]status.Offer{}
	for _, entries := range s.byKey {
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			entry := entries[key]
			offer := entry.report
			offer.Kind, offer.Name, offer.Scopes, offer.Bytes = entry.Kind.String(), key, entry.Scopes, len(entry.JSON)
			offer.Warnings = slices.Concat(offer.Warnings, entry.warnings)
			if entry.Kind == Tool && !schema.PortableName(key) {
				offer.Warnings = append(offer.Warnings, "some model providers refuse a name beyond 64 characters of A-Z, a-z, 0-9, _ and -")
			}
			for _, p := range entry.Policies {
				offer.Policies = append(offer.Policies, p.Name)
			}
			offers[entry.Backend] = append(offers[entry.Backend], offer)
		}
	}
	for _, guard := range slices.Compact(slices.SortedFunc(maps.Values(s.guards), byKey)) {
		offer := guard.report
		offer.Kind, offer.Name, offer.Warnings = "guard", guard.Key, nil
		offers[guard.Backend] = append(offers[guard.Backend], offer)
	}
	return offers
}

// Views lists the named views of an endpoint at path.
func (s *Snapshot) Views(path string) []status.View {
	var views []status.View
	for _, name := range slices.Sorted(maps.Keys(s.overlay.Views)) {
		view := status.View{Name: name, Path: path + "/" + name, Search: s.views[name].Searching()}
		for _, entry := range s.views[name].entries[Tool] {
			view.Tools = append(view.Tools, entry.Key)
		}
		views = append(views, view)
	}
	return views
}

// Warnings returns the [Snapshot.SizeWarnings], and one for each backend that is [Outdated].
func (s *Snapshot) Warnings(pageSize int) []string {
	var outdated []string
	for _, source := range s.sources {
		if s.overlay.shuns(source) {
			outdated = append(outdated, Outdated(source.Backend))
		}
	}
	return slices.Concat(s.longLists(pageSize), slices.Compact(outdated), s.warnings)
}

// SizeWarnings names the tool lists and instructions that some clients would read only in part.
// pageSize is the setting, as for [NewPager].
func (s *Snapshot) SizeWarnings(pageSize int) []string {
	return append(s.longLists(pageSize), s.warnings...)
}

func (s *Snapshot) longLists(pageSize int) (warnings []string) {
	// Pages grow only in a list that has many of them, so its first page is still not all of it.
	pageSize = cmp.Or(pageSize, usualPageSize)
	for _, name := range slices.Sorted(maps.Keys(s.views)) {
		subject := "the catalog"
		if name != "" {
			subject = fmt.Sprintf("the view %q", name)
		}
		if len(s.views[name].listed) > min(pageSize, clientToolLimit) {
			warnings = append(warnings, fmt.Sprintf(
				"%s has over %d tools; some clients read only the first page (page_size) or %d tools, so serve them smaller subsets (views), "+
					"or list few and let them find the rest (search)",
				subject, min(pageSize, clientToolLimit), clientToolLimit))
		}
	}
	return warnings
}

// Outdated explains why instances of a backend get no calls under its settings.
func Outdated(backend string) string {
	return fmt.Sprintf("backend %q has caller_headers or credentials, so its instances get no calls unless their manifest says keeps_added_headers; "+
		"update the adapter or the library that they run", backend)
}
