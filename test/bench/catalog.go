//go:build linux

package main

import (
	"fmt"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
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
}

// catalogMemory compares what 10,000 tools add to a frontend's peak memory with the JSON of their list.
func (b *bench) catalogMemory() {
	text := newProse()
	for _, kind := range []struct {
		name string
		tool func(number int) *pb.Tool
	}{
		{"two bare parameters", func(number int) *pb.Tool { return tool(fmt.Sprint("tool", number)) }},
		{"eight parameters with descriptions", text.tool},
	} {
		heading("10,000 tools in 200 backends, each with " + kind.name)
		var idle float64
		start := func() *server {
			s := b.startFrontend("mcpfront", "page_size: 10000\n")
			idle = s.resident()
			b.offerTools(s, 200, kind.tool)
			return s
		}
		s := start()
		added := s.peak() - idle
		list, got := s.newJob(s.request("tools/list", "", ""))
		if len(got.Tools) != searched {
			check(fmt.Errorf("the list has %d tools", len(got.Tools)))
		}
		show("the JSON of the list", series{float64(len(list.answer)) / (1 << 20)}, "MiB")
		show("added peak memory", series{added / 1024}, "MiB")
		b.explainMemory(judge("added peak memory / the JSON", series{added * 1024 / float64(len(list.answer))}, "", 12), start)
		b.stopAll()
	}
}

// offerTools registers 10,000 tools, spread over so many backends.
func (b *bench) offerTools(s *server, backends int, tool func(number int) *pb.Tool) (instances []*instance) {
	for i := range backends {
		manifest := &pb.Manifest{}
		for n := range searched / backends {
			manifest.Tools = append(manifest.Tools, tool(i*searched/backends+n))
		}
		instances = append(instances, b.backends.join(s, fmt.Sprintf("b%03d", i), &pb.DescribeResponse{Digest: "v1", Manifest: manifest}))
	}
	return instances
}
