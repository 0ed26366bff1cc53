package subscribe

import (
	"context"
	"slices"
	"sync"
)

// messageOverhead is what a queued message counts for, besides its data.
const messageOverhead = 64

// Listener collects the messages of its topics for one reader. Its methods
// must not be called concurrently.
type Listener struct {
	hub    *Hub
	wake   chan struct{}
	topics []string // sorted
	// capacity is a queue's limit in bytes. It is zero if messages merge.
	capacity int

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
	confirmations := make([]<-chan struct{}, len(topics))
	for i, name := range topics {
		confirmations[i] = l.hub.join(l, name)
	}
	l.keep(topics)
	for _, confirmed := range confirmations {
		select {
		case <-confirmed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// Close leaves all topics.
func (l *Listener) Close() { l.keep(nil) }

// keep leaves every topic but the given ones, which are sorted and joined.
func (l *Listener) keep(topics []string) {
	dropped := func(name string) bool {
		_, kept := slices.BinarySearch(topics, name)
		return !kept
	}
	for _, name := range l.topics {
		if dropped(name) {
			l.hub.leave(l, name)
		}
	}
	l.topics = topics
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = slices.DeleteFunc(l.waiting, func(m Message) bool { return dropped(m.Topic) })
}

// Wake receives when there may be something to [Listener.Take].
func (l *Listener) Wake() <-chan struct{} { return l.wake }

// Take returns the waiting messages.
func (l *Listener) Take() []Message {
	l.mu.Lock()
	defer l.mu.Unlock()
	taken := l.waiting
	l.waiting, l.bytes = nil, 0
	return taken
}

func (l *Listener) add(message Message) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.capacity == 0 {
		l.merge(message)
		return
	}
	if l.bytes > l.capacity {
		message = Message{Topic: message.Topic, Gap: true}
	}
	isGap := func(m Message) bool { return m.Gap && m.Topic == message.Topic }
	if message.Gap && slices.ContainsFunc(l.waiting, isGap) {
		return
	}
	l.waiting = append(l.waiting, message)
	l.bytes += len(message.Data) + messageOverhead
}

func (l *Listener) merge(message Message) {
	for i, waiting := range l.waiting {
		if waiting.Topic == message.Topic {
			message.Gap = message.Gap || waiting.Gap
			l.waiting[i] = message
			l.hub.merged.Add(1)
			return
		}
	}
	l.waiting = append(l.waiting, message)
}

func (l *Listener) signal() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}
