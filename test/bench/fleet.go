//go:build linux

package main

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// meter measures Redis's work.
type meter struct {
	*server
	client *redis.Client
}

// startMeter starts Redis, and returns the config of a frontend that uses it, too.
func (b *bench) startMeter() (m meter, config string) {
	store, config := b.startRedis()
	return meter{store, redis.NewClient(&redis.Options{Addr: store.address})}, config
}

// usage is Redis's work for one unit. commands include those inside scripts.
type usage struct{ commands, cpu float64 }

func (u usage) String() string { return fmt.Sprintf("%6.3f commands, %6.1f µs", u.commands, u.cpu) }

func (m meter) total() usage {
	stats := must(m.client.Info(context.Background(), "stats").Result())
	return usage{figure(stats, "total_commands_processed:"), m.cpu().Seconds() * 1e6}
}

// during measures work, less what Redis would have done in that time at the idle rate.
func (m meter) during(idle usage, work func() int) usage {
	before, began := m.total(), time.Now()
	units := float64(work())
	after, seconds := m.total(), time.Since(began).Seconds()
	// The first INFO is counted too.
	return usage{(after.commands - before.commands - 1 - idle.commands*seconds) / units, (after.cpu - before.cpu - idle.cpu*seconds) / units}
}

func (m meter) idle(seconds int) usage {
	return m.during(usage{}, func() int {
		time.Sleep(time.Duration(seconds) * time.Second)
		return seconds
	})
}

func repeat(count int, work func()) func() int {
	return func() int {
		for range count {
			work()
		}
		return count
	}
}

func (b *bench) fleet() {
	heading("Redis's work, less what it does anyway. Every replica has a listener for the change")
	m, config := b.startMeter()
	defer m.client.Close()
	replicas := []*server{b.startFrontend("mcpfront", config)}
	source := b.backends.join(replicas[0], "shop", shop())
	defer keepLeases([]*instance{source})()
	for _, count := range []int{1, 2, 4, 8} {
		for len(replicas) < count {
			replicas = append(replicas, b.startFrontend("mcpfront", config))
		}
		idle := m.idle(4)
		calls := m.during(idle, func() (calls int) {
			for _, replica := range replicas {
				calls += replica.smallCall().flood(connections, 4*time.Second/time.Duration(count))
			}
			return calls
		})
		fmt.Printf("  %d replicas\n    an idle second %v\n    a call         %v\n    a change       %v\n    a lease        %v\n",
			count, idle, calls, m.change(idle, source, replicas), m.during(idle, repeat(2000, source.renew)))
	}
}

func (m meter) change(idle usage, source *instance, replicas []*server) usage {
	var listeners []*listener
	for _, replica := range replicas {
		l := replica.listen(everyone)
		defer l.Close()
		listeners = append(listeners, l)
	}
	return m.during(idle, repeat(2000, func() {
		source.notify(everyone)
		var hearing sync.WaitGroup
		for _, l := range listeners {
			hearing.Go(func() { l.hear(everyone) })
		}
		hearing.Wait()
	}))
}

func (b *bench) joining() {
	const count = 5000
	m, config := b.startMeter()
	defer m.client.Close()
	first := b.startFrontend("mcpfront", config)
	heading("5,000 instances of 200 backends, with 10,000 tools")
	var instances []*instance
	for i := range count {
		backend := fmt.Sprintf("b%03d", i%200)
		instances = append(instances, b.backends.join(first, backend, many(backend, 0)))
	}
	defer keepLeases(instances)()
	time.Sleep(10 * time.Second) // Each has renewed.
	second := b.startFrontend("mcpfront", config)
	judge("a new replica is ready after", series{time.Since(second.started).Seconds()}, "s", 5)
	time.Sleep(5 * time.Second)
	show("its CPU in an idle second", series{second.spent(repeat(30, func() { time.Sleep(time.Second) })) / 1000}, "ms")
	met := judge("its peak memory", series{second.peak() / 1024}, "MiB", 200)
	// Only a reading of all instances takes long enough for the slow log.
	check(m.client.Do(context.Background(), "CONFIG", "SET", "slowlog-log-slower-than", 2000).Err())
	check(m.client.SlowLogReset(context.Background()).Err())
	time.Sleep(31 * time.Second)
	var readings series
	for _, entry := range must(m.client.SlowLogGet(context.Background(), 128).Result()) {
		if slices.Contains(entry.Args, "read") {
			readings = append(readings, entry.Duration.Seconds()*1000)
		}
	}
	show("Redis's time for a replica's full reading", series{slices.Max(readings)}, "ms")
	b.explainMemory(met, func() *server { return b.startFrontend("mcpfront", config) })
}
