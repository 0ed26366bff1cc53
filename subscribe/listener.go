package subscribe

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// messageOverhead is what a queued message counts for, besides its data.
const messageOverhead = 64

// Listener collects the messages of its topics for one reader. Its methods
// must not be called concurrently.
type Listener struct {
	hub  *Hub
	wake chan struct{}
	// members are sorted by the name of their topic.
	members []*member
	// capacity is a queue's limit in bytes. It is zero if messages merge.
	capacity int
	onWake   atomic.Pointer[func()]

	mu      sync.Mutex
	waiting []Message
	bytes   int
}

// NewListener returns a listener that keeps only the latest message of each
// topic, and so cannot overflow. It suits messages that say "this changed".
func (h *Hub) NewListener() *Listener { return h.NewQueue(0) }

// NewQueue returns a listener that keeps every message, in order. Once more
// than capacity bytes are waiting, further ones become a Gap.
func (h *Hub) NewQueue(capacity int) *Listener {
	return &Listener{hub: h, wake: make(chan struct{}, 1), capacity: capacity}
}

// Listen makes topics the listener's topics. Once it has returned nil, no later
// message on them is lost without a Gap. Even after an error, Close is needed.
func (l *Listener) Listen(ctx context.Context, topics ...string) error {
	topics = slices.Compact(slices.Sorted(slices.Values(topics)))
	members := make([]*member, len(topics))
	for i, name := range topics {
		if members[i] = find(l.members, name); members[i] == nil {
			members[i] = l.hub.join(l, name)
		}
	}
	l.keep(members)
	for _, m := range members {
		select {
		case <-m.topic.subscribed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// Refused returns an error while the bus's server refuses one of the listener's
// topics. A listener that stays gets a Gap once the server has accepted the topic.
func (l *Listener) Refused() error {
	bus, ok := l.hub.bus.(refuser)
	if !ok {
		return nil
	}
	for _, m := range l.members {
		if err := bus.Refused(m.topic.name); err != nil {
			return err
		}
	}
	return nil
}

// Close leaves all topics.
func (l *Listener) Close() { l.keep(nil) }

// keep leaves every topic but those of the given members, and forgets the messages of the topics that it left.
func (l *Listener) keep(members []*member) {
	for _, m := range l.members {
		if find(members, m.topic.name) == nil {
			l.hub.leave(m)
		}
	}
	l.members = members
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = slices.DeleteFunc(l.waiting, func(m Message) bool { return find(members, m.Topic) == nil })
	for i, message := range l.waiting {
		if l.merges(message) {
			find(members, message.Topic).inWaiting = i
		}
	}
}

// find returns the member of a topic from a sorted slice, or nil.
func find(members []*member, name string) *member {
	i, found := slices.BinarySearchFunc(members, name, func(m *member, name string) int { return strings.Compare(m.topic.name, name) })
	if !found {
		return nil
	}
	return members[i]
}

// Wake receives when there may be something to [Listener.Take].
func (l *Listener) Wake() <-chan struct{} { return l.wake }

// OnWake has wake called whenever [Listener.Wake] would receive, for a reader that does not
// wait on a channel. wake is called from the hub's goroutine, and from any that calls [Hub.Deliver].
// So it must be safe for concurrent use, and must neither block nor call the hub or the listener.
func (l *Listener) OnWake(wake func()) { l.onWake.Store(&wake) }

// Take returns the waiting messages.
func (l *Listener) Take() []Message {
	l.mu.Lock()
	defer l.mu.Unlock()
	taken := l.waiting
	l.waiting, l.bytes = nil, 0
	return taken
}

// add keeps a message of m's topic. The hub calls it for one listener after
// another, so its time must not depend on how many messages are waiting.
func (l *Listener) add(m *member, message Message) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.capacity > 0 && l.bytes > l.capacity {
		message = Message{Topic: message.Topic, Gap: true}
	}
	if l.merges(message) {
		if earlier := l.mergeable(m); earlier != nil {
			message.Gap = message.Gap || earlier.Gap
			*earlier = message
			if l.capacity == 0 {
				l.hub.merged.Add(1)
			}
			return
		}
		m.inWaiting = len(l.waiting)
	}
	l.waiting = append(l.waiting, message)
	l.bytes += len(message.Data) + messageOverhead
}

// merges reports whether the listener keeps only one such message for a topic. A queue merges only gaps.
func (l *Listener) merges(message Message) bool { return l.capacity == 0 || message.Gap }

// mergeable returns the waiting message of m's topic that merges, or nil.
func (l *Listener) mergeable(m *member) *Message {
	if m.inWaiting >= len(l.waiting) {
		return nil
	}
	if earlier := &l.waiting[m.inWaiting]; earlier.Topic == m.topic.name && l.merges(*earlier) {
		return earlier
	}
	return nil
}

func (l *Listener) signal() {
	if wake := l.onWake.Load(); wake != nil {
		(*wake)()
	}
	select {
	case l.wake <- struct{}{}:
	default:
	}
}
