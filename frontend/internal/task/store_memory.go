package task

import (
	"container/list"
	"context"
	"sync"
	"time"
)

// recordOverhead is roughly what a record takes in memory beyond its sealed values.
const recordOverhead = 512

// memoryStore is the store of a single replica. When it is full, the tasks that finished first make room.
type memoryStore struct {
	capacity int

	mu      sync.Mutex
	records map[string]*kept
	bytes   int
	// unfinished holds the records that are not in finished, which has the others in the order in which they ended.
	unfinished map[*kept]struct{}
	finished   list.List
	owners     map[string]*owned
}

// kept is the last write of a record, with all of its parts.
type kept struct {
	write
	dueAt, expires, pinnedUntil time.Time
	size                        int
	// inAll and inOwned are its places in the lists of finished records.
	inAll, inOwned *list.Element
}

// owned holds one owner's tasks.
type owned struct {
	unfinished int
	finished   list.List
}

func newMemoryStore(capacity int) *memoryStore {
	return &memoryStore{capacity: capacity, records: map[string]*kept{}, unfinished: map[*kept]struct{}{}, owners: map[string]*owned{}}
}

func (s *memoryStore) load(_ context.Context, key string, parts []Part, _ time.Duration) (stored, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.records[key]
	if r == nil {
		return stored{}, ErrMissing
	}
	found := stored{revision: r.revision, record: r.record, parts: map[Part][]byte{}}
	if !r.over {
		found.overdue = time.Since(r.dueAt)
	}
	for _, name := range parts {
		if value := r.parts[name]; value != nil {
			found.parts[name] = value
		}
	}
	return found, nil
}

func (s *memoryStore) save(_ context.Context, w write) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, old, freed := time.Now(), s.records[w.key], 0
	next := &kept{write: w, dueAt: now.Add(w.due), expires: now.Add(w.lifetime), pinnedUntil: now.Add(w.pinned), size: recordOverhead + len(w.record)}
	switch owner := s.owners[w.owner]; {
	case old == nil && w.previous != "", old != nil && old.revision != w.previous:
		return errChanged
	case w.limit > 0 && owner != nil && owner.unfinished >= w.limit:
		return errTooMany
	case old != nil:
		for name, value := range old.parts {
			if _, changed := next.parts[name]; !changed {
				next.parts[name] = value
			}
		}
		freed = old.size
	}
	for _, value := range next.parts {
		next.size += len(value)
	}
	evicted, enough := s.roomFor(next.size-freed, old)
	// One task alone always has room, so that no setting is too low for any.
	if !enough && w.refusable && s.bytes > freed {
		return ErrFull
	}
	if old != nil {
		s.remove(old)
	}
	for _, r := range evicted {
		s.remove(r)
	}
	s.add(next)
	return nil
}

// roomFor returns the finished records, other than spared, that must go for size more bytes. It needs mu.
func (s *memoryStore) roomFor(size int, spared *kept) (evicted []*kept, enough bool) {
	excess, now := s.bytes+size-s.capacity, time.Now()
	for place := s.finished.Front(); place != nil && excess > 0; place = place.Next() {
		if r := place.Value.(*kept); r != spared && !now.Before(r.pinnedUntil) {
			evicted, excess = append(evicted, r), excess-r.size
		}
	}
	return evicted, excess <= 0
}

// add needs mu.
func (s *memoryStore) add(r *kept) {
	owner := s.owners[r.owner]
	if owner == nil {
		owner = &owned{}
		s.owners[r.owner] = owner
	}
	s.records[r.key], s.bytes = r, s.bytes+r.size
	if !r.over {
		s.unfinished[r] = struct{}{}
		owner.unfinished++
		return
	}
	r.inAll, r.inOwned = s.finished.PushBack(r), owner.finished.PushBack(r)
	if owner.finished.Len() > r.keepFinished {
		s.remove(owner.finished.Front().Value.(*kept))
	}
}

// remove needs mu.
func (s *memoryStore) remove(r *kept) {
	owner := s.owners[r.owner]
	delete(s.records, r.key)
	if s.bytes -= r.size; r.over {
		s.finished.Remove(r.inAll)
		owner.finished.Remove(r.inOwned)
	} else {
		delete(s.unfinished, r)
		owner.unfinished--
	}
	if owner.unfinished+owner.finished.Len() == 0 {
		delete(s.owners, r.owner)
	}
}

func (s *memoryStore) renew(_ context.Context, keys, holders []string, lease time.Duration) ([]bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := make([]bool, len(keys))
	for i, key := range keys {
		r := s.records[key]
		if held[i] = r != nil && r.holder == holders[i]; held[i] && r.leased {
			r.dueAt = time.Now().Add(lease)
		}
	}
	return held, nil
}

// due also removes the finished records that have expired. One may stay behind another that finished earlier and expires later.
func (s *memoryStore) due(_ context.Context, limit int) (keys []string, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	for first := s.finished.Front(); first != nil && now.After(first.Value.(*kept).expires); first = s.finished.Front() {
		s.remove(first.Value.(*kept))
	}
	for r := range s.unfinished {
		if now.After(r.dueAt) && len(keys) < limit {
			keys = append(keys, r.key)
		}
	}
	return keys, nil
}

func (s *memoryStore) count(_ context.Context, backends []string) (map[string]int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	counts := map[string]int{}
	for _, backend := range backends {
		counts[backend] = 0
	}
	for r := range s.unfinished {
		if _, wanted := counts[r.backend]; wanted {
			counts[r.backend]++
		}
	}
	return counts, nil
}
