package membership_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	. "github.com/mcpfront/mcpfront/frontend/internal/membership" //nolint:revive // The tests speak of little else.
)

// TestMain fixes the seed and the number of histories, unless the flags name others.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "500")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// disturb does something to the fleet. Most often it delivers a message, which need not be the oldest.
func (f *fleet) disturb() {
	t := f.t
	r := f.replicas[rapid.IntRange(0, len(f.replicas)-1).Draw(t, "replica")]
	p := f.processes[rapid.IntRange(0, len(f.processes)-1).Draw(t, "process")]
	switch what := rapid.SampledFrom([]string{
		"deliver", "deliver", "deliver", "deliver", "deliver", "deliver", "register", "register", "change", "change",
		"sync", "pass", "read all", "leave", "lose keys", "outage", "crash",
	}).Draw(t, "what"); {
	case what == "deliver":
		for n := rapid.IntRange(1, 6).Draw(t, "count"); n > 0 && len(f.underWay) > 0; n-- {
			f.deliver(len(f.underWay) - 1 - rapid.IntRange(0, len(f.underWay)-1).Draw(t, "message"))
		}
	case what == "sync" || what == "read all":
		r.sync(what == "read all")
	case what == "pass":
		for range rapid.IntRange(1, 12).Draw(t, "ticks") {
			f.pass()
		}
	case what == "lose keys":
		f.redis.lose(rapid.SliceOfN(rapid.SampledFrom(redisKeys), 1, 6).Draw(t, "keys")...)
	case what == "outage":
		f.redis.down = !f.redis.down
	case !p.running():
	case what == "crash":
		p.crashed = true
	case what == "leave":
		p.leftAt = time.Now()
		r.deregister(p.Instance)
	case what == "change":
		p.Digest = strconv.Itoa(version(p.Digest) + 1)
		fallthrough
	default:
		r.register(p.Instance)
	}
}

// checkFleets runs check on many fleets, each after a random history.
func checkFleets(t *testing.T, check func(*fleet)) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			f := &fleet{t: t, redis: newRedis()}
			for range 3 {
				f.replicas = append(f.replicas, f.newReplica())
			}
			for i := range rapid.IntRange(1, 4).Draw(t, "processes") {
				key := Key{Backend: fmt.Sprint("backend", i%2), ID: fmt.Sprint("id", i)}
				f.processes = append(f.processes, &process{Instance: Instance{Key: key, Secret: "secret of " + key.ID, Address: key.ID + ":1", Digest: "1"}})
			}
			f.beQuiet(tick * time.Duration(rapid.IntRange(0, 2).Draw(t, "start")))
			for range rapid.IntRange(20, 120).Draw(t, "steps") {
				f.disturb()
			}
			check(f)
		})
	})
}

// wantAgreement checks that every replica calls exactly the running instances, and gives each name the same owner.
func (f *fleet) wantAgreement() {
	running := map[Key]string{}
	for _, p := range f.processes {
		if p.running() {
			running[p.Key] = p.Digest
		}
	}
	for i, r := range f.replicas {
		if got := r.callable(); !maps.Equal(got, running) {
			f.t.Fatalf("replica %d calls %v, but %v are running", i, got, running)
		}
	}
}

func (f *fleet) wantOwners(want map[string]string) {
	for i, r := range f.replicas {
		if got := r.owners(); !maps.Equal(got, want) {
			f.t.Fatalf("on replica %d the owners are %v, want %v", i, got, want)
		}
	}
}

// On the way, every replica is checked after every message: it lists no instance that it saw leave, and no manifest goes back.
func TestReplicasAgreeOnceItIsQuiet(t *testing.T) {
	checkFleets(t, func(f *fleet) {
		f.beQuiet(2 * lease)
		f.wantAgreement()
		f.beQuiet(crashGrace)
		f.wantOwners(f.replicas[0].owners())
		for _, r := range f.replicas {
			for member := range r.Routed() {
				if member.State != Live {
					f.t.Fatalf("%v is still %v after its grace", member.Key, member.State)
				}
			}
		}
	})
}

func TestLostKeysChangeNoOwnerAndWithdrawNothing(t *testing.T) {
	checkFleets(t, func(f *fleet) {
		for _, p := range f.processes {
			// One that has crashed comes back into the catalog of a new replica, for the rest of its grace.
			p.crashed = false
		}
		f.beQuiet(2*lease + crashGrace)
		owners := f.replicas[0].owners()
		f.redis.lose(rapid.SliceOfN(rapid.SampledFrom(redisKeys), 1, 6).Draw(f.t, "keys")...)
		newcomer := f.newReplica()
		f.replicas = append(f.replicas, newcomer)
		f.beQuiet(timing.Refill)
		f.wantAgreement()
		f.wantOwners(owners)
	})
}
