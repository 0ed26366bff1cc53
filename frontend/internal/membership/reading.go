package membership

import "time"

// Reading is what Redis held at one moment. Its times are by this replica's clock.
type Reading struct {
	// Full says that it covers every instance, and not only those that changed since the reading before.
	Full    bool
	Records []Record
	// Left holds when each instance deregistered, and Overdue when each lease lapsed.
	Left, Overdue map[Key]time.Time
}

// Record is an instance as Redis holds it.
type Record struct {
	Instance
	// Changed is when the record last changed, and Made when the fleet first saw its manifest.
	Changed, Made time.Time
	// Created is the latter time as Redis has it.
	Created int64
	// Manifest is needed only where [Table.Wants] says so. It is nil if Redis has lost it.
	Manifest *Manifest
}

// Wants reports whether the table would take the manifest of a record in this reading.
func (t *Table) Wants(reading *Reading, record Record) bool {
	if m := t.members[record.Key]; m != nil && !m.State.Departed() {
		return m.State == Joining
	}
	// An instance inside another replica's process cannot be reached from here.
	lapsedAt, overdue := reading.Overdue[record.Key]
	return record.Address != "" && (!overdue || time.Since(lapsedAt) <= t.timing.CrashGrace)
}

// ReadFailed takes note that Redis does not answer. The next reading must be a full one.
func (t *Table) ReadFailed() { t.redisUp = false }

// Read brings the table in line with Redis, and takes note of what Redis lacks.
func (t *Table) Read(reading *Reading) {
	t.lastRead, t.redisUp = time.Now(), true
	t.readEmbedded(reading)
	if reading.Full {
		t.fullRead = t.nextStep()
		for _, m := range t.members {
			m.leased, m.erased = false, m.erased && m.State == Gone
		}
	}
	for key, at := range reading.Left {
		t.readDeparture(key, at)
	}
	for _, record := range reading.Records {
		t.readRecord(reading, record)
	}
	for key, lapsedAt := range reading.Overdue {
		if m := t.members[key]; m != nil && !m.State.Departed() {
			if m.leased = false; m.unvouchedSince.IsZero() && !time.Now().Before(m.renewedUntil) {
				m.unvouchedSince = lapsedAt
			}
			t.review(m)
		}
	}
}

func (t *Table) readDeparture(key Key, at time.Time) {
	m := t.members[key]
	switch {
	case m == nil && time.Since(at) < t.timing.Lease:
		// Its registration may be under way here.
		m = t.add(Instance{Key: key})
	case m == nil, m.replaced && m.arrived.After(at):
		return
	}
	t.depart(m, at)
	m.erased = true
}

func (t *Table) readRecord(reading *Reading, record Record) {
	m := t.members[record.Key]
	_, overdue := reading.Overdue[record.Key]
	if m != nil && m.State.Departed() && m.hasSecret(record.Secret) && (m.State == Left || !m.erased || overdue) {
		// A renewal has landed after the deregistration, or Redis has not heard of that.
		m.wasMember, m.erased, t.changes.Urgent = true, false, true
		return
	}
	switch {
	case t.Wants(reading, record):
		if m == nil || m.State.Departed() {
			m = t.add(record.Instance)
		}
		m.Instance, m.settled = record.Instance, t.nextStep()
		if record.Manifest == nil {
			t.fire(m, named, record.Changed)
		} else {
			t.hold(record.Manifest, record.Made)
			t.fire(m, described, record.Changed)
		}
	case m == nil || m.State.Departed():
		return
	default:
		t.readdress(m, record.Instance, record.Changed)
	}
	if m.State.HasManifest() && (m.Digest != record.Digest || t.manifests[m.ManifestKey()].Created != record.Created) {
		// The probe ends with a write, after which Redis and the table agree.
		t.doubt(m, record.Changed)
	}
	if m.leased = !overdue; m.leased {
		t.review(m)
	}
}
