package testenv

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// shownLogBytes is how much of the end of its output a failed test shows for each process.
const shownLogBytes = 8 << 10

// Process is a running program. It is killed when its test ends, and its
// output is shown if the test has failed.
type Process struct {
	t       testing.TB
	command *exec.Cmd
	output  Buffer
	exited  chan struct{}
}

// Start runs a program in the background.
func Start(t testing.TB, program string, args ...string) *Process {
	t.Helper()
	return StartCommand(t, exec.Command(program, args...))
}

// StartCommand is [Start] for a command with its own folder, environment or
// streams. It captures the output streams that are not set.
func StartCommand(t testing.TB, command *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, command: command, exited: make(chan struct{})}
	if command.Stdout == nil {
		command.Stdout = &p.output
	}
	if command.Stderr == nil {
		command.Stderr = &p.output
	}
	command.SysProcAttr = dieWithParent()
	command.WaitDelay = time.Second
	check(t, command.Start())
	go func() {
		defer close(p.exited)
		_ = command.Wait() // Wait reports the exit status.
	}()
	t.Cleanup(func() {
		p.Kill()
		if logs := p.Logs(); t.Failed() && logs != "" {
			t.Logf("output of %s:\n%s", p, logs[max(0, len(logs)-shownLogBytes):])
		}
	})
	return p
}

// String gives the command line.
func (p *Process) String() string {
	return filepath.Base(p.command.Path) + " " + strings.Join(p.command.Args[1:], " ")
}

// PID is the id of the process.
func (p *Process) PID() int { return p.command.Process.Pid }

// Logs returns what the process has printed so far.
func (p *Process) Logs() string { return p.output.String() }

// Line is [Buffer.Line] for what the process has printed so far.
func (p *Process) Line(parts ...string) string { return p.output.Line(parts...) }

// Signal sends a signal, such as SIGSTOP or SIGHUP.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	check(p.t, p.command.Process.Signal(signal))
}

// Kill is "kill -9" for the process and its children. It returns once the process is gone.
func (p *Process) Kill() {
	if !p.Exited() {
		// These fail only if there is nothing left to kill.
		_ = syscall.Kill(-p.command.Process.Pid, syscall.SIGKILL)
		_ = p.command.Process.Kill()
		<-p.exited
	}
}

// Stop sends SIGTERM, and returns the exit status.
func (p *Process) Stop() int {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

// Wait waits for the process to end, and returns its exit status: -1 after a signal.
func (p *Process) Wait() int {
	p.t.Helper()
	return p.WaitUpTo(Patience)
}

// WaitUpTo is [Process.Wait] for a process that may take longer than [Patience].
func (p *Process) WaitUpTo(limit time.Duration) int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(limit):
		p.t.Fatalf("%s is still running after %v", p, limit)
	}
	return p.command.ProcessState.ExitCode()
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// WaitUntil is [Eventually], but fails at once if the process ends first.
func (p *Process) WaitUntil(attempt func() error) {
	p.t.Helper()
	Eventually(p.t, func() error {
		exited := p.Exited()
		err := attempt()
		if err != nil && exited {
			p.t.Fatalf("%s ended with %v: %v", p, p.command.ProcessState, err)
		}
		return err
	})
}

// WaitLog waits until the process has printed text.
func (p *Process) WaitLog(text string) {
	p.t.Helper()
	p.WaitUntil(func() error {
		if !strings.Contains(p.Logs(), text) {
			return fmt.Errorf("%s has not printed %q", p, text)
		}
		return nil
	})
}

// WaitListening waits until address takes connections.
func (p *Process) WaitListening(address string) {
	p.t.Helper()
	p.WaitUntil(func() error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}
