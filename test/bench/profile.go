//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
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
	if met && b.profiles == "" {
		return
	}
	var j *job
	address := b.profiled(func() { j = start() })
	var load sync.WaitGroup
	load.Go(func() { j.flood(connections, 7*time.Second) })
	b.showProfile(j.name, address+"/debug/pprof/profile?seconds=5")
	load.Wait()
	if b.profiles != "" {
		b.showProfile(j.name+"'s allocations", address+"/debug/pprof/allocs")
	}
	j.stop()
}

// explainMemory prints what a frontend's heap holds, if its target was not met.
func (b *bench) explainMemory(met bool, start func() *server) {
	if met && b.profiles == "" {
		return
	}
	var s *server
	address := b.profiled(func() { s = start() })
	b.showProfile(s.name, address+"/debug/pprof/heap?gc=1")
	s.stop()
}

func (b *bench) showProfile(name, url string) {
	folder := b.profiles
	if folder == "" {
		folder = inScratch("")
	}
	top := exec.Command("go", "tool", "pprof", "-top", "-nodecount=10", "http://"+url)
	top.Env = append(os.Environ(), "PPROF_TMPDIR="+folder)
	_, entries, _ := strings.Cut(string(must(top.Output())), "cum%\n")
	fmt.Printf("    The top entries in a profile of %s:\n", name)
	for entry := range strings.Lines(entries) {
		fields := strings.Fields(entry)
		fmt.Printf("    %7s %s\n", fields[1], strings.Join(fields[5:], " "))
	}
}
