package redisbus_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestGapFollowsAnOutage(t *testing.T) {
	t.Parallel()
	acl := func(rule string) func(*testenv.Redis) {
		return func(server *testenv.Redis) {
			server.Do("acl", "setuser", "bus", rule)
			server.Do("client", "kill", "user", "bus")
		}
	}
	for name, outage := range map[string]struct{ begin, end func(*testenv.Redis) }{
		"killed":           {(*testenv.Redis).Kill, (*testenv.Redis).Restart},
		"frozen":           {(*testenv.Redis).Freeze, (*testenv.Redis).Thaw},
		"login refused":    {acl("off"), func(server *testenv.Redis) { server.Do("acl", "setuser", "bus", "on") }},
		"channels refused": {acl("resetchannels"), func(server *testenv.Redis) { server.Do("acl", "setuser", "bus", "&*") }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := testenv.StartRedis(t, "user bus on >pw &* +@all")
			url := "redis://bus:pw@" + server.Address
			bus := startBus(t, url)
			bus.listen("before", "dropped")

			outage.begin(server)
			late := startBus(t, url)
			confirmed := late.Subscribe("late")
			if err := bus.Publish(t.Context(), "before", nil); err == nil {
				t.Error("Publish succeeded")
			}
			bus.listen("during")
			bus.Unsubscribe("dropped")
			fronttest.Receive(t, confirmed)
			outage.end(server)

			bus.wantRecovery(late, "before", "during")
			late.wantRecovery(bus, "late")
			if channels := server.Do("pubsub", "channels", "*dropped").Val().([]any); len(channels) > 0 {
				t.Errorf("subscribed again to %v", channels)
			}
		})
	}
}

func TestGapFollowsABacklogThatRedisCutOff(t *testing.T) {
	t.Parallel()
	server := testenv.StartRedis(t, "client-output-buffer-limit pubsub 256kb 0 0")
	bus := startBus(t, server.URL())
	bus.listen("a", "b")
	bus.publish("a", strings.Repeat("x", 1<<20))
	bus.wantRecovery(bus, "a", "b")
}

func TestQuietConnectionIsKept(t *testing.T) {
	t.Parallel()
	server := testenv.StartRedis(t)
	bus := startBus(t, server.URL())
	bus.listen("a")
	// Five probes outlast both the deadline for a PONG and that for a probe.
	probes := server.Client.PSubscribe(t.Context(), "test:v1:*:probe:*")
	defer probes.Close()
	for range 5 {
		fronttest.Receive(t, probes.Channel())
	}
	bus.publish("a", "no gap before this")
	bus.wantNext("a", "no gap before this")
}

func TestBusFollowsSentinel(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]func(*testenv.Sentinel){
		"master killed": func(s *testenv.Sentinel) { s.Master.Kill(); s.WaitPromoted() },
		"master frozen": func(s *testenv.Sentinel) { s.Master.Freeze(); s.WaitPromoted() },
		"old master goes on answering": func(s *testenv.Sentinel) {
			s.Master.Do("acl", "setuser", "default", "-replicaof", "-slaveof", "-client|kill")
			s.Failover()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sentinel := testenv.StartSentinel(t, "user bus on >pw &* +@all")
			url := strings.Replace(sentinel.URL(), "://", "://bus:pw@", 1)
			bus, publisher := startBus(t, url), startBus(t, url)
			bus.listen("a", "b")
			bus.wantDelivery(publisher, "a", "b")
			fail(sentinel)
			bus.wantRecovery(publisher, "a", "b")
		})
	}
}

func TestBusFollowsTheSlotsOfACluster(t *testing.T) {
	t.Parallel()
	cluster, topics := testenv.StartCluster(t), numberedTopics(64)
	bus, publisher := startBus(t, cluster.URL()), startBus(t, cluster.URL())
	bus.listen(topics...)
	bus.wantDelivery(publisher, topics...)

	for range 2 {
		cluster.MoveSlots(cluster.ShardChannels()...)
		bus.wantRecovery(publisher, topics...)
	}

	var onFirstNode []string
	for _, channel := range cluster.Nodes[0].Do("pubsub", "shardchannels", "*:topic:*").Val().([]any) {
		_, topic, _ := strings.Cut(fmt.Sprint(channel), ":topic:")
		onFirstNode = append(onFirstNode, topic)
	}
	if len(onFirstNode) == 0 || len(onFirstNode) == len(topics) {
		t.Fatalf("the first node has %d of %d topics", len(onFirstNode), len(topics))
	}
	cluster.ReplaceFirstNode()
	bus.wantRecovery(publisher, onFirstNode...)
	bus.wantDelivery(publisher, topics...)
}
