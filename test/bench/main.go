//go:build linux

// Bench compares mcpfront with the floor and with other MCP servers, in one
// run. docs/performance.md describes the method.
package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"time"
)

type bench struct {
	*machine
	backends *backends
	rounds   int
	// span is how long one server is loaded in one round.
	span time.Duration
	// These are the flags -loads, -against, -bfcl and -profiles.
	loads, other, bfcl, profiles string
}

func main() {
	b := &bench{}
	flag.IntVar(&b.rounds, "rounds", 7, "how often each server is measured")
	flag.DurationVar(&b.span, "span", time.Second, "how long one measurement lasts")
	only := flag.String("only", "", "a pattern of the parts to run: calls, adapters, credentials, policies, against, latency, results, shortening, catalog, tools, search, recall, listeners, idle, fleet, joining, tasks, memory")
	soak := flag.Duration("soak", 0, "run only a soak test, for this long")
	gogc := flag.String("gogc", "", "GOGC, for every server. Without it, mcpfront keeps its minimum heap")
	binary := flag.String("mcpfront", "", "a binary to measure in place of this checkout's")
	flag.StringVar(&b.loads, "loads", "", "a pattern of the loads that the part \"memory\" runs")
	flag.StringVar(&b.other, "against", "", "another mcpfront binary, for the part \"against\"")
	flag.StringVar(&b.bfcl, "bfcl", "", "the folder with the leaderboard's data, for the part \"recall\"")
	flag.StringVar(&b.profiles, "profiles", "", "a folder in which to keep profiles, which are then also made for the targets that are met")
	flag.Parse()
	wanted, err := regexp.Compile(*only)
	check(err)

	b.machine = newMachine(*binary, *gogc)
	defer cleanUp()
	b.backends = startBackends()
	if *soak > 0 {
		b.soak(*soak)
		return
	}
	for _, part := range []struct {
		name string
		run  func()
	}{
		{"calls", b.calls}, {"adapters", b.adapters}, {"credentials", b.credentials}, {"policies", b.policies}, {"against", b.against}, {"latency", b.latency},
		{"results", b.results}, {"shortening", b.shortening}, {"catalog", b.catalog}, {"tools", b.catalogMemory}, {"search", b.search}, {"recall", b.recall},
		{"listeners", b.listeners}, {"idle", b.idle}, {"fleet", b.fleet}, {"joining", b.joining}, {"tasks", b.tasks}, {"memory", b.memory},
	} {
		if wanted.MatchString(part.name) {
			part.run()
			b.stopAll()
		}
	}
}

// check ends the run after an error or a wrong answer, since no figure could be trusted.
func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		cleanUp()
		os.Exit(1)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// await repeats attempt until it succeeds, for up to a minute.
func await(attempt func() error) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(2 * time.Millisecond) {
		if err := attempt(); err == nil || time.Now().After(deadline) {
			check(err)
			return
		}
	}
}
