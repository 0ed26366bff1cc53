package redisbus_test

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/mcpfront/mcpfront/subscribe"
	"github.com/mcpfront/mcpfront/subscribe/redisbus"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

type testBus struct {
	*redisbus.Bus
	t    *testing.T
	stop func()
}

func startBus(t *testing.T, url string) *testBus {
	t.Helper()
	return runBus(t, testenv.OpenRedis(t, url), "test")
}

func runBus(t *testing.T, client redis.UniversalClient, prefix string) *testBus {
	t.Helper()
	bus := redisbus.New(client, prefix, slog.New(slog.NewTextHandler(t.Output(), nil)))
	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		if err := bus.Run(ctx); err != nil {
			t.Errorf("Run: %v", err)
		}
	}()
	stop := func() { cancel(); fronttest.Receive(t, stopped) }
	t.Cleanup(stop)
	return &testBus{Bus: bus, t: t, stop: stop}
}

func numberedTopics(count int) []string {
	topics := make([]string, count)
	for i := range topics {
		topics[i] = fmt.Sprint("topic ", i)
	}
	return topics
}

func (b *testBus) listen(topics ...string) {
	b.t.Helper()
	fronttest.Receive(b.t, b.Subscribe(topics...))
}

// publish retries, as the bus's users do.
func (b *testBus) publish(topic, data string) {
	b.t.Helper()
	testenv.Eventually(b.t, func() error { return b.Publish(b.t.Context(), topic, []byte(data)) })
}

// wantNext checks the very next message.
func (b *testBus) wantNext(topic, data string) {
	b.t.Helper()
	if got := fronttest.Receive(b.t, b.Messages()); got.Topic != topic || string(got.Data) != data || got.Gap {
		b.t.Fatalf("got %.100q on %.100q (gap: %v), want %.100q on %.100q", got.Data, got.Topic, got.Gap, data, topic)
	}
}

// wantOnEach reads until a matching message has arrived on each topic.
func (b *testBus) wantOnEach(topics []string, matches func(subscribe.Message) bool) {
	b.t.Helper()
	missing := map[string]bool{}
	for _, topic := range topics {
		missing[topic] = true
	}
	for len(missing) > 0 {
		select {
		case message := <-b.Messages():
			if matches(message) {
				delete(missing, message.Topic)
			}
		case <-time.After(testenv.Patience):
			b.t.Fatalf("still waiting on %q", slices.Sorted(maps.Keys(missing)))
		}
	}
}

// wantRecovery checks that each topic gets a gap, and that a gap means that the topic is being received.
func (b *testBus) wantRecovery(publisher *testBus, topics ...string) {
	b.t.Helper()
	b.wantOnEach(topics, func(m subscribe.Message) bool { return m.Gap })
	b.wantDelivery(publisher, topics...)
	if b.Reconnects() == 0 {
		b.t.Error("no reconnect was counted")
	}
}

func (b *testBus) wantDelivery(publisher *testBus, topics ...string) {
	b.t.Helper()
	for _, topic := range topics {
		publisher.publish(topic, "next")
	}
	b.wantOnEach(topics, func(m subscribe.Message) bool { return string(m.Data) == "next" })
}
