// Package minheap keeps the garbage collector from running all the time in a process whose live heap is small.
//
// By default a heap may grow to twice what is live, so a frontend with a few
// megabytes collects many times a second. The runtime has no setting for a least
// size, so this package sets the GC percentage again after each collection.
package minheap

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// leastBytes is the size up to which the heap grows between two collections, however little is live. With it, a
	// replica at half load collects for under a hundredth of its time, which keeps the collector out of the 99th percentile.
	leastBytes = 64 << 20
	// limitShare is the part of the runtime's memory limit that the least size may take.
	limitShare = 4
)

// Keep changes the whole process from now on, and so is only for a command. It must run after the memory limit has been set.
func Keep() { adjust(leastWithin(debug.SetMemoryLimit(-1))) }

func leastWithin(limit int64) uint64 { return uint64(min(leastBytes, limit/limitShare)) }

// sentinel is garbage as soon as it is made. Its pointer keeps it from sharing a block with other small objects.
type sentinel struct{ _ *sentinel }

func adjust(least uint64) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(samples)
	debug.SetGCPercent(percent(least, samples[0].Value.Uint64(), samples[1].Value.Uint64()+samples[2].Value.Uint64()))
	runtime.AddCleanup(&sentinel{}, adjust, least)
}

// percent returns the GC percentage under which the next collection comes at least bytes, and never sooner than by default.
// The runtime lets the heap grow by that percentage of what is live and of the roots, which are the stacks and the globals.
func percent(least, live, roots uint64) int {
	// The runtime's own least heap is 4 MiB, times the percentage.
	most := least * 100 / (4 << 20)
	return int(max(min((least-min(live, least))*100/max(live+roots, 1), most), 100))
}
