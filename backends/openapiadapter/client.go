package openapiadapter

import (
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// client is the way to the API.
type client struct {
	transport *http.Transport
	headers   map[string]string
	limit     int
	logger    *slog.Logger
}

func newTransport(config *tls.Config) *http.Transport {
	const connectTimeout = 10 * time.Second
	return &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSClientConfig:        config.Clone(),
		TLSHandshakeTimeout:    connectTimeout,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		MaxIdleConnsPerHost:    128,
		MaxResponseHeaderBytes: 1 << 20,
		// Node closes an idle connection after 5 s, and a POST sent just then cannot be repeated.
		IdleConnTimeout: 4 * time.Second,
	}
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
