package subscribe

import (
	"fmt"
	"testing"
)

func numberedTopics(count int) []string {
	topics := make([]string, count)
	for i := range topics {
		topics[i] = fmt.Sprintf("resource:stock://%06d", i)
	}
	return topics
}

// stalled returns a hub with listeners that never read, and have a message of each topic waiting.
func stalled(t testing.TB, count int, topics []string) (*Hub, []*Listener) {
	hub, listeners := NewHub(NewMemoryBus()), make([]*Listener, count)
	for i := range listeners {
		listeners[i] = hub.NewListener()
		if err := listeners[i].Listen(t.Context(), topics...); err != nil {
			t.Fatal(err)
		}
	}
	deliverToAll(hub, topics)
	return hub, listeners
}

func deliverToAll(hub *Hub, topics []string) {
	for _, topic := range topics {
		hub.Deliver(Message{Topic: topic})
	}
}

// The first waiting message becomes a decoy, at which a search of the backlog would stop.
func TestMergingDoesNotSearchAStalledListenersBacklog(t *testing.T) {
	topics := numberedTopics(1000)
	hub, listeners := stalled(t, 100, topics)
	last := topics[len(topics)-1]
	for _, l := range listeners {
		l.waiting[0].Topic = last
	}
	hub.Deliver(Message{Topic: last, Data: []byte("again")})
	for _, l := range listeners {
		if taken := l.Take(); len(taken) != len(topics) || string(taken[len(taken)-1].Data) != "again" {
			t.Fatalf("%d messages wait, and the last is %v", len(taken), taken[len(taken)-1])
		}
	}
}

func TestMessagesStillMergeAfterAListenerHasLeftATopic(t *testing.T) {
	bubble(t, func(t *testing.T, hub *Hub, _ *memoryBus) {
		l, queue := listening(t, hub.NewListener(), "a", "b", "c"), listening(t, hub.NewQueue(100), "a", "b", "c")
		deliverToAll(hub, []string{"a", "b", "c", "b"})
		listening(t, l, "b", "c")
		listening(t, queue, "b", "c")
		hub.Deliver(Message{Topic: "c", Data: []byte("2")})
		hub.Deliver(Message{Topic: "b", Data: []byte("2")})
		expect(t, l, "b=2,false c=2,false ")
		expect(t, queue, "b=,false c=,true b=,true ")

		deliverToAll(hub, []string{"c", "b"})
		expect(t, l, "c=,false b=,false ")
	})
}

// The time for each delivery stays the same as the number of topics grows.
func BenchmarkDeliveryToStalledListeners(b *testing.B) {
	const listeners = 100
	for _, count := range []int{10, 1000} {
		b.Run(fmt.Sprint(count, " topics"), func(b *testing.B) {
			topics := numberedTopics(count)
			hub, _ := stalled(b, listeners, topics)
			for b.Loop() {
				deliverToAll(hub, topics)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*listeners*count), "ns/delivery")
		})
	}
}
