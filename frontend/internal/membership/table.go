package membership

import (
	"crypto/sha256"
	"crypto/subtle"
	"iter"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
)

// notifyAfterLeaving is how long an instance may notify after it has deregistered.
const notifyAfterLeaving = 2 * time.Minute

// Timing holds the durations that the table goes by.
type Timing struct {
	Lease, CrashGrace time.Duration
	// Refill is how long the other replicas get to put back what Redis has lost.
	Refill time.Duration
}

// Key names an instance.
type Key struct{ Backend, ID string }

// ManifestKey names a manifest.
type ManifestKey struct{ Backend, Digest string }

// Instance is what an instance says of itself.
type Instance struct {
	Key
	Secret string
	// Address is empty for an instance inside a frontend's process.
	Address string
	Digest  string
	// Token is the hash of its registry token.
	Token [sha256.Size]byte
}

// ManifestKey names the instance's manifest.
func (i Instance) ManifestKey() ManifestKey { return ManifestKey{i.Backend, i.Digest} }

func (i Instance) hasSecret(secret string) bool {
	return subtle.ConstantTimeCompare([]byte(i.Secret), []byte(secret)) == 1
}

// Manifest is a compiled manifest, and the encoded one that Redis keeps. It is never changed.
type Manifest struct {
	catalog.Source
	Body []byte
	// Outage, if set, says why the instances that have this manifest are not healthy.
	Outage string
	// ReusesStreams says that they serve StreamService.
	ReusesStreams bool
}

// Member is an instance in the table.
type Member struct {
	Instance
	State State
}

// step counts what the table has been told. Unlike times, two steps are never equal.
type step uint64

type member struct {
	Member
	// arrived is when the member entered the table. replaced says that it
	// registered here, in place of one that had deregistered.
	arrived  time.Time
	replaced bool
	// settled is the step at which its digest was last confirmed, or it deregistered. An answer
	// to a question from before that may be out of date.
	settled step
	// doubted is the last step that gave reason to ask for its digest, and doubtedSince
	// the time from which other replicas may have had another. Both are zero if there is no doubt.
	doubted      step
	doubtedSince time.Time

	// renewedUntil is the end of the lease that it got from this replica.
	renewedUntil time.Time
	// leased says that Redis holds a lease for it that has not lapsed.
	leased bool
	// unvouchedSince is zero while something vouches for it.
	unvouchedSince time.Time

	// busy says that its probe or its erasure is under way.
	busy bool
	// missedProbe says that it has left a probe unanswered at least once.
	missedProbe bool
	departure
}

// Table is not safe for concurrent use.
type Table struct {
	timing    Timing
	step      step
	members   map[Key]*member
	manifests map[ManifestKey]*Manifest
	// embedded holds what Redis says of the instances inside replicas, by backend and id.
	embedded map[string]map[string]embeddedRecord
	// lastRead is when Redis was last read, and redisUp says whether the last try succeeded.
	lastRead time.Time
	redisUp  bool
	// fullRead is the step of the last full reading.
	fullRead step
	changes  Changes
}

// New returns an empty table.
func New(timing Timing) *Table {
	return &Table{
		timing: timing, members: map[Key]*member{}, manifests: map[ManifestKey]*Manifest{},
		embedded: map[string]map[string]embeddedRecord{},
	}
}

func (t *Table) nextStep() step {
	t.step++
	return t.step
}

// add returns a new member, which takes the place of any other with its key. An event must follow.
func (t *Table) add(instance Instance) *member {
	m := &member{Member: Member{Instance: instance}, arrived: time.Now(), settled: t.nextStep()}
	t.members[instance.Key] = m
	return m
}

// fire applies an event to a member. Other replicas may have seen it since the given time.
func (t *Table) fire(m *member, e event, since time.Time) {
	next, moves := transitions[m.State][e]
	if !moves {
		return
	}
	t.changes.Moves = append(t.changes.Moves, Move{Instance: m.Instance, From: m.State, To: next})
	if m.State.HasManifest() != next.HasManifest() || m.State == Lapsed || next == Lapsed {
		t.changes.reroute(since)
	}
	if m.State = next; next == Absent {
		delete(t.members, m.Key)
	}
}

// review moves a member between Live and Suspect, by whether anything vouches for it now.
func (t *Table) review(m *member) {
	now := time.Now()
	if now.Before(m.renewedUntil) || m.leased && now.Sub(t.lastRead) < t.timing.Lease {
		m.unvouchedSince = time.Time{}
		t.fire(m, vouchedFor, time.Time{})
		return
	}
	if m.unvouchedSince.IsZero() {
		m.unvouchedSince = now
	}
	t.fire(m, notVouchedFor, now)
}

// doubt has a member asked which manifest it has. Other replicas may have known since the given time.
func (t *Table) doubt(m *member, since time.Time) {
	if m.doubted == 0 || since.Before(m.doubtedSince) {
		m.doubtedSince = since
	}
	m.doubted, t.changes.Urgent = t.nextStep(), true
}

// hold keeps a manifest. Of two ages the older stays, so that names keep their owners after Redis has lost its data.
func (t *Table) hold(manifest *Manifest, since time.Time) {
	key := ManifestKey{manifest.Backend, manifest.Digest}
	if t.manifests[key] == nil {
		t.manifests[key] = manifest
		t.changes.reroute(since)
	}
	t.backdate(key, manifest.Age)
}

func (t *Table) backdate(key ManifestKey, age catalog.Age) {
	if held := t.manifests[key]; held != nil && age.Created != 0 && age.Created < held.Created {
		older := *held
		older.Age, t.manifests[key] = age, &older
		t.changes.reroute(time.Time{})
	}
}

// Manifest returns a manifest that some member has, or nil.
func (t *Table) Manifest(key ManifestKey) *Manifest { return t.manifests[key] }

// ManifestsOf returns the manifests that a backend's members have.
func (t *Table) ManifestsOf(backend string) (sources []catalog.Source) {
	for key, manifest := range t.manifests {
		if key.Backend == backend {
			sources = append(sources, manifest.Source)
		}
	}
	return sources
}

// Routed yields the members that have a manifest: those that are Live, Suspect or Lapsed.
func (t *Table) Routed() iter.Seq[Member] {
	return func(yield func(Member) bool) {
		for _, m := range t.members {
			if m.State.HasManifest() && !yield(m.Member) {
				return
			}
		}
	}
}

// Listed returns the manifests that belong in the catalog. One whose instances have
// all lapsed is listed only while no other instance of its backend has taken over.
func (t *Table) Listed() (sources []catalog.Source) {
	answering, backendAnswers := map[ManifestKey]bool{}, map[string]bool{}
	for m := range t.Routed() {
		answering[m.ManifestKey()] = answering[m.ManifestKey()] || m.State != Lapsed
		backendAnswers[m.Backend] = backendAnswers[m.Backend] || m.State != Lapsed
	}
	for key, answers := range answering {
		if answers || !backendAnswers[key.Backend] {
			sources = append(sources, t.manifests[key].Source)
		}
	}
	return sources
}
