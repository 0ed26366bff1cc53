package frontend

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/mcpfront/mcpfront/frontend/internal/expr"
	"github.com/mcpfront/mcpfront/frontend/internal/vouch"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/oauth"
	"github.com/mcpfront/mcpfront/internal/setting"
)

// Credentials say how to get the tokens that a backend is called with. The fields are Grant, TokenURL, Issuer,
// ClientID, ClientSecret, PrivateKey, KeyID, Audience, Resource, Scopes and TLS, as in docs/credentials.md.
type Credentials = oauth.Config

// A caller header cannot have one of these names, or start like one that ends in "-". They
// frame a request or carry something else, so some adapter or proxy would drop or replace it.
var notForCallerHeaders = []string{
	"Accept", "Accept-Encoding", "Authorization", "Baggage", "Connection", "Content-", "Cookie", "Expect", "Grpc-", "Host", "Keep-Alive",
	"Last-Event-Id", "Mcp-", "Proxy-", "Te", "Traceparent", "Tracestate", "Trailer", "Transfer-Encoding", "Upgrade", "User-Agent",
}

// compileVouchers returns one for each backend that is to be told more of its callers.
func (f *Frontend) compileVouchers(backends map[string]BackendSettings) (map[string]*vouch.Voucher, error) {
	compiled := map[string]*vouch.Voucher{}
	for _, name := range slices.Sorted(maps.Keys(backends)) {
		backend := backends[name]
		if len(backend.CallerHeaders) == 0 && len(backend.ForwardClaims) == 0 && backend.Credentials == nil {
			continue
		}
		v := &vouch.Voucher{Backend: name, Claims: slices.Compact(slices.Sorted(slices.Values(backend.ForwardClaims)))}
		for _, header := range slices.Sorted(maps.Keys(backend.CallerHeaders)) {
			value, err := compileCallerHeader(header, backend.CallerHeaders[header], v)
			if err != nil {
				return nil, setting.WrapInEntry("backends", name, "caller_headers."+header, err)
			}
			v.Headers = append(v.Headers, vouch.Header{Name: http.CanonicalHeaderKey(header), Value: value})
		}
		if backend.Credentials != nil {
			var err error
			if v.Tokens, err = oauth.NewSource(*backend.Credentials, nil, f.tokensInUse(name), f.config.Logger.With("backend", name)); err != nil {
				return nil, setting.WrapInEntry("backends", name, "credentials", err)
			}
		}
		compiled[name] = v
	}
	return compiled, nil
}

func compileCallerHeader(name, source string, earlier *vouch.Voucher) (*expr.Text, error) {
	canonical := http.CanonicalHeaderKey(name)
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return nil, errors.New("this is not a header's name")
	case slices.ContainsFunc(notForCallerHeaders, func(taken string) bool {
		return canonical == taken || strings.HasSuffix(taken, "-") && strings.HasPrefix(canonical, taken)
	}):
		return nil, errors.New("this header has another job; choose a name such as X-Forwarded-User")
	case slices.ContainsFunc(earlier.Headers, func(other vouch.Header) bool { return contract.SameHeader(name, other.Name) }):
		return nil, errors.New("some servers would take this and another of the names for one header")
	}
	return expr.NewText(source)
}

// tokensInUse returns a backend's source of tokens from before a reload, or nil.
func (f *Frontend) tokensInUse(backend string) *oauth.Source {
	if f.live == nil || f.live.Current().Vouchers[backend] == nil {
		return nil
	}
	return f.live.Current().Vouchers[backend].Tokens
}

// forwardingWarnings names the forward_headers that pass a token on, or that have no effect.
func (f *Frontend) forwardingWarnings() (warnings []string) {
	now := f.live.Current()
	for _, backend := range slices.Sorted(maps.Keys(now.Overlay.Backends)) {
		for _, name := range now.Overlay.Backends[backend].ForwardHeaders {
			if v := now.Vouchers[backend]; v != nil && v.Reserves(name) {
				warnings = append(warnings, fmt.Sprintf("backend %q does not get the client's %s (forward_headers), as it has caller_headers or credentials", backend, name))
			} else if name == "Authorization" && now.Door.Enabled() {
				warnings = append(warnings, fmt.Sprintf("backend %q gets the tokens with which clients sign in here (forward_headers: Authorization). "+
					"MCP forbids passing them on, since the service could use them here as those clients; use credentials or caller_headers", backend))
			}
		}
	}
	return warnings
}

// callerWarnings names the backends that can be told of no caller, or that may take two callers for one.
func (f *Frontend) callerWarnings(issuers int) (warnings []string) {
	now := f.live.Current()
	for _, backend := range slices.Sorted(maps.Keys(now.Vouchers)) {
		v := now.Vouchers[backend]
		namesCaller := slices.ContainsFunc(v.Headers, func(h vouch.Header) bool { return h.Value.ReadsMoreThan(expr.Address) })
		namesIssuer := slices.ContainsFunc(v.Headers, func(h vouch.Header) bool { return h.Value.Reads(expr.Issuer) })
		switch {
		case v.Tokens != nil && v.Tokens.PerCaller() && issuers == 0:
			warnings = append(warnings, fmt.Sprintf("no call to backend %q can run: its credentials exchange an issuer's token, and auth has no issuer", backend))
		case namesCaller && !now.Door.Enabled():
			warnings = append(warnings, fmt.Sprintf("backend %q has caller_headers, but without auth no caller has a subject or claims", backend))
		case namesCaller && !namesIssuer && issuers > 1:
			warnings = append(warnings, fmt.Sprintf("backend %q cannot tell the users of one issuer from those of another; have its caller_headers read caller.issuer", backend))
		}
	}
	return warnings
}
