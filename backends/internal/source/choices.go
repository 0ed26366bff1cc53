package source

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/glob"
	mcpfrontv1 "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// maxListed is how many names one omission spells out.
const maxListed = 10

// Choices are the operator's options that shape an offer.
type Choices struct {
	Include, Exclude     []string
	ReadOnly             bool
	Rename, Descriptions map[string]string
	Hints                map[string]string
	AllowSlashes, Tasks  []string
	// Within is that of a [hosting.Tenancy].
	Within []string
	// Prefix is what the frontend will put before each name.
	Prefix string
}

// Apply returns what is to be published of offer, and what is not, with reasons.
func (c Choices) Apply(offer Offer) ([]raw.Offer, []*mcpfrontv1.Omission) {
	s := &selection{Choices: c, skipped: slices.Clone(offer.Skipped), left: map[string][]string{}, origins: map[string][]string{}}
	for i, names := range toolNames(offer.Tools) {
		s.addTool(offer.Tools[i], names[0], names[1:])
	}
	s.dropClashes()
	for _, other := range offer.Others {
		if id := (identity{names: []string{other.Name}}); other.Named || s.admit(id, id) {
			s.offers = append(s.offers, other.Offer)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(s.left)) {
		s.skip(Abridge(s.left[reason], maxListed), reason)
	}
	s.reportUnused()
	return s.offers, s.skipped
}

type selection struct {
	Choices
	offers  []raw.Offer
	skipped []*mcpfrontv1.Omission
	// left holds the names that the operator left out, by reason.
	left map[string][]string
	// known holds every name and tag by which an option may refer to something.
	known identity
	// origins holds the operations that would be published, by name.
	origins map[string][]string
}

// identity is all by which an option may refer to something.
type identity struct {
	// names has the published one first.
	names []string
	// tags each start with tagMark.
	tags []string
}

// tagMark starts a pattern that is meant for tags. No other sees them, so "*admin*" selects by name alone.
const tagMark = "tag:"

func (i identity) matches(patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		fits := func(name string) bool { return name != "" && glob.Any([]string{pattern}, name) }
		return slices.ContainsFunc(i.names, fits) || strings.HasPrefix(pattern, tagMark) && slices.ContainsFunc(i.tags, fits)
	})
}

func (s *selection) addTool(tool Tool, name string, formerNames []string) {
	aliases := slices.Concat(formerNames, tool.Spec.GetAliases())
	if cut := cutForPrefix(name, s.Prefix); cut != name {
		name, aliases = cut, slices.Concat([]string{name}, aliases)
	}
	id := identity{names: slices.Concat([]string{name}, aliases, []string{tool.Origin, tool.Spec.GetName()})}
	for _, tag := range tool.Tags {
		id.tags = append(id.tags, tagMark+tag)
	}
	given := id
	if renamed, ok := lookup(s.Rename, id.names); ok {
		// The operator's name has always stood in place of all the others, so none of them is a former name.
		name, aliases, id.names = renamed, nil, slices.Concat([]string{renamed}, id.names)
	}
	if !s.admit(id, given) {
		return
	}
	if tool.Skip != "" {
		s.skip(name, tool.Skip)
		return
	}
	declared := proto.CloneOf(tool.Spec)
	declared.Name, declared.Aliases = name, aliases
	if description, ok := lookup(s.Descriptions, id.names); ok {
		declared.Description = description
	}
	applyHint(declared, hintFor(s.Hints, id))
	if s.ReadOnly && !declared.GetAnnotations().GetReadOnly() {
		s.leave(name, "left out by read_only: not declared to be free of side effects")
		return
	}
	if tool.Conduct != nil {
		*tool.Conduct = Conduct{Repeatable: contract.Repeatable(declared), AllowSlashes: id.matches(s.AllowSlashes)}
	}
	// A tool that the service itself may make a task becomes one only when the service does.
	defers := declared.GetTask() != 0
	if id.matches(s.Tasks) {
		declared.Task, defers = mcpfrontv1.TaskSupport_TASK_SUPPORT_OPTIONAL, false
	}
	s.offers = append(s.offers, raw.Tool{Declared: declared, Call: tool.Call, ReadApp: tool.ReadApp, DefersTask: defers})
	s.origins[name] = append(s.origins[name], tool.Origin)
}

// dropClashes publishes neither tool, so that a name never comes to mean another operation.
func (s *selection) dropClashes() {
	for _, name := range slices.Sorted(maps.Keys(s.origins)) {
		if origins := s.origins[name]; len(origins) > 1 {
			s.offers = slices.DeleteFunc(s.offers, func(offer raw.Offer) bool { return offer.(raw.Tool).Declared.GetName() == name })
			s.skip(name, "after rename it would name both "+strings.Join(origins, " and "))
		}
	}
}

// admit applies include and exclude. given is id before any rename.
func (s *selection) admit(id, given identity) bool {
	s.known = identity{append(s.known.names, id.names...), append(s.known.tags, id.tags...)}
	switch {
	case id.matches(s.Exclude):
		s.leave(id.names[0], "left out by exclude")
	case len(s.Include) > 0 && !id.matches(s.Include), len(s.Within) > 0 && !given.matches(s.Within):
		s.leave(id.names[0], "left out by include")
	default:
		return true
	}
	return false
}

const namesNothing = ", but the service has nothing of that name"

// Unused returns a sentence for each of the omissions of [Choices.Apply] that is about an option which names nothing.
func Unused(skipped []*mcpfrontv1.Omission) (sentences []string) {
	for _, omission := range skipped {
		if strings.HasSuffix(omission.GetReason(), namesNothing) {
			sentences = append(sentences, fmt.Sprintf("%q is %s", omission.GetName(), omission.GetReason()))
		}
	}
	return sentences
}

// reportUnused shows typos: one in exclude would publish a tool unnoticed.
func (s *selection) reportUnused() {
	report := func(option string, patterns []string) {
		for _, pattern := range patterns {
			if !s.known.matches([]string{pattern}) {
				s.skip(pattern, "named in "+option+namesNothing)
			}
		}
	}
	report("include", slices.Concat(s.Include, s.Within))
	report("exclude", s.Exclude)
	report("rename", slices.Sorted(maps.Keys(s.Rename)))
	report("descriptions", slices.Sorted(maps.Keys(s.Descriptions)))
	report("hints", slices.Sorted(maps.Keys(s.Hints)))
	report("allow_slashes", s.AllowSlashes)
	report("tasks", s.Tasks)
}

func (s *selection) leave(name, reason string) { s.left[reason] = append(s.left[reason], name) }

func (s *selection) skip(name, reason string) { s.skipped = append(s.skipped, Omit(name, reason)) }

// Omit returns an omission whose text protobuf can carry.
func Omit(name, reason string) *mcpfrontv1.Omission {
	return &mcpfrontv1.Omission{Name: raw.ValidText(name), Reason: raw.ValidText(reason)}
}

func lookup(table map[string]string, keys []string) (string, bool) {
	for _, key := range keys {
		if value, ok := table[key]; ok {
			return value, true
		}
	}
	return "", false
}

// Abridge lists the first names, and counts the rest.
func Abridge(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
