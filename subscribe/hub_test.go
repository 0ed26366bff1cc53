package subscribe

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// bubble runs a hub on the memory bus, with a fake clock.
func bubble(t *testing.T, test func(t *testing.T, hub *Hub, bus *memoryBus)) {
	synctest.Test(t, func(t *testing.T) {
		bus := NewMemoryBus().(*memoryBus)
		hub := NewHub(bus)
		go func() { _ = hub.Run(t.Context()) }()
		test(t, hub, bus)
	})
}

func listening(t *testing.T, l *Listener, topics ...string) *Listener {
	t.Helper()
	if err := l.Listen(t.Context(), topics...); err != nil {
		t.Fatal(err)
	}
	return l
}

func expect(t *testing.T, l *Listener, want string) {
	t.Helper()
	synctest.Wait()
	var got strings.Builder
	for _, m := range l.Take() {
		fmt.Fprintf(&got, "%s=%s,%t ", m.Topic, m.Data, m.Gap)
	}
	if got.String() != want {
		t.Errorf("got %q, want %q", got.String(), want)
	}
}

func TestListenerThatNeverReadsHoldsOneMessageForEachTopic(t *testing.T) {
	bubble(t, func(t *testing.T, hub *Hub, _ *memoryBus) {
		l := listening(t, hub.NewListener(), "a", "b")
		for i := range 1000 {
			for _, topic := range []string{"a", "b", "c"} {
				_ = hub.Publish(context.Background(), topic, fmt.Append(nil, i))
			}
		}
		expect(t, l, "a=999,false b=999,false ")
		if hub.Merged() != 1998 {
			t.Errorf("%d were merged", hub.Merged())
		}
	})
}

func TestQueueKeepsOrderUntilItIsFull(t *testing.T) {
	bubble(t, func(t *testing.T, hub *Hub, _ *memoryBus) {
		l := listening(t, hub.NewQueue(100), "a")
		for i := range 5 {
			hub.Deliver(Message{Topic: "a", Data: fmt.Append(nil, i)})
		}
		expect(t, l, "a=0,false a=1,false a=,true ")
	})
}

func TestBusCarriesOnlyTopicsWithListeners(t *testing.T) {
	bubble(t, func(t *testing.T, hub *Hub, bus *memoryBus) {
		first, second := listening(t, hub.NewListener(), "a", "b"), listening(t, hub.NewListener(), "b")
		hub.Deliver(Message{Topic: "a"})
		listening(t, first, "c")
		expect(t, first, "")
		if got := fmt.Sprint(bus.topics); got != "map[b:true c:true]" {
			t.Errorf("the bus has %s", got)
		}
		first.Close()
		second.Close()
		if len(bus.topics) > 0 || hub.Heard("b") {
			t.Errorf("the bus still has %v", bus.topics)
		}
	})
}

func TestListenersAreToldOfAGapOverTime(t *testing.T) {
	bubble(t, func(t *testing.T, hub *Hub, bus *memoryBus) {
		listeners := make([]*Listener, 1000)
		for i := range listeners {
			listeners[i] = listening(t, hub.NewListener(), "a")
		}
		bus.messages <- Message{Topic: "a", Gap: true}
		for _, want := range []int{500, 1000} {
			time.Sleep(200 * time.Millisecond)
			synctest.Wait()
			woken := 0
			for _, l := range listeners {
				woken += len(l.Wake())
			}
			if woken != want {
				t.Errorf("%d are woken, want %d", woken, want)
			}
		}
		expect(t, listeners[0], "a=,true ")
	})
}
