// Package subscribe fans messages out from a [Bus] to the listeners of one
// process. The hub never waits for a listener, and each listener's backlog is bounded.
package subscribe

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// After a gap, listeners are told in batches, 2,500 a second, so that their
// clients do not all read again at once.
const (
	gapBatch    = 50
	gapInterval = 20 * time.Millisecond
)

// Hub holds the listeners of one process. It subscribes its bus to the topics
// that have listeners, and to no others.
type Hub struct {
	// OnDeliver, if it is set before the hub runs, is called once for each message
	// that reached listeners, with their number. It is not called for a gap, and must not block.
	OnDeliver func(message Message, listeners int)

	bus    Bus
	merged atomic.Uint64

	mu     sync.RWMutex
	topics map[string]*topic
}

type topic struct {
	name string
	// members are mostly in the order of their arrival, and so of their memory,
	// which makes telling them much faster than a map's order would.
	members    []*member
	subscribed <-chan struct{}
}

// member ties one listener to one topic.
type member struct {
	listener *Listener
	topic    *topic
	// inTopic is the member's index in topic.members. The hub's mutex guards it.
	inTopic int
	// inWaiting is the index in listener.waiting of the message into which the
	// topic's next one may merge. It can be out of date. The listener's mutex guards it.
	inWaiting int
}

// NewHub returns a hub on bus, which it owns from then on.
func NewHub(bus Bus) *Hub {
	return &Hub{bus: bus, topics: map[string]*topic{}}
}

// Run runs the bus and delivers its messages until ctx ends.
func (h *Hub) Run(ctx context.Context) error {
	stopped := make(chan error, 1)
	go func() { stopped <- h.bus.Run(ctx) }()

	// untold holds the listeners that have a gap waiting and have not been woken for it.
	untold := map[*Listener]struct{}{}
	var nextBatch <-chan time.Time
	messages := h.bus.Messages()
	for {
		select {
		case message, ok := <-messages:
			switch {
			case !ok:
				messages = nil
			case !message.Gap:
				h.Deliver(message)
			default:
				h.each(message.Topic, func(m *member) {
					m.listener.add(m, message)
					untold[m.listener] = struct{}{}
				})
			}
		case <-nextBatch:
			nextBatch = nil
			wakeBatch(untold)
		case err := <-stopped:
			return err
		}
		if nextBatch == nil && len(untold) > 0 {
			nextBatch = time.After(gapInterval)
		}
	}
}

func wakeBatch(untold map[*Listener]struct{}) {
	woken := 0
	for listener := range untold {
		delete(untold, listener)
		listener.signal()
		if woken++; woken == gapBatch {
			return
		}
	}
}

// Publish sends data to the topic's listeners in every process on the bus.
func (h *Hub) Publish(ctx context.Context, topic string, data []byte) error {
	return h.bus.Publish(ctx, topic, data)
}

// Deliver gives a message to the listeners of this process alone, and reports
// whether there were any.
func (h *Hub) Deliver(message Message) (heard bool) {
	listeners := 0
	h.each(message.Topic, func(m *member) {
		listeners++
		m.listener.add(m, message)
		m.listener.signal()
	})
	if h.OnDeliver != nil && listeners > 0 && !message.Gap {
		h.OnDeliver(message, listeners)
	}
	return listeners > 0
}

// Heard reports whether this process has a listener on a topic.
func (h *Hub) Heard(name string) bool {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.topics[name] != nil
}

// Merged counts the messages that were folded into one that was still waiting.
func (h *Hub) Merged() uint64 { return h.merged.Load() }

func (h *Hub) each(name string, visit func(*member)) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	if t := h.topics[name]; t != nil {
		for _, m := range t.members {
			visit(m)
		}
	}
}

// join adds a listener to a topic of which it is not yet a member.
func (h *Hub) join(l *Listener, name string) *member {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.topics[name]
	if t == nil {
		t = &topic{name: name, subscribed: h.bus.Subscribe(name)}
		h.topics[name] = t
	}
	m := &member{listener: l, topic: t, inTopic: len(t.members)}
	t.members = append(t.members, m)
	return m
}

func (h *Hub) leave(m *member) {
	h.mu.Lock()
	defer h.mu.Unlock()
	t, last := m.topic, len(m.topic.members)-1
	moved := t.members[last]
	t.members[m.inTopic], moved.inTopic = moved, m.inTopic
	t.members = slices.Delete(t.members, last, last+1)
	if len(t.members) == 0 {
		delete(h.topics, t.name)
		h.bus.Unsubscribe(t.name)
	}
}
