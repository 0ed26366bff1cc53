package fleet_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestClosingOneListenerLeavesANeighbourWithTheSameID(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t, documentedUser(t))
	f := startFleet(t, asDocumentedUser(redis.URL()))
	// Each client makes two requests, and nginx takes three frontends in turn, so the listeners land on different ones.
	script := testenv.StartCommand(t, testenv.Node(t, "twins2.js", f.balanced.URL, "work://a"))
	script.WaitLog("closed the first")

	// A frontend decides on cancellations in their order, so the script's has been decided once these have ended.
	var sole []*fronttest.Response
	for i := range f.frontends {
		holder := f.direct(i)
		holder.ID = fmt.Sprint(i)
		sole = append(sole, holder.listen())
		f.balanced.Send("notifications/cancelled", `"requestId":`+holder.ID).Is(http.StatusAccepted)
	}
	for _, listener := range sole {
		listener.Answer().IsEnd()
	}
	f.touch("work://a")
	script.WaitLog("heard work://a")
	wantNothingRefused(t, redis)
}

func TestFullRedisFailsOnlyTheListenerThatItRefuses(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	f := startFleet(t, redis.URL())
	frontend, c := f.frontends[0], f.direct(0)
	owner := f.direct(0)
	owner.ID = "2"
	before := owner.listen("work://old")

	redis.Do("config", "set", "maxmemory", "1")
	c.Send("subscriptions/listen", `"notifications":{`+filter("work://old", "work://new")+"}").
		Is(http.StatusServiceUnavailable).Answer().Has("Redis refuses")
	frontend.WaitLog("OOM")
	during := c.listen("work://old")
	redis.Do("publish", channelOf(redis, "work://old"), "")
	before.Hear(updated, "work://old")
	during.Hear(updated, "work://old")
	if reconnects := metric(t, frontend, "mcpfront_bus_reconnects_total"); reconnects != 0 {
		t.Errorf("the bus reconnected %v times", reconnects)
	}

	redis.Do("config", "set", "maxmemory", "0")
	f.wantHeard("work://new", c.listen("work://new"))

	// Redis now answers every other command, so only the bus knows that something is wrong.
	redis.Do("acl", "setuser", "default", "-subscribe")
	redis.Do("client", "kill", "type", "pubsub")
	waitConnected := func(want float64) {
		frontend.WaitUntil(func() error {
			if got := metric(t, frontend, "mcpfront_redis_connected"); got != want {
				return fmt.Errorf("the gauge is %v, want %v", got, want)
			}
			return nil
		})
	}
	fronttest.Await(t, func() string { return frontend.Status().Redis.Error }, "subscribe to Redis", "NOPERM")
	waitConnected(0)
	// The frontend cannot hear whether others have a listener with this id, and so keeps its own.
	owner.Send("notifications/cancelled", `"requestId":2`).Is(http.StatusAccepted)
	redis.Do("acl", "setuser", "default", "+subscribe")
	before.Hear(updated, "work://old")
	waitConnected(1)
}
