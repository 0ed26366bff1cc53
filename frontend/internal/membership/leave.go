package membership

import "time"

// departure is what the table keeps of a member that has deregistered.
type departure struct {
	leftAt time.Time
	// wasMember says that the fleet knew the instance by the secret with which it deregistered.
	wasMember bool
	// erased says that Redis knows that it has left.
	erased bool
}

// Erasure is the table's wish that Redis be told of an instance that has left.
type Erasure struct {
	Instance
	// WasMember says that its record must go. Otherwise its secret could not be checked,
	// and Redis is only to refuse a registration with that secret, which may be under way elsewhere.
	WasMember bool
}

// Deregister takes an instance's deregistration, even if its registration has not arrived yet.
// In a fleet, the caller must carry out the erasure and report it to [Table.Erased].
func (t *Table) Deregister(instance Instance) (Erasure, error) {
	m := t.members[instance.Key]
	if m != nil && !m.State.Departed() && !m.hasSecret(instance.Secret) {
		return Erasure{}, ErrWrongSecret
	}
	if m == nil || !m.hasSecret(instance.Secret) {
		m = t.add(instance)
	}
	t.depart(m, time.Now())
	m.busy = true
	return Erasure{m.Instance, m.wasMember}, nil
}

func (t *Table) depart(m *member, at time.Time) {
	if !m.State.Departed() {
		m.settled, m.departure = t.nextStep(), departure{leftAt: at, wasMember: m.State != Absent}
		t.fire(m, deregistered, at)
	}
}

// Erased takes the outcome of an erasure. One that failed is due again later.
func (t *Table) Erased(erasure Erasure, done bool) {
	t.finish(erasure.Key)
	if m := t.members[erasure.Key]; m != nil && m.State.Departed() && m.wasMember == erasure.WasMember {
		m.erased = m.erased || done
	}
}

// Knows reports whether the table has heard of an instance.
func (t *Table) Knows(key Key) bool { return t.members[key] != nil }
