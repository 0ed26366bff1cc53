package openapiadapter

import (
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/mcpfront/mcpfront/backends/internal/source"
)

var dialer = &net.Dialer{Timeout: 10 * time.Second}

// client is the way to the API.
type client struct {
	transport *source.Transport
	tls       *tls.Config
	health    *source.Health
	headers   map[string]string
	limit     int
	logger    *slog.Logger
}

// send makes one request. Unlike an [http.Client], it follows no redirect, and
// its errors do not repeat the URL.
func (c *client) send(request *http.Request) (*http.Response, error) {
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	if user := request.URL.User; user != nil && request.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	if request.Header.Get("User-Agent") == "" {
		request.Header.Set("User-Agent", "mcpfront")
	}
	return c.transport.RoundTrip(request)
}

// probe tells the API's health whether its server takes a connection. It sends no
// request, since no path is known to be harmless. Behind a proxy, only calls can tell.
func (c *client) probe(ctx context.Context, server *url.URL) {
	if proxy, err := http.ProxyFromEnvironment(&http.Request{URL: server}); proxy != nil || err != nil {
		return
	}
	dial, port := dialer.DialContext, "80"
	if server.Scheme == "https" {
		dial, port = (&tls.Dialer{NetDialer: dialer, Config: c.tls}).DialContext, "443"
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), port)))
	if err == nil {
		_ = conn.Close() // Nothing was written.
	}
	if ctx.Err() == nil {
		c.health.Dialed(err)
	}
}
