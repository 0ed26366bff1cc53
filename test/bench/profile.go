//go:build linux

package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// profiler joins the command's files in a second build, so that the binary which is measured stays the product's.
const profiler = `package main

import ("net/http"; _ "net/http/pprof"; "os")

func init() { go http.ListenAndServe(os.Getenv("PROFILE_ADDRESS"), nil) }
`

var profiledBinary = sync.OnceValue(func() string {
	overlay := fmt.Sprintf(`{"Replace":{%q:%q}}`, must(filepath.Abs("../../cmd/mcpfront/profiler.go")), inScratch("profiler.go"))
	check(os.WriteFile(inScratch("profiler.go"), []byte(profiler), 0o600))
	check(os.WriteFile(inScratch("overlay.json"), []byte(overlay), 0o600))
	build := exec.Command("go", "build", "-trimpath", "-overlay", inScratch("overlay.json"), "-o", inScratch("profiled"), "./cmd/mcpfront")
	build.Dir, build.Stderr, build.Env = "../..", os.Stderr, append(os.Environ(), "CGO_ENABLED=0")
	check(build.Run())
	return inScratch("profiled")
})

// profiled runs start, whose frontend then serves profiles at the address that it returns.
func (b *bench) profiled(start func()) (address string) {
	address = freeAddress()
	measured := b.mcpfront
	b.mcpfront, b.adjust = profiledBinary(), func(command *exec.Cmd) { command.Env = append(command.Env, "PROFILE_ADDRESS="+address) }
	start()
	b.mcpfront = measured
	return address
}

// explainCPU prints where a frontend's time goes under a job, if its target was not met.
func (b *bench) explainCPU(met bool, connections int, start func() *job) {
	b.explainWork(met, func() (*server, func()) {
		j := start()
		return j.server, func() { j.flood(connections, time.Second) }
	})
}

// explainWork is explainCPU for any work, which it repeats for as long as the profile takes.
func (b *bench) explainWork(met bool, start func() (_ *server, work func())) {
	if met && b.profiles == "" {
		return
	}
	var s *server
	var work func()
	address := b.profiled(func() { s, work = start() })
	var load sync.WaitGroup
	var over atomic.Bool
	load.Go(func() {
		for !over.Load() {
			work()
		}
	})
	profile := b.saveProfile(address + "/debug/pprof/profile?seconds=5")
	over.Store(true)
	load.Wait()
	showProfile(s.name, profile)
	if b.profiles != "" {
		showProfile(s.name+"'s allocations", b.saveProfile(address+"/debug/pprof/allocs"))
	}
	s.stop()
}

// explainMemory prints what a frontend's heap holds, if its target was not met.
func (b *bench) explainMemory(met bool, start func() *server) {
	if met && b.profiles == "" {
		return
	}
	var s *server
	address := b.profiled(func() { s = start() })
	showProfile(s.name, b.saveProfile(address+"/debug/pprof/heap?gc=1"))
	s.stop()
}

// saveProfile returns the path of the file into which it has fetched a profile.
func (b *bench) saveProfile(url string) string {
	file := must(os.CreateTemp(cmp.Or(b.profiles, inScratch("")), "*.prof"))
	must(file.WriteString(must(fetch(url))))
	check(file.Close())
	return file.Name()
}

func showProfile(name, path string) {
	_, entries, _ := strings.Cut(string(must(exec.Command("go", "tool", "pprof", "-top", "-nodecount=10", path).Output())), "cum%\n")
	if entries == "" {
		panic("the profile of " + name + " is empty")
	}
	fmt.Printf("    The top entries in a profile of %s:\n", name)
	for entry := range strings.Lines(entries) {
		fields := strings.Fields(entry)
		fmt.Printf("    %7s %s\n", fields[1], strings.Join(fields[5:], " "))
	}
}
