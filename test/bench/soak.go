//go:build linux

package main

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpfront/mcpfront/test/bench/internal/work"
)

// soak loads two replicas while backends and listeners come and go, each under a name that was never used before.
func (b *bench) soak(length time.Duration) {
	_, config := b.startRedis()
	config += "audit: false\n" // It would fill the disk.
	replicas := []*server{nil, b.startFrontend("second", config)}
	heapProfile := b.profiled(func() { replicas[0] = b.startFrontend("first", config) }) + "/debug/pprof/heap?gc=1"
	source := b.backends.join(replicas[0], "shop", shop())
	defer keepLeases([]*instance{source})()
	time.Sleep(time.Second) // The second replica has it too.

	var calls, backends, listeners atomic.Int64
	var running sync.WaitGroup
	end := time.Now().Add(length)
	loop := func(step func(turn int)) {
		running.Go(func() {
			for turn := 0; time.Now().Before(end); turn++ {
				step(turn)
			}
		})
	}
	loop(func(turn int) {
		j := replicas[turn%2].smallCall()
		defer j.close()
		calls.Add(int64(len(j.pace(1000, time.Second))))
	})
	loop(func(turn int) {
		name := fmt.Sprint("churn", turn)
		passing := b.backends.join(replicas[turn%2], name, many(name, 0))
		time.Sleep(500 * time.Millisecond)
		for _, replica := range replicas {
			await(func() error { return replica.offers(name + "_00_v0") })
		}
		passing.leave()
		backends.Add(1)
	})
	loop(func(turn int) {
		uri := fmt.Sprint("stock://", turn)
		open := make([]*listener, 500)
		for i := range open {
			open[i] = replicas[i%2].listen(uri)
			defer open[i].Close()
		}
		source.notify(uri)
		for _, l := range open {
			l.hear(uri)
		}
		listeners.Add(int64(len(open)))
		time.Sleep(500 * time.Millisecond)
	})

	heading("The first replica in each tenth of the soak: the lowest of its samples")
	var heaps series
	for tenth := 1; tenth <= 10; tenth++ {
		var heap, resident, goroutines series
		for until := end.Add(-length * time.Duration(10-tenth) / 10); time.Now().Before(until); time.Sleep(length / 1000) {
			// Asking for the profile collects the garbage, which under a minimum heap would hide what is live.
			must(fetch(heapProfile))
			metrics := must(replicas[0].get("/metrics"))
			heap = append(heap, figure(metrics, "go_memstats_heap_alloc_bytes ")/(1<<20))
			resident, goroutines = append(resident, replicas[0].resident()/1024), append(goroutines, figure(metrics, "go_goroutines "))
		}
		heaps = append(heaps, slices.Min(heap))
		fmt.Printf("  %2d: heap %5.1f MiB, resident %5.1f MiB, %4.0f goroutines\n", tenth, slices.Min(heap), slices.Min(resident), slices.Min(goroutines))
	}
	running.Wait()
	fmt.Printf("  after %d calls, %d backends and %d listeners\n", calls.Load(), backends.Load(), listeners.Load())
	if !judge("heap in the last three tenths / the 3rd to 5th", series{heaps[7:].median() / heaps[2:5].median()}, "", 1.1) {
		showProfile("the first replica", b.saveProfile(heapProfile))
	}
}

// offers calls a tool that may not have reached the replica yet.
func (s *server) offers(tool string) error {
	j, got := s.newJob(s.request("tools/call", tool, fmt.Sprintf(`"name":%q,"arguments":%s,`, tool, work.Arguments)))
	if string(got.Structured) != work.Answer {
		return fmt.Errorf("%s answers %.300s", s.name, j.answer)
	}
	return nil
}
