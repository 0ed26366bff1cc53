package frontend

import (
	"context"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/dispatch"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// listen serves a subscriptions/listen in the request's own goroutine.
func (f *Frontend) listen(ctx context.Context, c *call.Call, out *call.Outlet) *wire.Response {
	listener, failure := f.dispatcher.Listen(ctx, c, out)
	if failure != nil {
		return f.respond(c, call.Outcome{Err: failure})
	}
	return f.serveListener(listener, func() bool {
		listener.Wait()
		return true
	})
}

// serveListener delivers changes until the listener is over, or wait reports that the client has gone. It returns the
// response to end with, if any. A listener spends its life below here, so larger frames on the way cost it more stack.
func (f *Frontend) serveListener(listener *dispatch.Listener, wait func() bool) (response *wire.Response) {
	defer call.Recover(context.Background(), f.config.Logger, func(cause *wire.Error) { response = &wire.Response{ID: listener.ID, Err: cause} })
	defer listener.Close()
	for {
		over, answer := listener.Step()
		if answer {
			return &wire.Response{ID: listener.ID, Result: wire.ListenResult(listener.ID), ServerInfo: f.description.ServerInfo}
		} else if over || !wait() {
			return nil
		}
	}
}

// ownServer marks the contexts of the server that [Frontend.Serve] runs.
type ownServer struct{}

// canDetach reports whether a request's connection may be taken away from its server. A program's own server
// keeps it, since its middleware may wrap the response, and its shutdown and its contexts must still hold.
func canDetach(r *http.Request) bool {
	return r.ProtoMajor == 1 && r.ProtoMinor == 1 && r.Context().Value(ownServer{}) != nil
}

// listenDetached serves a subscriptions/listen that leaves net/http after its acknowledgement. One small
// goroutine is then all that it has. That waits in a read, which ends when the client goes or a change interrupts it.
func (f *Frontend) listenDetached(request context.Context, c *call.Call, out *call.Outlet, responder *wire.Responder) {
	var failure *wire.Error
	if c.Terms, failure = c.ModernTerms(f.description.Versions); failure != nil {
		responder.Respond(f.refuse(request, c, failure))
		return
	}
	// The request's context ends with its handler, and would keep the whole request in memory.
	ctx, cancel := context.WithCancel(context.Background())
	defer context.AfterFunc(request, cancel)()
	listener, failure := f.dispatcher.Listen(ctx, c, out)
	if failure != nil {
		responder.Respond(f.respond(c, call.Outcome{Err: failure}))
		return
	}
	conn, err := responder.Detach()
	if err != nil {
		listener.Close()
		return
	}
	listener.Interrupt(func() { _ = conn.SetReadDeadline(time.Unix(1, 0)) }) // It fails only on a closed connection.
	f.detached.add(conn)
	f.streams.run(func() {
		defer f.detached.remove(conn)
		ignored := make([]byte, 16)
		responder.End(f.serveListener(listener, func() bool {
			_, err := conn.Read(ignored)
			return (err == nil || os.IsTimeout(err)) && conn.SetReadDeadline(time.Time{}) == nil
		}))
	})
}

// detachedConns holds the connections that have left net/http, whose shutdown no longer closes them.
type detachedConns struct{ open sync.Map }

func (d *detachedConns) add(conn net.Conn)    { d.open.Store(conn, nil) }
func (d *detachedConns) remove(conn net.Conn) { d.open.Delete(conn) }

// interruptWrites ends the writes to clients that do not read.
func (d *detachedConns) interruptWrites() {
	for conn := range d.open.Range {
		// Closing a TLS connection would write once more, and wait for that.
		_ = conn.(net.Conn).SetWriteDeadline(time.Unix(1, 0))
	}
}
