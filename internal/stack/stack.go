// Package stack spares a new goroutine the copying of its stack.
package stack

// Grow gives the calling goroutine a stack of 16 KiB. The runtime starts with less, and doubles it each time that it runs
// out, adjusting every frame. At the start of a goroutine that makes a call to a service, there is only one frame to adjust.
func Grow() { reserve(false) }

// reserve has a large frame, for which the runtime makes room although it is never written.
//
//go:noinline
func reserve(use bool) {
	if use {
		var room [12 << 10]byte
		keep(&room[0])
	}
}

//go:noinline
func keep(*byte) {}
