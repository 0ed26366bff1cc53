package catalog

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/mcpfront/mcpfront/internal/glob"
	"github.com/mcpfront/mcpfront/internal/status"
)

// clientToolLimit is the most tools that every common client takes.
const clientToolLimit = 128

func conflict(entry, owner *Entry) status.Omission {
	reason := fmt.Sprintf("backend %q cannot offer the %s %q: backend %q claimed the %s %q first",
		entry.Backend.Name, entry.Kind, entry.Key, owner.Backend.Name, owner.Kind, owner.Key)
	if entry.Kind == Tool || entry.Kind == Prompt {
		reason += "; rename it, or give a backend a prefix"
	}
	return status.Omission{Name: entry.Key, Reason: reason}
}

// Refused lists what the frontend leaves out of a backend's manifest.
func (s *Snapshot) Refused(backend string, manifest *Manifest) []status.Omission {
	return slices.Concat(manifest.omitted[:manifest.refused], s.conflicts[backend])
}

// Omitted lists, by backend, all that was skipped or refused.
func (s *Snapshot) Omitted() map[string][]status.Omission {
	omitted := map[string][]status.Omission{}
	for _, source := range s.sources {
		omitted[source.Backend.Name] = append(omitted[source.Backend.Name], source.Manifest.omitted...)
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
	for _, byKey := range s.byKey {
		for _, key := range slices.Sorted(maps.Keys(byKey)) {
			entry := byKey[key]
			offer := entry.report
			offer.Kind, offer.Name, offer.Scopes, offer.Bytes = entry.Kind.String(), key, entry.Scopes, len(entry.JSON)
			offers[entry.Backend.Name] = append(offers[entry.Backend.Name], offer)
		}
	}
	return offers
}

// Views lists the named views of an endpoint at path.
func (s *Snapshot) Views(path string) []status.View {
	var views []status.View
	for _, name := range slices.Sorted(maps.Keys(s.policy.Views)) {
		view := status.View{Name: name, Path: path + "/" + name}
		for _, entry := range s.views[name].entries[Tool] {
			view.Tools = append(view.Tools, entry.Key)
		}
		views = append(views, view)
	}
	return views
}

// Warnings names the tool lists that some clients would read only in part.
// pageSize is the setting, as for [NewPager].
func (s *Snapshot) Warnings(pageSize int) (warnings []string) {
	// Pages grow only in a list that has many of them, so its first page is still not all of it.
	pageSize = cmp.Or(pageSize, usualPageSize)
	for _, name := range slices.Sorted(maps.Keys(s.views)) {
		subject := "the catalog"
		if name != "" {
			subject = fmt.Sprintf("the view %q", name)
		}
		if len(s.views[name].entries[Tool]) > min(pageSize, clientToolLimit) {
			warnings = append(warnings, fmt.Sprintf(
				"%s has over %d tools; some clients read only the first page (page_size) or %d tools, so serve them smaller subsets (views)",
				subject, min(pageSize, clientToolLimit), clientToolLimit))
		}
	}
	return warnings
}

// Unmatched names the patterns of a setting that select nothing just now. Those
// for resources are left out, as they may be meant for part of a template.
func (s *Snapshot) Unmatched(setting string, selector Selector) (warnings []string) {
	check := func(noun string, patterns []string, names iter.Seq[string]) {
	next:
		for _, pattern := range patterns {
			for name := range names {
				if glob.Any([]string{pattern}, name) {
					continue next
				}
			}
			warnings = append(warnings, fmt.Sprintf("%s: no %s matches %q at present; a pattern needs the published name, with any prefix", setting, noun, pattern))
		}
	}
	var backends []string
	for _, source := range s.sources {
		backends = append(backends, source.Backend.Name)
	}
	check("backend", selector.Backends, slices.Values(backends))
	check("tool", selector.Tools, maps.Keys(s.byKey[Tool]))
	check("prompt", selector.Prompts, maps.Keys(s.byKey[Prompt]))
	return warnings
}
