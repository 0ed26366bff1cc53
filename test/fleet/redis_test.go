package fleet_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/mcpfront/mcpfront/internal/status"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestFleetRidesOutARedisOutage(t *testing.T) {
	t.Parallel()
	for name, outage := range map[string]struct{ begin, end func(*testenv.Redis) }{
		"killed and restarted empty": {(*testenv.Redis).Kill, (*testenv.Redis).Restart},
		"frozen":                     {(*testenv.Redis).Freeze, (*testenv.Redis).Thaw},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			redis := testenv.StartRedis(t)
			f := startFleet(t, redis.URL())
			// The load fails if this backend ever gets the name "count".
			f.startInstance("-name", "a-rival")
			waitRefused(f.frontends[0], "a-rival")
			load, listeners := f.startLoad(), f.listenEverywhere("work://a")

			outage.begin(redis)
			f.touch("work://a")
			newcomer := testenv.NewFrontend(t)
			newcomer.Launch(f.config)
			newcomer.WaitListening(newcomer.Admin)
			load.outlast(forgotten)
			listeners = append(listeners, f.balanced.listen("work://a"))
			if testenv.Ready(newcomer.Admin) == nil {
				t.Error("a frontend is ready without ever having reached Redis")
			}

			outage.end(redis)
			newcomer.WaitReady()
			if got, err := newClient(t, newcomer.MCP).call("count", order{}); err != nil || got.Backend != "work" {
				t.Errorf("the new frontend's first call reached %q: %v", got.Backend, err)
			}
			for _, listener := range listeners {
				listener.Hear(updated, "work://a")
			}
			f.wantHealed()
			load.outlast(lease)
			waitRefused(newcomer, "a-rival")
			load.wantNoFailure()
		})
	}
}

// waitRefused waits until a frontend says that a backend's tool is not published.
func waitRefused(frontend *testenv.Frontend, backend string) {
	frontend.WaitUntil(func() error {
		if !slices.ContainsFunc(frontend.Status().Backends, func(b status.Backend) bool { return b.Name == backend && len(b.Omitted) > 0 }) {
			return fmt.Errorf("nothing of %s is refused", backend)
		}
		return nil
	})
}

func TestListenersHearTheNextChangeAfterASentinelFailover(t *testing.T) {
	t.Parallel()
	sentinel := testenv.StartSentinel(t)
	f := startFleet(t, sentinel.URL())
	load, listeners := f.startLoad(), f.listenEverywhere("work://before", "work://after")
	f.wantHeard("work://before", listeners...)

	sentinel.Master.Kill()
	sentinel.WaitPromoted()
	f.wantHeard("work://after", listeners...)
	f.wantHealed()
	load.wantNoFailure()
}

func TestListenersHearTheNextChangeAfterASlotMove(t *testing.T) {
	t.Parallel()
	cluster := testenv.StartCluster(t, documentedUser(t))
	f := startFleet(t, asDocumentedUser(cluster.URL()))
	load, listeners := f.startLoad(), f.listenEverywhere("work://before", "work://after")
	f.wantHeard("work://before", listeners...)

	cluster.MoveSlots(append(cluster.ShardChannels(), "{registry}")...)
	f.wantHeard("work://after", listeners...)
	f.wantHealed()
	load.wantNoFailure()
	wantNothingRefused(t, cluster.Nodes...)
}

// Redis refuses to publish but stays connected, so no gap can stand in for the change.
func TestUnpublishedChangeOutlivesTheFrontendThatTookIt(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	f := startFrontends(t, redis.URL())
	first := f.frontends[0]
	// The second frontend starts late, so that the instances talk to the first.
	f.frontends[1].Kill()
	f.startWork("-register", first.Registry+","+f.frontends[1].Registry)
	listener := f.direct(2).listen("work://a")

	redis.Do("acl", "setuser", "default", "-publish")
	f.touch("work://a")
	testenv.Eventually(t, func() error {
		if len(redis.Client.ACLLog(t.Context(), 1).Val()) == 0 {
			return errors.New("nothing was refused")
		}
		return nil
	})
	first.Kill()
	redis.Do("acl", "setuser", "default", "+publish")
	testenv.StartFrontends(f.config, f.frontends[1])
	listener.Hear(updated, "work://a")
}
