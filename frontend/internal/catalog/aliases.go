package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/mcpfront/mcpfront/internal/contract"
)

// An alias is a name to which a tool answers, though it is not listed. A tool has
// two sorts: its former names, and the name by which its backend's apps call it.
// The operator's patterns see only the former names. The other one was never
// published, so a pattern that matches it was written for some other tool.

// maxFormerNames bounds the work of matching a call against the operator's patterns.
const maxFormerNames = 8

func checkFormerNames(names []string) error {
	if len(names) > maxFormerNames {
		return fmt.Errorf("it has over %d aliases", maxFormerNames)
	}
	for _, name := range names {
		if err := contract.CheckName(name, contract.MaxName); err != nil {
			return fmt.Errorf("the alias %.200q: %w", name, err)
		}
	}
	return nil
}

// unclaimedFormerNames returns the former names of a tool that no other backend has published.
func (s *Snapshot) unclaimedFormerNames(tool *Entry) []string {
	if len(tool.formerNames) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(tool.formerNames), func(name string) bool {
		owner := s.byKey[Tool][name]
		return owner != nil && owner.Backend != tool.Backend
	})
}

// nameInApps returns the name by which the apps of the tool's backend call it,
// if that is not its key. It is empty if no app calls it.
func (s *Snapshot) nameInApps(tool *Entry) string {
	name := cmp.Or(tool.appName, tool.Declared)
	if name == tool.Key || tool.ui.HiddenFromApps || !s.hasApps[tool.Backend] {
		return ""
	}
	return name
}

// addAliases fills v.aliases. A published name beats a former one, which beats an app's. Of two
// tools with an equal right neither gets the alias, since it would take calls that are meant for the other.
func (v *View) addAliases() {
	former, inApps := map[string][]*Entry{}, map[string][]*Entry{}
	for _, tool := range v.entries[Tool] {
		for _, name := range tool.formerNames {
			if name != tool.Key && !slices.Contains(former[name], tool) {
				former[name] = append(former[name], tool)
			}
		}
		if name := v.snapshot.nameInApps(tool); name != "" && !slices.Contains(former[name], tool) {
			inApps[name] = append(inApps[name], tool)
		}
	}
	v.aliases = map[string]*Entry{}
	for _, name := range slices.Sorted(maps.Keys(former)) {
		v.settleAlias(name, former[name], "it does not answer to its former name %q")
	}
	for _, name := range slices.Sorted(maps.Keys(inApps)) {
		if len(former[name]) > 1 {
			v.refuseAlias(name, inApps[name], former[name][0], appsCannotCall)
		} else {
			v.settleAlias(name, inApps[name], appsCannotCall)
		}
	}
}

const appsCannotCall = "its backend's apps cannot call it by the name %q"

// settleAlias gives a name to the tool that wants it, unless it is taken or several want it.
// problem is the start of the warning for those that do not get it.
func (v *View) settleAlias(name string, tools []*Entry, problem string) {
	switch owner := v.Find(Tool, name); {
	case owner != nil:
		v.refuseAlias(name, tools, owner, problem)
	case len(tools) > 1:
		v.refuseAlias(name, tools[:1], tools[1], problem)
		v.refuseAlias(name, tools[1:], tools[0], problem)
	default:
		v.aliases[name] = tools[0]
	}
}

func (v *View) refuseAlias(name string, tools []*Entry, rival *Entry, problem string) {
	for _, tool := range tools {
		v.warn(tool, problem+", which is also a name of the tool %q of backend %q; a view with only one of the two avoids that",
			name, rival.Key, rival.Backend)
	}
}
