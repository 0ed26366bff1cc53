//go:build !linux

package testenv

import "syscall"

// dieWithParent leaves the child in the terminal's process group, where Ctrl-C reaches it.
func dieWithParent() *syscall.SysProcAttr { return nil }
