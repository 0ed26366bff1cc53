package connwatch

import (
	"context"
	"errors"
	"net"

	"golang.org/x/net/http2"
	"google.golang.org/grpc/credentials"
)

// server is the other end of a watched connection.
type server struct {
	address   net.Addr
	authority string
	security  credentials.TransportCredentials
}

// isStalled reports whether the server's system takes a new connection on which
// the server then says nothing. That is how a process looks that is frozen, or
// whose only thread is busy.
func (s server) isStalled(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	raw, err := new(net.Dialer).DialContext(ctx, s.address.Network(), s.address.String())
	if err != nil {
		return false
	}
	defer raw.Close()
	defer context.AfterFunc(ctx, func() { _ = raw.Close() })()
	secured, _, err := s.security.ClientHandshake(ctx, s.authority, raw)
	if err == nil {
		defer secured.Close()
		_, err = secured.Write([]byte(http2.ClientPreface + emptySettings))
	}
	if err == nil {
		// Reading the whole greeting spares the server a reset when the connection is closed.
		_, err = secured.Read(make([]byte, 1<<10))
	}
	return err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded)
}
