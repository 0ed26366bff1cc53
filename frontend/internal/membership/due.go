package membership

import "time"

// Due lets time pass, and returns the work that the owner must start. It must report each probe to
// [Table.Answered] or [Table.Unanswered], and each erasure to [Table.Erased].
func (t *Table) Due() (probes []Question, erasures []Erasure) {
	now := time.Now()
	for _, m := range t.members {
		if !m.State.Departed() {
			if t.review(m); !m.busy && t.needsProbe(m, now) {
				m.busy, probes = true, append(probes, t.probe(m))
			}
			continue
		}
		if !m.busy && !m.erased && t.redisUp {
			m.busy, erasures = true, append(erasures, Erasure{m.Instance, m.wasMember})
		}
		if since := now.Sub(m.leftAt); m.State == Left && since >= t.timing.Lease || since >= max(notifyAfterLeaving, t.timing.Lease) {
			t.fire(m, timeUp, now)
		}
	}
	return probes, erasures
}

func (t *Table) needsProbe(m *member, now time.Time) bool {
	if m.State == Joining {
		// The instance has its manifest, but only the other replicas know how old that is.
		return now.Sub(m.arrived) >= t.timing.Refill
	}
	return m.State != Live || m.doubted != 0 || !m.leased && t.redisUp
}

func (t *Table) probe(m *member) Question {
	q := t.question(m.Instance)
	if q.Probe = true; m.doubted != 0 {
		q.Since = m.doubtedSince
	}
	return q
}

// Doubted returns a probe for a member whose manifest may not be the one in the table.
func (t *Table) Doubted(key Key) (q Question, doubted bool) {
	if m := t.members[key]; m != nil && m.State.HasManifest() && m.doubted != 0 {
		return t.probe(m), true
	}
	return Question{}, false
}

// Unanswered takes note of a probe that failed.
func (t *Table) Unanswered(q Question) {
	t.finish(q.Key)
	m := t.members[q.Key]
	if m == nil || m.State.Departed() {
		return
	}
	if m.missedProbe = true; m.unvouchedSince.IsZero() {
		return
	}
	t.fire(m, probeFailed, m.unvouchedSince)
	if end := m.unvouchedSince.Add(t.timing.CrashGrace); time.Now().After(end) {
		t.fire(m, timeUp, end)
	}
}

// finish takes note that a member's probe or erasure is over.
func (t *Table) finish(key Key) {
	if m := t.members[key]; m != nil {
		m.busy = false
	}
}

// Refilling reports whether a member's manifest is missing from Redis, and may still come from there or from the member.
func (t *Table) Refilling() bool {
	for _, m := range t.members {
		if m.State == Joining && !m.missedProbe {
			return true
		}
	}
	return false
}
