//go:build linux

package main

import (
	"sync"
	"time"
)

const (
	audience = 10_000
	everyone = "stock://all"
)

// broadcast is what one server needs for the audience.
type broadcast struct {
	// opened and memory are in KiB for each listener, at once and after the changes. cpu is in milliseconds for each change.
	opened, memory, cpu series
}

func openAudience(s *server) []*listener {
	listeners := make([]*listener, audience)
	for i := range listeners {
		listeners[i] = s.listen(everyone)
	}
	return listeners
}

func closeAudience(listeners []*listener) {
	for _, l := range listeners {
		l.Close()
	}
}

// measure opens the listeners, and returns the milliseconds until the last has heard of a change.
func (m *broadcast) measure(s *server, change func()) float64 {
	before := s.resident()
	listeners := openAudience(s)
	defer closeAudience(listeners)
	m.opened = append(m.opened, (s.resident()-before)/audience)
	var took, cpu series
	for range 9 {
		var hearing sync.WaitGroup
		for _, l := range listeners {
			hearing.Go(func() { l.hear(everyone) })
		}
		time.Sleep(100 * time.Millisecond) // The readers settle.
		cpu = append(cpu, s.spent(func() int {
			began := time.Now()
			change()
			hearing.Wait()
			took = append(took, time.Since(began).Seconds()*1000)
			return 1000
		}))
	}
	m.memory, m.cpu = append(m.memory, (s.resident()-before)/audience), append(m.cpu, cpu.median())
	s.stop()
	return took.median()
}

func (b *bench) listeners() {
	heading("10,000 listeners. For mcpfront the change enters at another replica, and crosses Redis")
	_, fleet := b.startRedis()
	source := b.backends.join(b.startFrontend("source", fleet), "shop", shop())
	defer keepLeases([]*instance{source})()
	var floor, front broadcast
	all := b.interleave(func() float64 {
		s := b.startFloor()
		c := s.connect()
		defer c.Close()
		return floor.measure(s, func() { c.exchange(s.request("change", "", "")) })
	}, func() float64 {
		return front.measure(b.startFrontend("mcpfront", fleet), func() { source.notify(everyone) })
	})
	show("floor, memory for each, just opened", floor.opened[1:], "KiB")
	judge("mcpfront, memory for each, just opened", front.opened[1:], "KiB", 10)
	show("floor, after nine changes", floor.memory[1:], "KiB")
	show("mcpfront, after nine changes", front.memory[1:], "KiB")
	show("floor, until all have heard", all[0], "ms")
	show("mcpfront, until all have heard", all[1], "ms")
	met := judge("mcpfront / floor", all[1].over(all[0]), "", 1)
	show("floor, CPU for a change", floor.cpu[1:], "ms")
	show("mcpfront, CPU for a change", front.cpu[1:], "ms")

	var listeners []*listener
	b.explainWork(met, func() (*server, func()) {
		s := b.startFrontend("mcpfront", fleet)
		listeners = openAudience(s)
		return s, func() {
			source.notify(everyone)
			for _, l := range listeners {
				l.hear(everyone)
			}
		}
	})
	closeAudience(listeners)
}

func (b *bench) idle() {
	_, fleet := b.startRedis()
	defer keepLeases([]*instance{b.backends.join(b.startFrontend("first", fleet), "shop", shop())})()
	for _, c := range []struct{ name, config string }{{"by itself", ""}, {"that joins a running fleet", fleet}} {
		heading("An idle frontend " + c.name)
		var memory series
		ready := b.interleave(func() float64 {
			s := b.startFrontend("mcpfront", c.config)
			defer s.stop()
			took := time.Since(s.started)
			time.Sleep(b.span / 2)
			memory = append(memory, s.resident()/1024)
			return took.Seconds() * 1000
		})
		judge("ready after", ready[0], "ms", 1000)
		judge("resident memory", memory[1:], "MiB", 50)
	}
}
