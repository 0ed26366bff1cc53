// Package accept closes a listener without failing the clients that are just
// connecting. The system completes connections before a server accepts them, and
// a plain close resets those. Their clients have sent a request by then, and
// cannot know that it did not run. A client that is refused does know.
package accept

import (
	"net"
	"syscall"
	"time"
)

// handshakeTime is how long the connections that have begun get to complete.
const handshakeTime = 100 * time.Millisecond

// Close keeps new connections from beginning, waits for up to patience until the
// listener's server has accepted the others, and closes the listener. Where the
// system or the listener does not allow the first step, it only closes it.
func Close(listener net.Listener, patience time.Duration) {
	defer listener.Close()
	conn, ok := listener.(syscall.Conn)
	if !ok {
		return
	}
	socket, err := conn.SyscallConn()
	if err != nil || !stopHandshakes(socket) {
		return
	}
	deadline := time.Now().Add(patience)
	time.Sleep(min(handshakeTime, patience))
	for hasQueue(socket) && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
}
