package frontend_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// busyListener accepts as late as a busy machine does, so that its queue is never empty.
type busyListener struct{ *net.TCPListener }

func (l busyListener) Accept() (net.Conn, error) {
	time.Sleep(2 * time.Millisecond)
	return l.TCPListener.Accept()
}

func TestShutdownResetsNoClientThatIsConnecting(t *testing.T) {
	for _, multipath := range []bool{false, true} {
		t.Run(fmt.Sprint("multipath ", multipath), func(t *testing.T) {
			var config net.ListenConfig
			config.SetMultipathTCP(multipath)
			listener, err := config.Listen(t.Context(), "tcp", "127.0.0.1:0")
			fronttest.Check(t, err)
			front, err := frontend.New(frontend.Config{Logger: fronttest.NewLog(t).Logger()})
			fronttest.Check(t, err)
			stop := fronttest.Run(t, func(ctx context.Context) error {
				return front.Serve(ctx, frontend.Listeners{MCP: busyListener{listener.(*net.TCPListener)}})
			})

			const clients = 16
			var answered atomic.Int64
			var running sync.WaitGroup
			defer running.Wait()
			defer stop()
			for range clients {
				running.Go(func() {
					err := askOnce(listener.Addr().String())
					for ; err == nil; err = askOnce(listener.Addr().String()) {
						answered.Add(1)
					}
					if !errors.Is(err, syscall.ECONNREFUSED) {
						t.Errorf("a client was neither answered nor refused: %v", err)
					}
				})
			}
			testenv.Eventually(t, func() error {
				if answered.Load() < 3*clients {
					return errors.New("the clients have had few answers")
				}
				return nil
			})
		})
	}
}

// askOnce sends a request on a connection of its own, and reads any answer.
func askOnce(address string) error {
	conn, err := net.DialTimeout("tcp", address, testenv.Patience)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := fmt.Fprint(conn, "GET /mcp HTTP/1.1\r\nHost: localhost\r\n\r\n"); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
