package source

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"
)

// turnTimeout bounds the attempt to connect to the address whose turn it is.
const turnTimeout = time.Second

// Transport sends HTTP requests over connections that are no older than one refresh, since only a
// new connection asks DNS, and a busy one would never end. Connections take turns among a host's addresses.
type Transport struct {
	every   time.Duration
	current atomic.Pointer[pool]
}

// pool is a transport, and the time from which it gets no more requests.
type pool struct {
	*http.Transport
	until time.Time
}

// NewTransport returns a transport that connects with dial. A zero refresh is [DefaultRefresh].
func NewTransport(dial dialFunc, config *tls.Config, refresh time.Duration) *Transport {
	t := &Transport{every: cmp.Or(refresh, DefaultRefresh)}
	t.current.Store(&pool{PlainTransport(inTurns(dial), config), time.Now().Add(t.every)})
	return t
}

// PlainTransport has the settings of a [Transport], but leaves the choice of address to dial, and replaces no connection.
func PlainTransport(dial dialFunc, config *tls.Config) *http.Transport {
	return &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            dial,
		TLSClientConfig:        config.Clone(),
		TLSHandshakeTimeout:    10 * time.Second,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		MaxIdleConnsPerHost:    128,
		MaxResponseHeaderBytes: 1 << 20,
		// Node closes an idle connection after 5 s, and a POST sent just then cannot be repeated.
		// This also closes a connection whose request was still running when it was replaced.
		IdleConnTimeout: 4 * time.Second,
	}
}

// RoundTrip makes it an [http.RoundTripper].
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if old := t.current.Load(); time.Now().After(old.until) && t.current.CompareAndSwap(old, &pool{old.Clone(), time.Now().Add(t.every)}) {
		old.CloseIdleConnections()
	}
	return t.current.Load().RoundTrip(request)
}

// CloseIdleConnections closes the connections that carry no request.
func (t *Transport) CloseIdleConnections() { t.current.Load().CloseIdleConnections() }

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// inTurns returns a dial that starts with another of a host's addresses each time. By itself,
// dial always starts with the first. It is left to do that if the one whose turn it is fails.
func inTurns(dial dialFunc) dialFunc {
	var turn atomic.Uint64
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		host, port, _ := net.SplitHostPort(address) // A transport always gives both.
		found, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		if err != nil {
			return nil, err
		}
		// The resolver puts the family first that this machine can reach.
		usable := slices.DeleteFunc(slices.Clone(found), func(ip netip.Addr) bool { return ip.Unmap().Is4() != found[0].Unmap().Is4() })
		if len(usable) > 1 {
			slices.SortFunc(usable, netip.Addr.Compare)
			attempt, cancel := context.WithTimeout(ctx, turnTimeout)
			defer cancel()
			next := usable[turn.Add(1)%uint64(len(usable))].Unmap()
			if conn, err := dial(attempt, network, net.JoinHostPort(next.String(), port)); err == nil {
				return conn, nil
			}
		}
		return dial(ctx, network, address)
	}
}
