//go:build linux

package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// heavyLoad is a load that could exhaust a replica. It runs at its usual size, and at ten times that.
type heavyLoad struct {
	name string
	// size is what grows tenfold: mostly the number of clients.
	size int
	run  func(s *server, size int) *answers
	// config holds lines for the config file, and adjust changes the frontend's command. Both are optional.
	config string
	adjust func(*exec.Cmd)
}

// memory gives each load a new frontend, and makes small calls to the same backend for as long as it lasts.
func (b *bench) memory() {
	heading("Heavy loads under the default settings: the peak of resident memory, and the slowest small call beside each")
	for _, load := range b.heavyLoads() {
		if !regexp.MustCompile(b.loads).MatchString(load.name) {
			continue
		}
		for _, size := range []int{load.size, 10 * load.size} {
			b.adjust = load.adjust
			s := b.startFrontend("mcpfront", load.config)
			b.backends.join(s, "shop", heavyShop())
			stop := s.callBeside()
			got := load.run(s, size)
			beside, slowest := stop()
			judge(fmt.Sprintf(load.name, size), series{s.peak() / 1024}, "MiB", 1024)
			fmt.Printf("      answers: %s; small calls: %s, the slowest in %s\n", got, beside, slowest.Round(time.Millisecond))
			b.stopAll()
		}
	}
}

// callBeside makes a small call every 20 ms until stop is called.
func (s *server) callBeside() (stop func() (*answers, time.Duration)) {
	request, c := s.smallCall().request, s.connect()
	got, slowest := &answers{}, time.Duration(0)
	var calling sync.WaitGroup
	var stopped atomic.Bool
	calling.Go(func() {
		defer c.Close()
		for last := false; !last; time.Sleep(20 * time.Millisecond) {
			last = stopped.Load()
			began := time.Now()
			got.read(c, request)
			slowest = max(slowest, time.Since(began))
		}
	})
	return func() (*answers, time.Duration) {
		stopped.Store(true)
		calling.Wait()
		return got, slowest
	}
}

// answers counts responses by their status and the setting that they name.
type answers struct {
	mu     sync.Mutex
	counts map[string]int
}

var verdict = regexp.MustCompile(`max_[a-z_]+|call_timeout|invalid arguments|the call did not run|a batch holds|"isError":true|"error":`)

// read sends a request, and counts its answer. Only the start of the answer is kept.
func (a *answers) read(c *connection, request []byte) {
	check(c.SetDeadline(time.Now().Add(5 * time.Minute)))
	response := c.send(request)
	defer response.Body.Close()
	start := must(io.ReadAll(io.LimitReader(response.Body, 1<<10)))
	must(io.Copy(io.Discard, response.Body))
	a.add(response.StatusCode, start)
}

func (a *answers) add(status int, start []byte) {
	kind := "ok"
	// A setting's name says more than the words before it.
	for _, word := range verdict.FindAllString(string(start), -1) {
		if kind == "ok" || kind == `"error":` || strings.Contains(word, "_") {
			kind = word
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.counts == nil {
		a.counts = map[string]int{}
	}
	a.counts[fmt.Sprint(status, " ", kind)]++
}

func (a *answers) String() string {
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(a.counts)) {
		parts = append(parts, fmt.Sprintf("%d × %s", a.counts[kind], kind))
	}
	return cmp.Or(strings.Join(parts, ", "), "none read")
}

// together sends a request from each of the clients at once, as often as rounds says.
func (s *server) together(clients, rounds int, request []byte) *answers {
	got := &answers{}
	var sending sync.WaitGroup
	for range clients {
		sending.Go(func() {
			c := s.connect()
			defer c.Close()
			for range rounds {
				got.read(c, request)
			}
		})
	}
	sending.Wait()
	return got
}

// stallTime outlasts the waits for room, and ends before the default read_timeout and write_timeout.
const stallTime = 12 * time.Second

// stall has each of the clients send what bytes returns for its connection, and then do nothing.
func (s *server) stall(clients int, bytes func(*connection) []byte) *answers {
	var sending sync.WaitGroup
	end := time.Now().Add(stallTime)
	for range clients {
		c := s.connect()
		defer c.Close()
		check(c.SetDeadline(end))
		sending.Go(func() { _, _ = c.Write(bytes(c)) }) // A frontend that has no room does not read.
	}
	sending.Wait()
	time.Sleep(time.Until(end))
	return &answers{}
}
