package auth

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/mcpfront/mcpfront/internal/setting"
)

// Proxies are those whose X-Forwarded-For is believed.
type Proxies []netip.Prefix

// NewProxies reads addresses and CIDR ranges.
func NewProxies(list []string) (Proxies, error) {
	var proxies Proxies
	for _, text := range list {
		prefix, err := netip.ParsePrefix(text)
		if address, notOne := netip.ParseAddr(text); notOne == nil {
			prefix, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return nil, setting.Wrap("trusted_proxies", fmt.Errorf(`%q is neither an IP address nor a range such as "10.0.0.0/8"`, text))
		}
		proxies = append(proxies, prefix)
	}
	return proxies, nil
}

// Source returns the address that a request comes from: the nearest one that
// is not a trusted proxy's.
func (p Proxies) Source(r *http.Request) string {
	peer := withoutPort(r.RemoteAddr)
	forwarded := r.Header["X-Forwarded-For"]
	if len(p) == 0 || len(forwarded) == 0 {
		return peer
	}
	source, err := netip.ParseAddr(peer)
	if err != nil {
		return peer
	}
	for _, hop := range slices.Backward(strings.Split(strings.Join(forwarded, ","), ",")) {
		next, err := netip.ParseAddr(withoutPort(strings.TrimSpace(hop)))
		if err != nil || !p.trust(source) {
			break
		}
		source = next.WithZone("")
	}
	return source.Unmap().String()
}

func (p Proxies) trust(address netip.Addr) bool {
	return slices.ContainsFunc(p, func(prefix netip.Prefix) bool { return prefix.Contains(address.Unmap().WithZone("")) })
}

func withoutPort(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return address
}
