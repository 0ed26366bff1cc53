package registry

import (
	"context"
	"crypto/subtle"
	"errors"
	"net"
	"slices"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/frontend/internal/settings"
)

var errClosed = errors.New("the frontend is shutting down")

// announcement is what an instance says of itself.
type announcement struct {
	backend, id, secret string
	// address is empty for an instance inside a frontend's process.
	address string
	digest  string
	token   settings.TokenHash
}

func (a announcement) key() string         { return a.backend + "/" + a.id }
func (a announcement) manifestKey() string { return a.backend + "/" + a.digest }

func (a announcement) provenBy(secret string) bool {
	return subtle.ConstantTimeCompare([]byte(a.secret), []byte(secret)) == 1
}

// dialer connects to an instance inside this process. It is nil for any other.
type dialer func(context.Context) (net.Conn, error)

// member is a known instance.
type member struct {
	announcement
	conn *instances.Instance
	// record is its form in Redis, once it has one.
	record record
	// stored says that Redis holds it, with a lease that has not lapsed.
	stored bool
	// vouched is until when it counts as alive without Redis.
	vouched time.Time
	// lapsed is since when nothing vouches for it, or zero.
	lapsed  time.Time
	dead    bool
	probing bool
}

// departureGrace is how long an instance may notify after it has deregistered.
const departureGrace = 2 * time.Minute

type departure struct {
	announcement
	until time.Time
}

func (m *member) vouch(until time.Time) {
	m.vouched, m.lapsed = until, time.Time{}
	m.setDead(false)
}

func (m *member) setDead(dead bool) {
	m.dead = dead
	m.conn.SetDead(dead)
}

func (r *Registry) dial(a announcement, inProcess dialer) (*instances.Instance, error) {
	return r.options.Dialer.Dial(instances.Target{ID: a.id, Secret: a.secret, Address: a.address, InProcess: inProcess})
}

// lookup returns a copy of a member.
func (r *Registry) lookup(key string) (member, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m := r.members[key]; m != nil {
		return *m, true
	}
	return member{}, false
}

// admit adds or updates a member. It needs mu.
func (r *Registry) admit(a announcement, inProcess dialer) (*member, error) {
	if r.closed {
		return nil, errClosed
	}
	m := r.members[a.key()]
	if m == nil || m.address != a.address || m.secret != a.secret {
		conn, err := r.dial(a, inProcess)
		if err != nil {
			return nil, err
		}
		if m != nil {
			r.retire(m.conn)
		} else if a.address != "" {
			r.options.Logger.Info("instance joined", "backend", a.backend, "instance", a.id, "address", a.address)
		}
		m = &member{conn: conn}
		r.members[a.key()] = m
	}
	m.announcement = a
	return m, nil
}

// drop removes a member, if it is there. It needs mu.
func (r *Registry) drop(key, why string) {
	m := r.members[key]
	if m == nil {
		return
	}
	delete(r.members, key)
	r.retire(m.conn)
	if m.address != "" {
		r.options.Logger.Info("instance left", "backend", m.backend, "instance", m.id, "reason", why)
	}
}

// depart removes a member that has deregistered. It needs mu.
func (r *Registry) depart(key string) {
	if m := r.members[key]; m != nil {
		r.departed[key] = departure{m.announcement, time.Now().Add(departureGrace)}
	}
	r.drop(key, "deregistered")
}

func (r *Registry) retire(conn *instances.Instance) {
	conn.Retire()
	r.leaving = slices.DeleteFunc(append(r.leaving, conn), (*instances.Instance).Closed)
}
