// Package connwatch closes a gRPC client's connection once it has stopped
// carrying bytes, as when a relay or a NAT has lost track of it. gRPC then
// connects again.
//
// gRPC's own keepalive cannot do this. A default server hangs up on a client that
// pings more than once in five minutes, and a ping that goes unanswered also
// ends the calls of a server that is only busy. So the watch probes with an empty
// SETTINGS frame, which every HTTP/2 server must acknowledge (RFC 9113, section
// 6.5.3). If no answer comes, it tries a second connection, to learn whether the
// fault lies with the first one or with the server.
package connwatch

import (
	"context"
	"net"
	"sync/atomic"

	"google.golang.org/grpc/credentials"
)

// Watch watches the connections of one gRPC client. The zero value is ready for use.
type Watch struct {
	silent, stalled atomic.Int32
}

// Silent reports whether a connection has left a probe unanswered for some seconds.
func (w *Watch) Silent() bool { return w.silent.Load() > 0 }

// Stalled reports whether the server of a silent connection answers no new connection either.
func (w *Watch) Stalled() bool { return w.stalled.Load() > 0 }

// Credentials returns security with the watch on each connection that it secures.
// The watch of a connection ends when gRPC closes that connection.
func (w *Watch) Credentials(security credentials.TransportCredentials) credentials.TransportCredentials {
	return watchedCredentials{security, w}
}

// watchedCredentials put the watch above TLS, where it can write a frame of its own.
type watchedCredentials struct {
	credentials.TransportCredentials
	watch *Watch
}

func (c watchedCredentials) Clone() credentials.TransportCredentials {
	return c.watch.Credentials(c.TransportCredentials.Clone())
}

func (c watchedCredentials) ClientHandshake(ctx context.Context, authority string, raw net.Conn) (net.Conn, credentials.AuthInfo, error) {
	secured, info, err := c.TransportCredentials.ClientHandshake(ctx, authority, raw)
	if err != nil {
		return nil, nil, err
	}
	watched := newConn(secured, raw)
	watched.start(c.watch, server{raw.RemoteAddr(), authority, c.TransportCredentials})
	return watched, info, nil
}
