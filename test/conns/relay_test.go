// Package conns_test puts the gRPC connections between frontends, instances and
// adapted services through faults.
package conns_test

import (
	"context"
	"flag"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so all of them run at once, however few cores there are.
	_ = flag.Set("test.parallel", "32") // The flag exists, and takes a number.
	goleak.VerifyTestMain(m)
}

// relay passes TCP connections on, and can swallow their bytes while it keeps them open.
type relay struct {
	address string
	// accepted counts the connections, and those numbered up to swallowed are swallowed.
	accepted, swallowed atomic.Int64
	// closeAll closes every connection, also those that are accepted later.
	closeAll context.CancelFunc
}

func startRelay(t *testing.T, target string) *relay {
	t.Helper()
	listener := testenv.Listen(t, testenv.AnyPort)
	ctx, cancel := context.WithCancel(context.Background())
	r := &relay{address: listener.Addr().String(), closeAll: cancel}
	var running sync.WaitGroup
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			number := r.accepted.Add(1)
			server, err := net.Dial("tcp", target)
			if err != nil {
				client.Close()
				continue
			}
			context.AfterFunc(ctx, func() { client.Close(); server.Close() })
			running.Go(func() { r.pass(number, client, server) })
			running.Go(func() { r.pass(number, server, client) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		cancel()
		running.Wait()
	})
	return r
}

func (r *relay) pass(number int64, from, to net.Conn) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if number > r.swallowed.Load() {
			if _, failed := to.Write(buffer[:n]); err != nil || failed != nil {
				to.Close()
			}
		}
		if err != nil {
			return
		}
	}
}

// swallowOpen swallows the connections that are open now. New ones work.
func (r *relay) swallowOpen() { r.swallowed.Store(r.accepted.Load()) }

// swallowAll swallows new connections too, until swallowOpen is called.
func (r *relay) swallowAll() { r.swallowed.Store(1 << 62) }

// cut breaks the connections, and lets no further byte pass.
func (r *relay) cut() {
	r.swallowAll()
	r.closeAll()
}
