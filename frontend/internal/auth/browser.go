package auth

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/rs/cors"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/setting"
)

// Origins keeps web pages out, unless they are listed.
type Origins struct {
	allowed []string
	cors    *cors.Cors
}

// NewOrigins checks the list.
func NewOrigins(list []string) (*Origins, error) {
	o := &Origins{cors: cors.New(cors.Options{
		// Check comes first.
		AllowOriginFunc: func(string) bool { return true },
		AllowedMethods:  []string{http.MethodGet, http.MethodPost, http.MethodDelete},
		// The names of the Mcp-Param headers are the tools' choice.
		AllowedHeaders:   []string{"*"},
		ExposedHeaders:   []string{"WWW-Authenticate", "Retry-After", wire.SessionHeader},
		AllowCredentials: true,
		MaxAge:           600,
	})}
	for _, origin := range list {
		origin = strings.ToLower(strings.TrimSuffix(origin, "/"))
		u, err := url.Parse(origin)
		if err != nil || u.Host == "" || origin != u.Scheme+"://"+u.Host || strings.Contains(origin, "*") {
			return nil, setting.Wrap("allowed_origins", fmt.Errorf(`%q must be a scheme and a host, such as "https://app.example.com"`, origin))
		}
		o.allowed = append(o.allowed, canonicalOrigin(u))
	}
	return o, nil
}

// Check refuses a request from an origin that is not listed. For one that is,
// it sets the CORS headers, and answers a preflight.
func (o *Origins) Check(w http.ResponseWriter, r *http.Request) (answered bool, refusal *wire.Error) {
	origins := r.Header["Origin"]
	if len(origins) == 0 {
		return false, nil
	}
	if len(origins) > 1 || !slices.Contains(o.allowed, strings.ToLower(origins[0])) {
		return false, wire.Refuse(http.StatusForbidden, "origin", "the origin %s is not allowed (allowed_origins)", wire.Quote(origins[0]))
	}
	o.cors.HandlerFunc(w, r)
	return r.Method == http.MethodOptions && r.Header.Get("Access-Control-Request-Method") != "", nil
}

// CheckHost refuses a request that reached a loopback address under a foreign
// name, as a web page's does after DNS rebinding.
func (s *Site) CheckHost(r *http.Request) *wire.Error {
	if local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); !ok || !local.IP.IsLoopback() {
		return nil
	}
	if host := (&url.URL{Host: r.Host}).Hostname(); isLoopback(host) || strings.EqualFold(host, s.publicHost) {
		return nil
	}
	return wire.Refuse(http.StatusForbidden, "host", "the host %s is not allowed on a loopback address, unless public_url names it", wire.Quote(r.Host))
}

func isLoopback(host string) bool {
	if strings.EqualFold(host, "localhost") {
		return true
	}
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback()
}

// canonicalOrigin writes a URL's scheme and host as browsers and OAuth clients do.
func canonicalOrigin(u *url.URL) string {
	host := strings.ToLower(u.Host)
	switch u.Scheme {
	case "https":
		host = strings.TrimSuffix(host, ":443")
	case "http":
		host = strings.TrimSuffix(host, ":80")
	}
	return u.Scheme + "://" + host
}
