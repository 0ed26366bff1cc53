package legacy

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// memorySessions is the most sessions whose state a frontend without Redis keeps.
const memorySessions = 100_000

// memoryStore drops the state of the session that was used least recently when it is full.
type memoryStore struct {
	id       string
	mu       sync.Mutex
	sessions *simplelru.LRU[string, *storedSession]
	// retired holds each owner's idle sessions, sorted by countedUntil.
	retired map[string][]*storedSession
}

type storedSession struct {
	id      string
	fields  state
	expires time.Time
	// owner and countedUntil are what retire was last told of the session.
	owner        string
	countedUntil time.Time
}

func newMemoryStore(size int) *memoryStore {
	s := &memoryStore{id: rand.Text(), retired: map[string][]*storedSession{}}
	// NewLRU fails only for a size below one.
	s.sessions, _ = simplelru.NewLRU(size, func(_ string, dropped *storedSession) { s.stopCounting(dropped) })
	return s
}

func (s *memoryStore) identity() string { return s.id }

// find returns nil for a session that has no state. The caller must hold s.mu.
func (s *memoryStore) find(id string) *storedSession {
	found, ok := s.sessions.Get(id)
	if ok && time.Now().Before(found.expires) {
		return found
	}
	s.sessions.Remove(id)
	return nil
}

func (s *memoryStore) load(_ context.Context, id string, names ...string) (state, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, fields := s.find(id), state{}
	if found == nil {
		return fields, nil
	}
	if len(names) == 0 {
		return maps.Clone(found.fields), nil
	}
	for _, name := range names {
		if value, set := found.fields[name]; set {
			fields[name] = value
		}
	}
	return fields, nil
}

// edit calls apply on a session's state, which it creates if need be, and sets its lifetime.
func (s *memoryStore) edit(id string, lifetime time.Duration, apply func(state)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if oldest, found, ok := s.sessions.GetOldest(); ok && time.Now().After(found.expires) {
		s.sessions.Remove(oldest)
	}
	found := s.find(id)
	if found == nil {
		found = &storedSession{id: id, fields: state{}}
		s.sessions.Add(id, found)
	}
	found.expires = time.Now().Add(lifetime)
	apply(found.fields)
}

func (s *memoryStore) set(_ context.Context, id string, lifetime time.Duration, name, value string) error {
	s.edit(id, lifetime, func(fields state) { fields[name] = value })
	return nil
}

func (s *memoryStore) subscribe(_ context.Context, id string, lifetime time.Duration, uri string, limit int) (err error) {
	s.edit(id, lifetime, func(fields state) {
		if !fields.subscribed(uri) && len(fields.uris(subscribedPrefix)) >= limit {
			err = errTooManyURIs
		} else {
			fields[subscribedPrefix+uri] = "1"
		}
	})
	return err
}

func (s *memoryStore) unsubscribe(_ context.Context, id string, lifetime time.Duration, uri string, limit int) error {
	s.edit(id, lifetime, func(fields state) {
		delete(fields, subscribedPrefix+uri)
		if fields[streamField] == "" && len(fields.uris(unsubscribedPrefix)) < limit {
			fields[unsubscribedPrefix+uri] = "1"
		}
	})
	return nil
}

func (s *memoryStore) attach(_ context.Context, id string, lifetime time.Duration, known state, replace bool) error {
	s.edit(id, lifetime, func(fields state) {
		if fields[streamField] == "" {
			putBack(fields, known)
		} else if replace {
			fields[streamField] = known[streamField]
		}
	})
	return nil
}

func putBack(fields, known state) {
	for name, value := range known {
		uri, subscription := strings.CutPrefix(name, subscribedPrefix)
		if fields[name] == "" && (!subscription || fields[unsubscribedPrefix+uri] == "") {
			fields[name] = value
		}
	}
	for _, uri := range fields.uris(unsubscribedPrefix) {
		delete(fields, unsubscribedPrefix+uri)
	}
}

func (s *memoryStore) detach(_ context.Context, id string, lifetime time.Duration, stream string) error {
	s.edit(id, lifetime, func(fields state) {
		if fields[streamField] == stream {
			fields[endedField] = stream
		}
	})
	return nil
}

func (s *memoryStore) renew(_ context.Context, id string, lifetime time.Duration) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found := s.find(id); found != nil {
		found.expires = time.Now().Add(lifetime)
	}
	return nil
}

func (s *memoryStore) retire(_ context.Context, owner, id string, expires time.Time, _ time.Duration, limit int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.find(id)
	if found == nil {
		return nil
	}
	s.stopCounting(found)
	for len(s.retired[owner]) >= limit {
		first := s.retired[owner][0]
		if s.stopCounting(first); first.fields.idle() {
			s.sessions.Remove(first.id)
		}
	}
	found.owner, found.countedUntil = owner, expires
	place, _ := slices.BinarySearchFunc(s.retired[owner], expires, func(other *storedSession, t time.Time) int {
		return other.countedUntil.Compare(t)
	})
	s.retired[owner] = slices.Insert(s.retired[owner], place, found)
	return nil
}

// stopCounting removes a session from its owner's idle sessions. The caller must hold s.mu.
func (s *memoryStore) stopCounting(session *storedSession) {
	owner := session.owner
	s.retired[owner] = slices.DeleteFunc(s.retired[owner], func(other *storedSession) bool { return other == session })
	if len(s.retired[owner]) == 0 {
		delete(s.retired, owner)
	}
}
