package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/config"
	"github.com/mcpfront/mcpfront/frontend"
)

// openPorts calls open for each address of a frontend that is not off.
func openPorts(s *config.Settings, open func(address string) (net.Listener, error)) (ports frontend.Listeners, err error) {
	for _, port := range []struct {
		flag, address string
		listener      *net.Listener
	}{
		{"listen", s.Listen, &ports.MCP}, {"registry-listen", s.RegistryListen, &ports.Registry}, {"admin-listen", s.AdminListen, &ports.Admin},
	} {
		if port.address == config.Off {
			continue
		}
		if *port.listener, err = open(port.address); err != nil {
			return ports, listenError(port.flag, port.address, err)
		}
	}
	return ports, nil
}

// listenTCP turns multipath TCP off, since such a socket does not take the
// filter with which a frontend stops new connections before it closes its port.
func listenTCP(address string) (net.Listener, error) {
	var plain net.ListenConfig
	plain.SetMultipathTCP(false)
	return plain.Listen(context.Background(), "tcp", address)
}

func listenError(flag, address string, err error) error {
	const windowsAddressInUse = syscall.Errno(10048)
	if errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, windowsAddressInUse) {
		return fmt.Errorf("%s is already in use: stop the program that has it, or choose another address with --%s", address, flag)
	}
	if cause, ok := errors.AsType[*os.SyscallError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot listen on %s (--%s): %w", address, flag, err)
}

// localAddress is where this machine reaches a listener.
func localAddress(listener net.Listener) string {
	if tcp, ok := listener.Addr().(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", strconv.Itoa(tcp.Port))
	}
	return listener.Addr().String()
}

// endpoints say where this machine reaches a frontend. A port that is off has none.
type endpoints struct{ mcp, registry, admin string }

func endpointsOf(s *config.Settings, ports frontend.Listeners) endpoints {
	scheme := "http://"
	if s.TLS != nil {
		scheme = "https://"
	}
	e := endpoints{mcp: scheme + localAddress(ports.MCP) + strings.TrimSuffix(cmp.Or(s.Core.Path, "/mcp"), "/")}
	if ports.Registry != nil {
		e.registry = localAddress(ports.Registry)
	}
	if ports.Admin != nil {
		e.admin = "http://" + localAddress(ports.Admin)
	}
	return e
}

func (e endpoints) attrs() []any {
	return []any{"mcp", e.mcp, "registry", cmp.Or(e.registry, config.Off), "admin", cmp.Or(e.admin, config.Off)}
}

// heldListener leaves connections in the system's queue until release is closed.
type heldListener struct {
	net.Listener
	release <-chan struct{}
}

func (l heldListener) Accept() (net.Conn, error) {
	<-l.release
	return l.Listener.Accept()
}

// SyscallConn lets the frontend reach the socket when it closes the listener.
func (l heldListener) SyscallConn() (syscall.RawConn, error) {
	if socket, ok := l.Listener.(syscall.Conn); ok {
		return socket.SyscallConn()
	}
	return nil, errors.ErrUnsupported
}
