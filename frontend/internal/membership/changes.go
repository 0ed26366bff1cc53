package membership

import (
	"maps"
	"slices"
	"time"
)

// Move is one member's change of state.
type Move struct {
	Instance
	From, To State
}

// Changes is what has happened in a table, for its owner to act on.
type Changes struct {
	Moves []Move
	// Reroute says that [Table.Routed] or [Table.Listed] may have changed. Other
	// replicas may have shown that change from Since on.
	Reroute bool
	Since   time.Time
	// Urgent says that [Table.Due] has work that should not wait for the next tick.
	Urgent bool
	// Superseded holds the manifests that an instance has replaced, and that no other has. Redis need not keep them.
	Superseded []ManifestKey
}

func (c *Changes) reroute(since time.Time) {
	if !c.Reroute || since.Before(c.Since) {
		c.Reroute, c.Since = true, since
	}
}

// TakeChanges returns what has happened since the last call, and forgets the manifests that no member has.
func (t *Table) TakeChanges() Changes {
	changes := t.changes
	t.changes = Changes{}
	if changes.Reroute {
		used := make(map[ManifestKey]bool, len(t.manifests))
		for m := range t.Routed() {
			used[m.ManifestKey()] = true
		}
		maps.DeleteFunc(t.manifests, func(key ManifestKey, _ *Manifest) bool { return !used[key] })
	}
	changes.Superseded = slices.DeleteFunc(changes.Superseded, func(key ManifestKey) bool { return t.manifests[key] != nil })
	return changes
}
