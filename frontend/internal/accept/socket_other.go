//go:build !linux

package accept

import "syscall"

// Only Linux lets a listening socket turn new connections away while it keeps its queue.
func stopHandshakes(syscall.RawConn) bool { return false }

func hasQueue(syscall.RawConn) bool { return false }
