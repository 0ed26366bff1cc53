package redisbus_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// Redis's output buffer is far too small for the confirmations of all topics at once.
func TestManyTopicsComeBackOnOneConnectionAtThePaceOfTheConfirmations(t *testing.T) {
	for name, size := range map[string]struct{ topics, bytes int }{"half a million": {500_000, 0}, "long": {5000, 2048}} {
		t.Run(name, func(t *testing.T) {
			server := testenv.StartRedis(t, "client-output-buffer-limit pubsub 1mb 0 0")
			bus, topics := startBus(t, server.URL()), numberedTopics(size.topics)
			for i := range topics {
				topics[i] += strings.Repeat("x", size.bytes)
			}
			for some := range slices.Chunk(topics, 50_000) {
				bus.listen(some...)
			}
			server.Do("client", "kill", "type", "pubsub")

			// The gaps wait for this test to read them, so most topics are still lost when a new one is added.
			fronttest.Receive(t, bus.Messages())
			confirmed, restoredBefore := bus.Subscribe("new"), 0
			for restored := 1; restored < len(topics); restored++ {
				select {
				case <-confirmed:
				default:
					restoredBefore = restored
				}
				if message := fronttest.Receive(t, bus.Messages()); !message.Gap || bus.Reconnects() != 1 {
					t.Fatalf("got %.100v after %d gaps and %d reconnects", message, restored, bus.Reconnects())
				}
			}
			if restoredBefore > 4000 {
				t.Errorf("a new topic waited for %d lost ones", restoredBefore)
			}
			bus.publish(topics[0], "no further gap")
			bus.wantNext(topics[0], "no further gap")
			fronttest.Contains(t, server.Client.Info(t.Context(), "stats").Val(), "client_output_buffer_limit_disconnections:0\r")
		})
	}
}

func TestRefusedTopicLeavesTheOthersAloneAndGetsAGapLater(t *testing.T) {
	t.Parallel()
	for name, refusal := range map[string]struct {
		begin, end []any
		cause      string
	}{
		"full":      {[]any{"config", "set", "maxmemory", "1"}, []any{"config", "set", "maxmemory", "0"}, "OOM"},
		"forbidden": {[]any{"acl", "setuser", "default", "resetchannels", "&*probe*", "&*old"}, []any{"acl", "setuser", "default", "&*new"}, "NOPERM"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := testenv.StartRedis(t)
			bus := startBus(t, server.URL())
			bus.listen("old")
			server.Do(refusal.begin...)
			bus.listen("new")
			bus.publish("old", "no gap before this")
			bus.wantNext("old", "no gap before this")
			fronttest.Contains(t, fmt.Sprint(bus.Refused("new")), refusal.cause)
			fronttest.Contains(t, fmt.Sprint(bus.Err()), refusal.cause)
			fronttest.Check(t, bus.Refused("old"))

			server.Do(refusal.end...)
			if message := fronttest.Receive(t, bus.Messages()); message.Topic != "new" || !message.Gap {
				t.Fatalf("got %v, want a gap on the refused topic", message)
			}
			bus.wantDelivery(bus, "old", "new")
			fronttest.Check(t, errors.Join(bus.Refused("new"), bus.Err()))
			if bus.Reconnects() > 0 {
				t.Error("the connection was replaced")
			}
		})
	}
}

func TestForbiddenTopicDoesNotKeepTheOthersFromComingBack(t *testing.T) {
	t.Parallel()
	server := testenv.StartRedis(t)
	bus, topics := startBus(t, server.URL()), numberedTopics(100)
	bus.listen(append(topics, "forbidden")...)
	// Redis closes the connections that hold a channel which is no longer allowed.
	server.Do("acl", "setuser", "default", "resetchannels", "&*probe*", "&*[0-9]")
	bus.wantRecovery(bus, topics...)
	bus.Unsubscribe("forbidden")
	fronttest.Check(t, bus.Err())
}
