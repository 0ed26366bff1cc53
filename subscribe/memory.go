package subscribe

import (
	"context"
	"sync"
)

// NewMemoryBus returns a bus that stays inside one process.
func NewMemoryBus() Bus {
	return &memoryBus{messages: make(chan Message, 256), topics: map[string]bool{}}
}

type memoryBus struct {
	messages chan Message

	mu     sync.RWMutex
	topics map[string]bool
}

func (b *memoryBus) Run(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

func (b *memoryBus) Publish(ctx context.Context, topic string, data []byte) error {
	b.mu.RLock()
	wanted := b.topics[topic]
	b.mu.RUnlock()
	if !wanted {
		return nil
	}
	select {
	case b.messages <- Message{Topic: topic, Data: data}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (b *memoryBus) Subscribe(topics ...string) <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, topic := range topics {
		b.topics[topic] = true
	}
	done := make(chan struct{})
	close(done)
	return done
}

func (b *memoryBus) Unsubscribe(topics ...string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, topic := range topics {
		delete(b.topics, topic)
	}
}

func (b *memoryBus) Messages() <-chan Message { return b.messages }
