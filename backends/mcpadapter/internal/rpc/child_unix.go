//go:build unix

package rpc

import (
	"os"
	"os/exec"
	"syscall"
)

// isolate gives the command a process group. A launcher such as npx is then
// stopped with what it started, and Ctrl-C does not reach it before the drain.
func isolate(command *exec.Cmd) { command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func signalGroup(leader *os.Process, signal syscall.Signal) {
	_ = syscall.Kill(-leader.Pid, signal) // It fails if the group is gone.
}
