package accept

import (
	"errors"
	"math"
	"syscall"

	"golang.org/x/sys/unix"
)

// A TCP socket's filter sees each packet from its TCP header on.
const (
	flagsOffset = 13
	synFlag     = 0x02
)

// dropSYN is a socket filter that drops the first packet of a connection. The
// client sends it again a second later, and is then refused.
var dropSYN = []unix.SockFilter{
	{Code: unix.BPF_LD | unix.BPF_B | unix.BPF_ABS, K: flagsOffset},
	{Code: unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K, K: synFlag, Jf: 1},
	{Code: unix.BPF_RET | unix.BPF_K, K: 0},
	{Code: unix.BPF_RET | unix.BPF_K, K: math.MaxUint32},
}

// noInterface is an index that no network interface has.
const noInterface = math.MaxInt32

// stopHandshakes reports whether it could keep new connections from beginning.
func stopHandshakes(socket syscall.RawConn) (stopped bool) {
	_ = socket.Control(func(fd uintptr) { // It fails only for a closed listener.
		filter := unix.SockFprog{Len: uint16(len(dropSYN)), Filter: &dropSYN[0]}
		// Only TCP has handshakes. On a Unix socket the filter would drop data.
		protocol, err := unix.GetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_PROTOCOL)
		switch {
		case err != nil:
		case protocol == unix.IPPROTO_TCP:
			stopped = unix.SetsockoptSockFprog(int(fd), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &filter) == nil
		case protocol == unix.IPPROTO_MPTCP:
			// A multipath socket, which net.Listen makes by default, takes no filter.
			// Once it is bound to no interface, new connections do not find it.
			stopped = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_BINDTOIFINDEX, noInterface) == nil
		}
	})
	return stopped
}

// hasQueue reports whether connections may be waiting to be accepted.
func hasQueue(socket syscall.RawConn) (waiting bool) {
	_ = socket.Control(func(fd uintptr) { // A closed listener has no queue.
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		waiting = ready > 0 || errors.Is(err, unix.EINTR)
	})
	return waiting
}
