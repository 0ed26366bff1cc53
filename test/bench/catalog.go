//go:build linux

package main

import (
	"fmt"

	"github.com/mcpfront/mcpfront/test/bench/internal/work"
)

// crowd is a frontend with many backends of 50 tools.
type crowd struct {
	*server
	instances []*instance
	version   int
}

func (b *bench) startCrowd(name string, count int) *crowd {
	c := &crowd{server: b.startFrontend(name, "page_size: 100\n")}
	for i := range count {
		backend := fmt.Sprintf("b%03d", i)
		c.instances = append(c.instances, b.backends.join(c.server, backend, many(backend, 0)))
	}
	return c
}

// change is the CPU, in milliseconds, for 50 new schemas in one backend.
func (c *crowd) change() float64 {
	return c.spent(func() int {
		const changes = 20
		for range changes {
			c.version++
			c.instances[0].offer(many(c.instances[0].GetBackend(), c.version))
		}
		return changes * 1000
	})
}

func (b *bench) catalog() {
	small, large := b.startCrowd("1,000 tools in 20 backends", 20), b.startCrowd("10,000 tools in 200 backends", 200)
	defer keepLeases(small.instances)()
	defer keepLeases(large.instances)()

	heading("A small call in a large catalog: the frontend's CPU")
	all := b.costs(connections, small.call("b010_25_v0", work.Answer), large.call("b010_25_v0", work.Answer))
	judge("10,000 / 1,000", all[1].over(all[0]), "", 1.1)
	heading("A page of 100 tools: the frontend's CPU")
	all = b.costs(connections, small.page(), large.page())
	judge("10,000 / 1,000", all[1].over(all[0]), "", 1.1)

	heading("All 50 tools of one backend change: the frontend's CPU")
	alone := b.startCrowd("50 tools in one backend", 1)
	all = b.interleave(alone.change, small.change, large.change)
	for i, c := range []*crowd{alone, small, large} {
		show(c.name, all[i], "ms")
	}
	show("10,000 / compiling all 200 backends again", all[2].over(all[0].times(200)), "")
	show("resident memory with 10,000 tools", series{large.resident() / 1024}, "MiB")
}
