package redisbus

import (
	"sync"
	"sync/atomic"
)

// lane is the set of topics that one connection should receive. It outlives
// its connections, and does no I/O.
type lane struct {
	topicPrefix, probePrefix string
	// wake receives when a topic has changed.
	wake chan struct{}

	mu     sync.Mutex
	topics map[string]*subscription
	// changed holds the topics that the connection has yet to subscribe to or drop.
	changed map[string]struct{}
	// down lasts from a failure until a new connection works.
	down bool
}

// subscription is a topic from one Subscribe to the next Unsubscribe.
type subscription struct {
	topic string
	// covered says that each message is now either received or followed by a gap.
	covered bool
	owesGap bool
	waiters []*waiter
}

// waiter is one call of Subscribe.
type waiter struct {
	remaining atomic.Int64
	done      chan struct{}
}

func newWaiter(releases int) *waiter {
	w := &waiter{done: make(chan struct{})}
	w.remaining.Store(int64(releases))
	return w
}

func (w *waiter) release() {
	if w.remaining.Add(-1) == 0 {
		close(w.done)
	}
}

func (s *subscription) cover() {
	for _, w := range s.waiters {
		w.release()
	}
	s.covered, s.waiters = true, nil
}

func newLane(prefix string) *lane {
	return &lane{
		topicPrefix: prefix + "topic:",
		probePrefix: prefix + "probe:",
		wake:        make(chan struct{}, 1),
		topics:      map[string]*subscription{},
		changed:     map[string]struct{}{},
	}
}

func (l *lane) add(topic string, w *waiter) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.topics[topic]
	if s == nil {
		s = &subscription{topic: topic, covered: l.down, owesGap: l.down}
		l.topics[topic] = s
		l.markChanged(topic)
	}
	if s.covered {
		w.release()
	} else {
		s.waiters = append(s.waiters, w)
	}
}

func (l *lane) remove(topic string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s := l.topics[topic]; s != nil {
		s.cover()
		delete(l.topics, topic)
		l.markChanged(topic)
	}
}

func (l *lane) markChanged(topic string) {
	l.changed[topic] = struct{}{}
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

func (l *lane) wants(topic string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.topics[topic] != nil
}

// takeChanges returns what the connection must subscribe to and drop.
func (l *lane) takeChanges() (added []*subscription, removed []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for topic := range l.changed {
		if s := l.topics[topic]; s != nil {
			added = append(added, s)
		} else {
			removed = append(removed, topic)
		}
	}
	l.changed = map[string]struct{}{}
	return added, removed
}

// confirm records that Redis has s, and reports whether a gap is due.
func (l *lane) confirm(s *subscription) (gap bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s.cover()
	gap, s.owesGap = s.owesGap, false
	return gap
}

// fail records that the connection is gone, and reports whether that is news.
// Every topic is now owed a gap, so nobody has to wait for Redis.
func (l *lane) fail() (news bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.changed)
	for topic, s := range l.topics {
		s.owesGap = true
		s.cover()
		l.changed[topic] = struct{}{}
	}
	news, l.down = !l.down, true
	return news
}

// resume records that a connection works, and reports whether the lane was down.
func (l *lane) resume() (wasDown bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	wasDown, l.down = l.down, false
	return wasDown
}
