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
	bus    Bus
	merged atomic.Uint64

	mu     sync.RWMutex
	topics map[string]*topic
}

type topic struct {
	// listeners are mostly in the order of their arrival, and so of their memory,
	// which makes telling them much faster than a map's order would.
	listeners  []*Listener
	places     map[*Listener]int
	subscribed <-chan struct{}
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
				h.each(message.Topic, func(l *Listener) {
					l.add(message)
					untold[l] = struct{}{}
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
	h.each(message.Topic, func(l *Listener) {
		heard = true
		l.add(message)
		l.signal()
	})
	return heard
}

// Heard reports whether this process has a listener on a topic.
func (h *Hub) Heard(name string) bool {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.topics[name] != nil
}

// Merged counts the messages that were folded into one that was still waiting.
func (h *Hub) Merged() uint64 { return h.merged.Load() }

func (h *Hub) each(name string, visit func(*Listener)) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	if t := h.topics[name]; t != nil {
		for _, listener := range t.listeners {
			visit(listener)
		}
	}
}

// join adds a listener to a topic. The channel is closed once nothing on it can be missed.
func (h *Hub) join(l *Listener, name string) <-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.topics[name]
	if t == nil {
		t = &topic{places: map[*Listener]int{}, subscribed: h.bus.Subscribe(name)}
		h.topics[name] = t
	}
	if _, joined := t.places[l]; !joined {
		t.places[l], t.listeners = len(t.listeners), append(t.listeners, l)
	}
	return t.subscribed
}

func (h *Hub) leave(l *Listener, name string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.topics[name]
	place, last := t.places[l], len(t.listeners)-1
	t.listeners[place], t.places[t.listeners[last]] = t.listeners[last], place
	t.listeners = slices.Delete(t.listeners, last, last+1)
	delete(t.places, l)
	if len(t.listeners) == 0 {
		delete(h.topics, name)
		h.bus.Unsubscribe(name)
	}
}
