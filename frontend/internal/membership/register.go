package membership

import (
	"errors"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
)

// The reasons for which the table refuses what an instance says.
var (
	ErrWrongSecret = errors.New("an instance with this id has registered with another secret")
	ErrLeft        = errors.New("the instance has just deregistered; it can register again after one lease, or at once with a new id")
	ErrUnknown     = errors.New("the instance is not registered")
)

// Question is the table's wish to hear from an instance which manifest it has.
type Question struct {
	Instance
	// Known is the manifest with the instance's Digest, or nil if the table lacks it.
	Known *Manifest
	// Probe says that this replica asks by itself, and not because the instance has registered.
	Probe bool
	// Since is the time from which other replicas may have known the answer.
	Since time.Time

	step step
}

func (t *Table) question(instance Instance) Question {
	return Question{Instance: instance, Known: t.manifests[instance.ManifestKey()], step: t.nextStep(), Since: time.Now()}
}

// Register takes an instance's registration. If nothing about the instance has
// changed, its lease is renewed. Otherwise the caller must put the question to it.
func (t *Table) Register(instance Instance) (q Question, renewed bool, err error) {
	m := t.members[instance.Key]
	if err := m.refuses(instance); err != nil {
		return Question{}, false, err
	}
	if renewed = m != nil && m.State.HasManifest() && m.Instance == instance; renewed {
		t.renew(m)
	}
	return t.question(instance), renewed, nil
}

// refuses says why an instance cannot register under the key of m, which may be nil.
func (m *member) refuses(instance Instance) error {
	switch {
	case m == nil:
	case m.State == Left && m.hasSecret(instance.Secret):
		return ErrLeft
	case !m.State.Departed() && !m.hasSecret(instance.Secret):
		return ErrWrongSecret
	}
	return nil
}

func (t *Table) renew(m *member) {
	m.renewedUntil = time.Now().Add(t.timing.Lease)
	t.review(m)
}

// Answered takes an instance's answer, which renews its lease. leased says that the lease is in Redis too.
func (t *Table) Answered(q Question, manifest *Manifest, leased bool) error {
	q.Digest = manifest.Digest
	// Redis may have got the manifest just now, although this answer turns out to be too old.
	t.changes.Superseded = append(t.changes.Superseded, q.ManifestKey())
	m, err := t.answerer(q)
	if err != nil {
		return err
	}
	switch {
	case !m.State.HasManifest() || m.Digest == q.Digest || m.settled < q.step:
		t.accept(m, q, manifest)
	default:
		// The member got another manifest while this answer was on its way. Either may be the newer.
		t.doubt(m, q.Since)
	}
	t.noteLease(m, q, leased)
	t.renew(m)
	return nil
}

// answerer returns the member that an answer is about, and adds it if it is new.
func (t *Table) answerer(q Question) (*member, error) {
	m := t.members[q.Key]
	if q.Probe {
		if t.finish(q.Key); m == nil || m.State.Departed() || !m.hasSecret(q.Secret) {
			return nil, ErrUnknown
		}
		return m, nil
	}
	if err := m.refuses(q.Instance); err != nil {
		return nil, err
	}
	switch {
	case m == nil:
		return t.add(q.Instance), nil
	case m.State.Departed() && m.settled > q.step:
		return nil, ErrLeft
	case m.State.Departed():
		m = t.add(q.Instance)
		m.replaced = true
	}
	t.readdress(m, q.Instance, q.Since)
	return m, nil
}

// readdress takes over all that an instance says of itself, except its digest.
func (t *Table) readdress(m *member, instance Instance, since time.Time) {
	if instance.Digest = m.Digest; instance != m.Instance {
		m.Instance = instance
		t.changes.reroute(since)
	}
}

// accept gives a member the manifest of its answer.
func (t *Table) accept(m *member, q Question, manifest *Manifest) {
	if m.Digest != q.Digest {
		t.changes.Superseded = append(t.changes.Superseded, m.ManifestKey())
		t.changes.reroute(q.Since)
	}
	m.Digest, m.settled = q.Digest, t.nextStep()
	if m.doubted < q.step {
		m.doubted, m.doubtedSince = 0, time.Time{}
	}
	t.changes.Urgent = t.changes.Urgent || m.doubted != 0
	t.hold(manifest, q.Since)
	t.fire(m, described, q.Since)
}

// Renewed takes the outcome of writing a renewal to Redis: whether the lease is there now,
// and any other age that Redis has for the manifest.
func (t *Table) Renewed(q Question, leased bool, age catalog.Age) {
	if m := t.members[q.Key]; m != nil && m.Instance == q.Instance {
		t.noteLease(m, q, leased)
		t.backdate(q.ManifestKey(), age)
	}
}

// noteLease takes the outcome of a write. Redis may have lost the lease again before
// a full reading that came since the question, so only that reading can vouch for it.
func (t *Table) noteLease(m *member, q Question, leased bool) {
	m.leased = leased && (m.leased || q.step > t.fullRead)
}

// Standing returns the state of an instance that wants to notify, if it may.
func (t *Table) Standing(instance Instance) (State, error) {
	m := t.members[instance.Key]
	switch {
	case m == nil || m.State == Joining || m.State.Departed() && !m.wasMember:
		return Absent, ErrUnknown
	case !m.hasSecret(instance.Secret):
		return Absent, ErrWrongSecret
	}
	return m.State, nil
}
