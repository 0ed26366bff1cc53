package redisbus_test

import (
	"crypto/tls"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/mcpfront/mcpfront/internal/redisurl"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestPlainAndShardedBusesKeepOneContract(t *testing.T) {
	t.Parallel()
	server, cluster := testenv.StartRedis(t), testenv.StartCluster(t)
	for _, kind := range []deployment{
		{"standalone", server.URL(), []*testenv.Redis{server}, "channels", 1},
		{"cluster", cluster.URL(), cluster.Nodes, "shardchannels", 16},
	} {
		t.Run(kind.name+"/any topic and data arrive unchanged", kind.testAnyText)
		t.Run(kind.name+"/a publish right after the confirmation is heard", kind.testConfirmation)
		t.Run(kind.name+"/only the own topics and prefix are heard", kind.testSelection)
		t.Run(kind.name+"/Redis ends up with exactly the wanted topics", kind.testChurn)
	}
}

type deployment struct {
	name, url   string
	nodes       []*testenv.Redis
	listCommand string
	connections int
}

func (d deployment) testAnyText(t *testing.T) {
	bus, other := startBus(t, d.url), startBus(t, d.url)
	for topic, data := range map[string]string{
		"":                         "the empty topic",
		"stock://{a}/{}*?[x] \r\n": "",
		"\x00\xff日本":               "\x00\xff\r\n",
		strings.Repeat("u", 2048):  strings.Repeat("d", 4<<20),
	} {
		bus.listen(topic)
		other.listen(topic, topic)
		bus.publish(topic, data)
		bus.wantNext(topic, data)
		other.wantNext(topic, data)
	}
}

func (d deployment) testConfirmation(t *testing.T) {
	bus, publisher := startBus(t, d.url), startBus(t, d.url)
	bus.listen()
	for round := range 200 {
		topic, data := fmt.Sprint(round%20), fmt.Sprint(round)
		bus.Subscribe(topic)
		bus.Unsubscribe(topic)
		bus.listen(topic)
		publisher.publish(topic, data)
		bus.wantNext(topic, data)
		bus.Unsubscribe(topic)
	}
}

func (d deployment) testSelection(t *testing.T) {
	bus, stranger := startBus(t, d.url), runBus(t, testenv.OpenRedis(t, d.url), "other")
	bus.listen("kept", "dropped")
	bus.Unsubscribe("dropped", "never added")
	stranger.publish("kept", "another fleet's")
	bus.publish("dropped", "too late")
	bus.publish("unasked", "unasked")
	bus.publish("kept", "wanted")
	bus.wantNext("kept", "wanted")
}

func (d deployment) testChurn(t *testing.T) {
	bus, topics := startBus(t, d.url), numberedTopics(3000)
	random, wanted := rand.New(rand.NewPCG(1, 2)), map[string]bool{}
	var confirmations []<-chan struct{}
	for range 20000 {
		if topic := topics[random.IntN(len(topics))]; random.IntN(2) == 0 {
			confirmations = append(confirmations, bus.Subscribe(topic))
			wanted[topic] = true
		} else {
			bus.Unsubscribe(topic)
			delete(wanted, topic)
		}
	}
	for _, confirmed := range confirmations {
		fronttest.Receive(t, confirmed)
	}
	testenv.Eventually(t, func() error {
		held, connections := d.subscriptions(t)
		if len(held) != len(wanted) || slices.ContainsFunc(held, func(topic string) bool { return !wanted[topic] }) {
			return fmt.Errorf("%d topics are subscribed, which are not the %d wanted", len(held), len(wanted))
		}
		if connections != d.connections {
			return fmt.Errorf("%d connections, want %d", connections, d.connections)
		}
		return nil
	})
}

func (d deployment) subscriptions(t *testing.T) (topics []string, connections int) {
	for _, node := range d.nodes {
		channels, err := node.Do("pubsub", d.listCommand, "test:v1:*:topic:*").StringSlice()
		if err != nil {
			t.Fatal(err)
		}
		for _, channel := range channels {
			_, topic, _ := strings.Cut(channel, ":topic:")
			topics = append(topics, topic)
		}
		connections += strings.Count(node.Do("client", "list", "type", "pubsub").Val().(string), "\n")
	}
	return topics, connections
}

func TestBusWorksOverTLSAsARestrictedUser(t *testing.T) {
	t.Parallel()
	certificate, address := testenv.NewCertificate(t), testenv.Address(t)
	server := testenv.StartRedis(t, append(certificate.RedisConfig(address),
		"user bus on >p/w &test:* +ping +publish +subscribe +unsubscribe")...)
	url := "rediss://bus:p%2Fw@" + address
	if err := startBus(t, url).Publish(t.Context(), "a", nil); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("with an untrusted certificate: %v", err)
	}

	client, err := redisurl.Open(url, &tls.Config{RootCAs: certificate.Pool})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	bus := runBus(t, client, "test")
	bus.listen("a")
	bus.wantDelivery(bus, "a")
	if refused := server.Client.ACLLog(t.Context(), 1).Val(); len(refused) > 0 {
		t.Errorf("the ACL refused %+v", refused[0])
	}
}

func TestStoppedBusLeavesNothingRunningAndNobodyWaiting(t *testing.T) {
	client := testenv.OpenRedis(t, testenv.StartRedis(t).URL())
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	bus := runBus(t, client, "test")
	bus.listen("a")
	for range 1000 {
		bus.publish("a", "more than the bus holds for its reader")
	}
	bus.stop()
	bus.listen("b")
}
