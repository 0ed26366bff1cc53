package catalog

import (
	"bytes"
	"hash/fnv"
	"slices"

	"github.com/mcpfront/mcpfront/frontend/internal/policy"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/schema"
)

// Policy is one of the operator's, with the tools that it applies to.
type Policy struct {
	Selector
	*policy.Policy
}

// Guard returns the tool that a guard calls, or nil.
func (s *Snapshot) Guard(tool policy.GuardTool) *Entry { return s.guards[tool] }

// withoutGuards moves the guards' tools to s.guards. They claim no name, and no client can see or call them.
func (s *Snapshot) withoutGuards(entries []*Entry) []*Entry {
	s.guards = map[policy.GuardTool]*Entry{}
	for _, p := range s.overlay.Policies {
		if p.Guard == nil || p.Guard.Func != nil {
			continue
		}
		tool := p.Guard.Tool
		named := func(entry *Entry) bool {
			return entry.Kind == Tool && entry.Backend == tool.Backend && (entry.Key == tool.Name || entry.Declared == tool.Name)
		}
		if i := slices.IndexFunc(entries, named); i >= 0 {
			s.guards[tool] = entries[i]
		}
	}
	for _, guard := range s.guards {
		entries = slices.DeleteFunc(entries, func(entry *Entry) bool { return entry == guard })
	}
	return entries
}

// addPolicies gives a tool its policies, and takes what they set or omit out of its published schemas.
func (s *Snapshot) addPolicies(tool *Entry, previous *Snapshot) {
	for i := range s.overlay.Policies {
		if p := &s.overlay.Policies[i]; p.Selects(tool, "") {
			tool.Policies = append(tool.Policies, p.Policy)
		}
	}
	sets, omits := tool.Policies.Has(policy.Set), tool.Policies.Has(policy.Omit) && tool.Output != nil
	if !sets && !omits {
		return
	}
	if before := previous.byKey[Tool][tool.Key]; before != nil && before.Equal(tool) && slices.Equal(before.Policies, tool.Policies) {
		tool.Offer, tool.fixed = before.Offer, before.fixed
		return
	}
	offer := *tool.Offer
	if sets {
		shape := tool.Input().Shape()
		offer.report.InputSchema, tool.fixed = schema.Without(offer.report.InputSchema, func(name string) bool { return tool.Policies.Fixer(name, shape) != nil })
	}
	if omits {
		offer.report.OutputSchema = schema.Omitting(offer.report.OutputSchema, tool.Policies.Omits)
	}
	offer.JSON = wire.WithSchemas(offer.JSON, offer.report.InputSchema, offer.report.OutputSchema)
	if !bytes.Equal(offer.JSON, tool.JSON) {
		offer.edited = checksum(offer.JSON)
	}
	slices.Sort(tool.fixed)
	tool.Offer = &offer
}

func checksum(data []byte) uint64 {
	sum := fnv.New64a()
	_, _ = sum.Write(data) // It never fails.
	return sum.Sum64()
}
