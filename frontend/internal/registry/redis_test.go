package registry_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestAnyLostKeyIsPutBack(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"clock", "instances", "leases", "changes", "gone", "manifest:shop/sell"} {
		t.Run(key, func(t *testing.T) {
			t.Parallel()
			redis, a, b := startPair(t)
			// The rival's name sorts first, so it would win a tie.
			owner, rival, leaver := startInstance(t, "shop", "sell"), startInstance(t, "rival", "sell"), startInstance(t, "past", "past")
			for _, i := range []*instance{owner, rival, leaver} {
				fronttest.Check(t, i.register(a))
			}
			b.WaitTools("past", "sell")
			leaver.deregister(a)
			owner.keepRenewing(a)

			if lost, _ := redis.Do("del", keys+key).Int(); lost != 1 {
				t.Fatalf("Redis had no key %s", key)
			}
			newcomer := startReady(t, redis)
			for _, r := range []*replica{newcomer, a, b} {
				r.wantTools("sell")
				r.Send("tools/list", "").Answer().Succeeded("From shop")
			}
			testenv.Eventually(t, func() error { return redis.Client.Dump(t.Context(), keys+key).Err() })
			catchUp(t, b, a, newcomer)
		})
	}
}

func TestNewReplicaGetsALostManifestFromAnInstanceThatDoesNotRenew(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	a := startReady(t, redis)
	fronttest.Check(t, startInstance(t, "shop", "sell").register(a))
	a.Stop()
	redis.Do("del", keys+"manifest:shop/sell")
	startReady(t, redis).wantTools("sell")
}

func TestRegistryOutlivesAnEvictionOfAllKeys(t *testing.T) {
	t.Parallel()
	redis, a, _ := startPair(t)
	fronttest.Check(t, startInstance(t, "shop", "sell").register(a))
	redis.Do("config", "set", "maxmemory-policy", "allkeys-lru", "maxmemory", "1")
	testenv.Eventually(t, func() error {
		if left := redis.Client.Keys(t.Context(), "*").Val(); len(left) > 0 {
			return fmt.Errorf("Redis still has %v", left)
		}
		return nil
	})
	redis.Do("config", "set", "maxmemory", "0")
	a.wantTools("sell")
	startReady(t, redis).wantTools("sell")
}

func TestRegistrationDoesNotWaitForAFrozenRedis(t *testing.T) {
	t.Parallel()
	const gaveUp = "Redis does not answer"
	redis, a, b := startPair(t)
	i := startInstance(t, "shop", "sell")
	redis.Freeze()
	fronttest.Check(t, i.register(a))
	fronttest.Check(t, i.register(a))
	fronttest.Lacks(t, a.log.String(), gaveUp)
	a.wantTools("sell")

	a.log.Wait(gaveUp)
	redis.Thaw()
	b.WaitTools("sell")
}

func TestManifestOfSixInstancesIsCompiledOnce(t *testing.T) {
	t.Parallel()
	_, a, b := startPair(t)
	var answers []func()
	var registrations []<-chan error
	for range 6 {
		i := startInstance(t, "shop", "sell")
		asked := i.answering.hold(t)
		registrations = append(registrations, i.registerLater(t.Context(), a))
		answers = append(answers, asked())
	}
	for _, answer := range answers {
		answer()
	}
	for _, registered := range registrations {
		fronttest.Check(t, fronttest.Receive(t, registered))
	}
	catchUp(t, a, b)
	for _, r := range []*replica{a, b} {
		r.wantTools("sell", "witness")
		if count := strings.Count(r.log.String(), compiled+`","backend":"shop"`); count != 1 {
			t.Errorf("the manifest was compiled %d times", count)
		}
	}
}

// Without a renewal a manifest expires by itself, but only after crash_grace, which is a minute.
func TestRedisKeepsOnlyTheManifestsInUse(t *testing.T) {
	t.Parallel()
	redis, a, b := startPair(t)
	steady, changing := startInstance(t, "shop", "v0"), startInstance(t, "shop", "v0")
	fronttest.Check(t, steady.register(b))
	for version := range 20 {
		changing.offer(fmt.Sprint("v", version))
		fronttest.Check(t, changing.register(a))
	}
	b.WaitTools("v0", "v19")
	testenv.Eventually(t, func() error {
		kept := redis.Client.Keys(t.Context(), "*manifest*").Val()
		if slices.Sort(kept); !slices.Equal(kept, []string{keys + "manifest:shop/v0", keys + "manifest:shop/v19"}) {
			return fmt.Errorf("Redis keeps %v", kept)
		}
		return nil
	})
}

// BenchmarkRegistration has one instance register a new manifest each time.
func BenchmarkRegistration(b *testing.B) {
	for _, state := range []string{"none", "up", "frozen"} {
		b.Run("redis="+state, func(b *testing.B) {
			var redis *testenv.Redis
			if state != "none" {
				redis = testenv.StartRedis(b)
			}
			r, i := startReady(b, redis), startInstance(b, "shop", "v")
			if state == "frozen" {
				redis.Freeze()
				defer redis.Thaw()
			}
			for version := 0; b.Loop(); version++ {
				i.offer(fmt.Sprint("v", version))
				fronttest.Check(b, i.register(r))
			}
		})
	}
}
