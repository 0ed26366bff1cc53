package redisbus

import (
	"container/list"
	"sync"
)

// lane is the set of topics that one connection should receive. It outlives
// its connections, and does no I/O.
type lane struct {
	topicPrefix, probePrefix string
	// wake receives when there may be a command to take.
	wake chan struct{}

	mu     sync.Mutex
	topics map[string]*subscription
	// These queues hold the subscriptions that the connection has yet to send. New
	// ones do not stand behind those that were lost, of which there may be a million.
	added, lost, removed list.List
	// outage is why the last connection ended. It is nil once a new one works.
	outage error
	// refusal is the last error with which Redis refused a topic, and refusedCount counts the topics in that state.
	refusal      error
	refusedCount int
	// paused holds the lost topics back from a refusal until the next heartbeat.
	paused bool
}

func newLane(prefix string) *lane {
	return &lane{
		topicPrefix: prefix + "topic:",
		probePrefix: prefix + "probe:",
		wake:        make(chan struct{}, 1),
		topics:      map[string]*subscription{},
	}
}

func (l *lane) add(topic string, w *waiter) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.topics[topic]
	if s == nil {
		s = &subscription{topic: topic}
		if l.outage != nil {
			s.state = interrupted
		}
		l.topics[topic], s.place = s, l.added.PushBack(s)
		l.signal()
	}
	if s.state == requested {
		s.waiters = append(s.waiters, w)
	} else {
		w.release()
	}
}

func (l *lane) remove(topic string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.topics[topic]
	if s == nil {
		return
	}
	delete(l.topics, topic)
	l.move(s, interrupted)
	if s.place != nil {
		// A list ignores an element of another list.
		l.added.Remove(s.place)
		l.lost.Remove(s.place)
	}
	if s.sent {
		s.place = l.removed.PushBack(s)
		l.signal()
	}
}

// move puts a subscription into a state other than requested.
func (l *lane) move(s *subscription, next state) {
	if s.state == refused {
		l.refusedCount--
	}
	if next == refused {
		l.refusedCount++
	}
	s.state = next
	s.releaseWaiters()
}

func (l *lane) signal() {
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

// takeCommands returns what the connection must send next: at most one command from each queue.
func (l *lane) takeCommands() (commands []command) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.removed.Len() > 0 {
		commands = append(commands, takeCommand(verbUnsubscribe, &l.removed))
	}
	// A topic that was removed and added again must reach Redis in that order.
	if l.added.Len() > 0 && l.removed.Len() == 0 {
		commands = append(commands, takeCommand(verbSubscribe, &l.added))
	}
	if l.lost.Len() > 0 && !l.paused {
		commands = append(commands, takeCommand(verbSubscribe, &l.lost))
	}
	if len(commands) > 0 {
		l.signal()
	}
	return commands
}

// confirm records that Redis has s, and reports whether a gap is due.
func (l *lane) confirm(s *subscription) (gap bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.topics[s.topic] != s {
		return false
	}
	gap = s.state != requested
	l.move(s, receiving)
	return gap
}

// refuse records that Redis turned subscriptions down. They are tried again for as long as they are wanted.
func (l *lane) refuse(subscriptions []*subscription, cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refusal, l.paused = cause, true
	for _, s := range subscriptions {
		if l.topics[s.topic] == s {
			l.move(s, refused)
			s.place = l.lost.PushBack(s)
		}
	}
}

// unpause lets the connection try the lost topics again.
func (l *lane) unpause() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.paused = false
	l.signal()
}

// fail records that the connection is gone, and reports whether that is news.
// Every topic is now owed a gap, so nobody has to wait for Redis.
func (l *lane) fail(cause error) (news bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	news, l.outage = l.outage == nil, cause
	if !news {
		// A connection takes no command before it has called resume.
		return false
	}
	l.added.Init()
	l.lost.Init()
	l.removed.Init()
	for _, s := range l.topics {
		l.move(s, interrupted)
		s.sent, s.place = false, l.lost.PushBack(s)
	}
	return true
}

// resume records that a connection works, and reports whether the lane was down.
func (l *lane) resume() (wasDown bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	wasDown, l.outage, l.paused = l.outage != nil, nil, false
	l.signal()
	return wasDown
}

// refusalOf returns the error with which Redis has refused a topic, or nil.
func (l *lane) refusalOf(topic string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s := l.topics[topic]; s != nil && s.state == refused {
		return l.refusal
	}
	return nil
}

// err returns the cause of an outage, or else of a refusal that still holds a topic back.
func (l *lane) err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.refusedCount > 0 {
		return l.refusal
	}
	return l.outage
}
