package frontend

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/mcpfront/mcpfront/frontend/internal/accept"
)

const (
	// idleTimeout outlasts those of common load balancers, which should be the side that closes.
	idleTimeout    = 11 * time.Minute
	maxHeaderBytes = 128 << 10
	// maxLinger is how long open connections are still served once no new one
	// is taken. A busy one is told to close in that time, and loses no request.
	maxLinger = 500 * time.Millisecond
)

// Serve is [Frontend.Run] with servers on the listeners, which it closes. It
// refuses to serve MCP or the registry beyond loopback without authentication.
//
// On Linux, a shutdown resets no client that is just connecting, provided that
// the MCP listener is a [syscall.Conn], as those of [net.Listen] are.
func (f *Frontend) Serve(ctx context.Context, listeners Listeners) error {
	defer func() {
		for _, listener := range []net.Listener{listeners.MCP, listeners.Registry, listeners.Admin} {
			if listener != nil {
				_ = listener.Close() // Its server may have closed it.
			}
		}
	}()
	f.reloading.Lock()
	f.exposed = exposure{beyondLoopback(listeners.MCP), beyondLoopback(listeners.Registry)}
	f.foreignHosts.Store(f.exposed.mcp != nil)
	err := f.exposed.check(f.reloaded)
	f.reloading.Unlock()
	if err != nil {
		return err
	}
	return f.run(ctx, func(stop context.Context) error { return f.newServers(listeners).run(stop) })
}

type servers struct {
	*Frontend
	listeners   Listeners
	mcp, admin  *http.Server
	backends    *grpc.Server
	connections tally
}

func (f *Frontend) newServers(listeners Listeners) *servers {
	s := &servers{Frontend: f, listeners: listeners, mcp: f.newServer(f), admin: f.newServer(f.AdminHandler())}
	s.mcp.TLSConfig = f.config.TLS.Clone()
	s.mcp.BaseContext = func(net.Listener) context.Context { return context.WithValue(context.Background(), ownServer{}, true) }
	s.mcp.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			s.connections.Add(1)
		case http.StateClosed, http.StateHijacked:
			s.connections.Add(-1)
		}
	}
	var options []grpc.ServerOption
	if f.config.RegistryTLS != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(f.config.RegistryTLS)))
	}
	s.backends = f.registry.NewServer(options...)
	return s
}

// newServer sets no WriteTimeout, which would cut streams off. Each write has a deadline of its own.
func (f *Frontend) newServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler:        handler,
		ReadTimeout:    f.config.Limits.ReadTimeout,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: maxHeaderBytes,
		// By default one upload that waits for room would use up its connection's window, and hold up the others.
		HTTP2:    &http.HTTP2Config{MaxReceiveBufferPerStream: 128 << 10, MaxReceiveBufferPerConnection: 3 << 20},
		ErrorLog: slog.NewLogLogger(f.config.Logger.Handler(), slog.LevelWarn),
	}
}

func (s *servers) run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	serve := func(name string, listener net.Listener, serve func(net.Listener) error) {
		if listener == nil {
			return
		}
		group.Go(func() error {
			if err := serve(listener); !isClosed(s.draining) {
				return fmt.Errorf("serve %s on %s: %w", name, listener.Addr(), err)
			}
			return nil
		})
	}
	serve("MCP", s.listeners.MCP, s.serveMCP)
	serve("the registry", s.listeners.Registry, s.backends.Serve)
	serve("the admin pages", s.listeners.Admin, s.admin.Serve)
	<-ctx.Done()
	s.drain()
	return group.Wait()
}

func (s *servers) serveMCP(listener net.Listener) error {
	if s.mcp.TLSConfig != nil {
		return s.mcp.ServeTLS(listener, "", "")
	}
	return s.mcp.Serve(listener)
}

// drain stops the servers in the order that loses nothing. The registry goes
// on to the end, since the last calls may still cause notifications.
func (s *servers) drain() {
	deadline := s.beginDrain()
	s.config.Logger.Info("draining", "calls", s.calls.Load(), "listeners", s.listens.Count())
	time.Sleep(s.config.Limits.DrainDelay)
	if s.listeners.MCP != nil {
		accept.Close(s.listeners.MCP, time.Until(deadline)/4)
	}
	s.connections.wait(time.Now().Add(min(maxLinger, time.Until(deadline)/4)))
	s.listens.End()
	s.finishCalls(deadline)

	// Shutdown would wait 5 s for a connection that has not sent a request yet.
	ctx, cancel := context.WithTimeout(context.Background(), min(time.Until(deadline), maxLinger))
	defer cancel()
	defer context.AfterFunc(ctx, s.backends.Stop)()
	if errors.Is(s.mcp.Shutdown(ctx), context.DeadlineExceeded) {
		s.finishLate(deadline)
	}
	s.detached.interruptWrites()
	s.backends.GracefulStop()
	_ = s.admin.Close() // Its listener may be closed.
}

// finishLate waits for a request that came in while the server was shutting down.
func (s *servers) finishLate(deadline time.Time) {
	s.calls.wait(deadline)
	_ = s.mcp.Close() // Its listener is closed.
}
