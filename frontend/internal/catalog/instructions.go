package catalog

import (
	"fmt"
	"slices"
	"strings"
)

// The limits on backends' instructions, which a model reads in every conversation.
const (
	// maxInstructions is for one backend's text.
	maxInstructions = 8 << 10
	// maxAllInstructions is for all that one client gets, with the headings.
	maxAllInstructions = 64 << 10
)

// section is one backend's part of a view's instructions.
type section struct {
	text string
	// scopes has the sets of scopes with which a caller sees something of the backend.
	scopes [][]string
}

// cutInstructions returns the part of a manifest's instructions that is passed on.
func cutInstructions(declared string) (kept string, isCut bool) {
	if declared = strings.TrimSpace(declared); len(declared) <= maxInstructions {
		return declared, false
	}
	return strings.Clone(strings.ToValidUTF8(declared[:maxInstructions], "")), true
}

// addInstructions gives each view the sections of the backends that have an entry
// in it, in the order of their names. A backend's newest manifest speaks for it.
func (s *Snapshot) addInstructions() {
	size := 0
	for i, source := range s.sources {
		if i > 0 && source.Backend == s.sources[i-1].Backend || source.Manifest.instructions == "" {
			continue
		}
		heading := fmt.Sprintf("## Backend %q", source.Backend)
		if prefix := s.overlay.Backends[source.Backend].Prefix; prefix != "" {
			heading += fmt.Sprintf(", whose tools and prompts have the prefix %q", prefix)
		}
		text := "\n\n" + heading + "\n\n" + source.Manifest.instructions
		size += len(text)
		for _, view := range s.views {
			if scopes := view.scopesToSee(source.Backend); len(scopes) > 0 {
				view.sections = append(view.sections, section{text, scopes})
			}
		}
		if source.Manifest.instructionsCut {
			s.warnings = append(s.warnings, fmt.Sprintf("the instructions of backend %q are cut to %d bytes", source.Backend, maxInstructions))
		}
	}
	if size > maxAllInstructions {
		s.warnings = append(s.warnings, fmt.Sprintf(
			"the backends' instructions are over %d bytes in all, so a client that sees every backend does not get them all; serve smaller subsets (views)",
			maxAllInstructions))
	}
}

// scopesToSee returns the different sets of scopes with which a model sees one of a backend's entries.
func (v *View) scopesToSee(backend string) (sets [][]string) {
	for _, entries := range v.entries {
		for _, entry := range entries {
			if entry.Backend == backend && !entry.ui.HiddenFromModel {
				sets = append(sets, entry.scopeSets()...)
			}
		}
	}
	slices.SortFunc(sets, slices.Compare)
	return slices.CompactFunc(sets, slices.Equal)
}

// Instructions returns the view's own instructions, or else the server's, and after
// them those of the backends of which may allows something. A backend that no longer fits is left out.
func (v *View) Instructions(server string, may func(scopes []string) bool) string {
	parts, room := []string{server}, maxAllInstructions
	if v.settings != nil && v.settings.Instructions != "" {
		parts[0] = v.settings.Instructions
	}
	for _, section := range v.sections {
		if len(section.text) <= room && slices.ContainsFunc(section.scopes, may) {
			parts, room = append(parts, section.text), room-len(section.text)
		}
	}
	if parts[0] == "" {
		return strings.TrimLeft(strings.Join(parts, ""), "\n")
	}
	return strings.Join(parts, "")
}
