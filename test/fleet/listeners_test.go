package fleet_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestListChangeHeardOnOneReplicaIsListedOnAnother(t *testing.T) {
	t.Parallel()
	f := startFrontends(t, testenv.StartRedis(t).URL())
	f.startInstance()
	f.waitListed("count")
	listeners, want := f.listenEverywhere(), []string{"count"}
	for round := range 15 {
		name := fmt.Sprintf("tool%02d", round)
		want = append(want, name)
		offered := f.balanced.callLater("count", order{Offer: name})
		heardOn, listedOn := round%3, (round+1+round/3%2)%3
		listeners[heardOn].Hear(toolsChanged, "")
		// The other replica may lag. Then the listener must be told again once it has caught up.
		for f.direct(listedOn).lists(want...) != nil {
			listeners[heardOn].Hear(toolsChanged, "")
		}
		fronttest.Check(t, fronttest.Receive(t, offered))
		f.waitListed(want...)
		for i, old := range listeners {
			old.Close()
			listeners[i] = f.direct(i).listen()
		}
	}
}

func TestStalledReaderDelaysNobodyAndIsDropped(t *testing.T) {
	t.Parallel()
	f := startFleet(t, testenv.StartRedis(t).URL(), "write_timeout: 1s")
	uris := make([]string, 500)
	for i := range uris {
		uris[i] = fmt.Sprintf("work://%d/%s", i, strings.Repeat("x", 1500))
	}
	load, healthy := f.startLoad(), f.direct(0).listen(uris[0])
	f.direct(0).listen(uris...) // Nothing reads this stream after its acknowledgement.
	waitListeners(f.frontends[0], 2)

	testenv.Eventually(t, func() error {
		f.touch(uris...)
		healthy.Hear(updated, uris[0])
		if count := f.frontends[0].Status().Listeners; count != 1 {
			return fmt.Errorf("%d listeners are open, want 1", count)
		}
		return nil
	})
	load.wantNoFailure()
}

func TestResetListenersLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	const count, mebibyte = 2000, 1 << 20
	redis := testenv.StartRedis(t)
	f := startFleet(t, redis.URL())
	frontend, abrupt := f.frontends[0], f.direct(0)
	abrupt.Transport = &http.Transport{DialContext: dialAndReset}
	load := f.startLoad()
	goroutines, channels, heapLimit := metric(t, frontend, "go_goroutines"), countChannels(redis), liveHeap(t, frontend)+6*mebibyte

	for round := range 3 {
		listeners := abrupt.listenMany(t, count, fmt.Sprintf("work://%d/", round))
		f.wantHeard("work://all", listeners...)
		if subscribers := strings.Count(redis.Do("client", "list", "type", "pubsub").Val().(string), "\n"); subscribers != len(f.frontends) {
			t.Errorf("Redis has %d subscribers, want one for each frontend", subscribers)
		}
		if receivers := redis.Do("pubsub", "numsub", channelOf(redis, "work://all")).Val().([]any)[1]; receivers != int64(1) {
			t.Errorf("%v frontends receive a topic that one has listeners for", receivers)
		}
		for _, listener := range listeners {
			listener.Close()
		}

		waitListeners(frontend, 0)
		var heap float64
		testenv.Eventually(t, func() error {
			heap = liveHeap(t, frontend)
			nowGoroutines, nowChannels := metric(t, frontend, "go_goroutines"), countChannels(redis)
			if nowGoroutines > goroutines+5*loadWorkers || nowChannels != channels || heap > heapLimit {
				return fmt.Errorf("round %d left %v goroutines (from %v), %d channels (from %d) and a heap of %.0f (limit %.0f)",
					round, nowGoroutines, goroutines, nowChannels, channels, heap, heapLimit)
			}
			return nil
		})
		// The runtime keeps the first round's goroutine records and map buckets for reuse.
		heapLimit = min(heapLimit, heap+mebibyte)
	}
	load.wantNoFailure()
}

// listenMany opens listeners that each have a URI of their own, and "work://all".
func (c client) listenMany(t *testing.T, count int, prefix string) []*fronttest.Response {
	t.Helper()
	listeners := make([]*fronttest.Response, count)
	var opening errgroup.Group
	opening.SetLimit(50)
	for i := range listeners {
		opening.Go(func() (err error) {
			sender, body := c.Modern("subscriptions/listen", `"notifications":{`+filter(prefix+strconv.Itoa(i), "work://all")+"}")
			listeners[i], err = sender.Try(t.Context(), http.MethodPost, body)
			return err
		})
	}
	fronttest.Check(t, opening.Wait())
	for _, listener := range listeners {
		listener.Next().Has(`"method":"notifications/subscriptions/acknowledged"`)
	}
	return listeners
}

// dialAndReset returns a connection that ends with a TCP reset.
func dialAndReset(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return conn, conn.(*net.TCPConn).SetLinger(0)
}

func waitListeners(frontend *testenv.Frontend, want int) {
	frontend.WaitUntil(func() error {
		if count := frontend.Status().Listeners; count != want {
			return fmt.Errorf("%d listeners are open, want %d", count, want)
		}
		return nil
	})
}

func countChannels(redis *testenv.Redis) int {
	return len(redis.Do("pubsub", "channels").Val().([]any))
}

func channelOf(redis *testenv.Redis, uri string) any {
	return redis.Do("pubsub", "channels", "*"+uri).Val().([]any)[0]
}

func metric(t *testing.T, frontend *testenv.Frontend, name string) float64 {
	t.Helper()
	match := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindSubmatch(frontend.AdminPage("/metrics"))
	if match == nil {
		t.Fatalf("there is no metric %s", name)
	}
	value, err := strconv.ParseFloat(string(match[1]), 64)
	fronttest.Check(t, err)
	return value
}

// liveHeap scrapes until the garbage of that has caused three collections,
// which also empty the pools. The next is then due at twice the live heap.
func liveHeap(t *testing.T, frontend *testenv.Frontend) float64 {
	t.Helper()
	const collections = "go_gc_duration_seconds_count"
	goal := metric(t, frontend, collections) + 3
	for scrapes := 0; metric(t, frontend, collections) < goal; scrapes++ {
		if scrapes == 10_000 {
			t.Fatal("the frontend collects no garbage")
		}
	}
	return metric(t, frontend, "go_memstats_next_gc_bytes") / 2
}
