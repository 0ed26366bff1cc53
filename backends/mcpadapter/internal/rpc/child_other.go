//go:build !unix

package rpc

import (
	"os"
	"os/exec"
	"syscall"
)

func isolate(*exec.Cmd) {}

// signalGroup can only kill here, and only the command itself.
func signalGroup(leader *os.Process, _ syscall.Signal) {
	_ = leader.Kill() // It fails if the process is gone.
}
