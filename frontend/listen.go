package frontend

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/dispatch"
	"github.com/mcpfront/mcpfront/frontend/internal/steps"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// listen serves a subscriptions/listen in the request's own goroutine. It is for stdio, and for the requests that [canDetach] turns down.
func (f *Frontend) listen(ctx context.Context, c *call.Call, out *call.Outlet) *wire.Response {
	listener, failure := f.dispatcher.Listen(ctx, c, out)
	if failure != nil {
		return f.respond(c, call.Outcome{Err: failure})
	}
	// The listener spends its life below here, so larger frames on the way cost it more stack.
	for {
		if response, over := f.step(listener); over {
			return response
		}
		listener.Wait()
	}
}

// step delivers a listener's changes. Once the listener is over, it closes that, and returns the response to end with, if any.
func (f *Frontend) step(listener *dispatch.Listener) (response *wire.Response, over bool) {
	defer func() {
		if over {
			listener.Close()
		}
	}()
	defer call.Recover(context.Background(), f.config.Logger, func(cause *wire.Error) { response, over = &wire.Response{ID: listener.ID, Err: cause}, true })
	over, answer := listener.Step()
	if answer {
		response = &wire.Response{ID: listener.ID, Result: wire.ListenResult(listener.ID), ServerInfo: f.description.ServerInfo}
	}
	return response, over
}

// maxStrayReads lets a few bytes follow a listener's request, such as a line break. A client that goes on sending is dropped.
const maxStrayReads = 64

// ownServer marks the contexts of the server that [Frontend.Serve] runs.
type ownServer struct{}

// canDetach reports whether a request's connection may be taken away from its server. A program's own server
// keeps it, since its middleware may wrap the response, and its shutdown and its contexts must still hold.
func canDetach(r *http.Request) bool {
	return r.ProtoMajor == 1 && r.ProtoMinor == 1 && r.Context().Value(ownServer{}) != nil
}

// listenDetached serves a subscriptions/listen that leaves net/http after its acknowledgement.
// All that it then has of its own is a small goroutine that waits for the client to go.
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
	f.detached.open.Store(conn, nil)
	f.streams.Add(1)
	wake := f.detached.steps.Add(func() bool {
		response, over := f.step(listener)
		if over {
			responder.End(response)
			f.detached.open.Delete(conn)
			f.streams.Add(-1)
		}
		return over
	})
	listener.Interrupt(wake)
	wake()
	go func() {
		defer cancel()
		// A client has nothing more to send, so the read ends when either side closes the connection.
		ignored := make([]byte, 16)
		for range maxStrayReads {
			if _, err := conn.Read(ignored); err != nil {
				return
			}
		}
	}()
}

// detachedListeners are those that have left net/http, whose shutdown no longer closes their connections.
type detachedListeners struct {
	// open has each net.Conn as a key.
	open  sync.Map
	steps steps.Queue
}

// interruptWrites ends the writes to clients that do not read.
func (d *detachedListeners) interruptWrites() {
	for conn := range d.open.Range {
		// Closing a TLS connection would write once more, and wait for that.
		_ = conn.(net.Conn).SetWriteDeadline(time.Unix(1, 0))
	}
}
