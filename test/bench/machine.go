//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// scratch holds the programs, their configs and their logs.
var scratch = sync.OnceValues(func() (string, error) { return os.MkdirTemp("", "mcpfront-bench") })

func cleanUp() {
	folder, _ := scratch()
	_ = os.RemoveAll(folder)
}

func inScratch(name string) string { return filepath.Join(must(scratch()), name) }

// machine keeps one core for the servers under test. The load, the backends and Redis have the others.
type machine struct {
	tested, others      unix.CPUSet
	mcpfront, collector string
	running             []*process
	// adjust, if set, changes the command of the next process.
	adjust func(*exec.Cmd)
}

func newMachine(mcpfront string, gogc string) *machine {
	for folder, packages := range map[string][]string{".": {"./floor", "./sdk", "./mcpgo"}, "../..": {"./cmd/mcpfront"}} {
		build := exec.Command("go", append([]string{"build", "-trimpath", "-o", inScratch("")}, packages...)...)
		build.Dir, build.Stderr, build.Env = folder, os.Stderr, append(os.Environ(), "CGO_ENABLED=0")
		check(build.Run())
	}
	m := &machine{mcpfront: cmp.Or(mcpfront, inScratch("mcpfront")), collector: "GOGC=" + gogc}
	check(unix.SchedGetaffinity(0, &m.others))
	if m.others.Count() < 2 {
		check(errors.New("two cores are needed"))
	}
	for core := 0; m.tested.Count() == 0; core++ {
		if m.others.IsSet(core) {
			m.tested.Set(core)
			m.others.Clear(core)
		}
	}
	for _, thread := range must(os.ReadDir("/proc/self/task")) {
		check(unix.SchedSetaffinity(must(strconv.Atoi(thread.Name())), &m.others))
	}
	runtime.GOMAXPROCS(m.others.Count())
	fmt.Printf("%s; one core for the server and %d for the load; %s\n", runtime.Version(), m.others.Count(), m.collector)
	return m
}

type process struct {
	*exec.Cmd
	started time.Time
}

// start runs a program on the given cores, with its output in a file.
func (m *machine) start(cores *unix.CPUSet, program string, args ...string) *process {
	log := must(os.CreateTemp(inScratch(""), "log"))
	defer log.Close()
	p := &process{exec.Command(program, args...), time.Now()}
	p.Env, p.Stdout, p.Stderr = []string{m.collector}, log, log
	p.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if m.adjust != nil {
		m.adjust(p.Cmd)
		m.adjust = nil
	}
	// A child inherits the cores of the thread that starts it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	check(cmp.Or(unix.SchedSetaffinity(0, cores), p.Start(), unix.SchedSetaffinity(0, &m.others)))
	m.running = append(m.running, p)
	return p
}

func (p *process) stop() {
	_, _ = p.Process.Kill(), p.Wait() // It may have been stopped before.
}

func (m *machine) stopAll() {
	for _, p := range m.running {
		p.stop()
	}
	m.running = nil
}

// cpu is the time that the process has run for, in the kernel too.
func (p *process) cpu() time.Duration {
	var used unix.Timespec
	check(unix.ClockGettime(int32(^p.Process.Pid<<3|2), &used)) // The id is that of clock_getcpuclockid(3).
	return time.Duration(used.Nano())
}

// spent returns the microseconds of CPU that the process uses during work, for each unit that work reports.
func (p *process) spent(work func() int) float64 {
	before := p.cpu()
	units := work()
	return (p.cpu() - before).Seconds() * 1e6 / float64(units)
}

// resident and peak are in KiB.
func (p *process) resident() float64 { return p.memory("VmRSS") }
func (p *process) peak() float64     { return p.memory("VmHWM") }

func (p *process) memory(field string) float64 {
	return figure(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid)))), field+":")
}

// figure reads the number that follows a label at the start of a line.
func figure(text, label string) float64 {
	found := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(label) + `\s*([0-9.e+]+)`).FindStringSubmatch(text)
	if found == nil {
		check(fmt.Errorf("there is no %q in %.200q", label, text))
	}
	return must(strconv.ParseFloat(found[1], 64))
}

// nextPort lies below the range of outgoing connections.
var nextPort = 21000

func freeAddress() string {
	for {
		nextPort++
		if listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(nextPort)); err == nil {
			check(listener.Close())
			return listener.Addr().String()
		}
	}
}

func awaitListening(address string) {
	await(func() error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}
