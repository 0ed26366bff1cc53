package source

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/internal/hosting"
	"github.com/mcpfront/mcpfront/internal/oauth"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Access decides with which credentials each request goes to the service. A request is either
// a client's call, or the adapter's own: for a handshake, a list or a document.
//
// The zero value adds nothing. It is safe for concurrent use once [Access.Configure] has returned.
type Access struct {
	// Server is set for an MCP server, which may be asked who its provider is.
	Server *oauth.Server

	settings AccessSettings
	secrets  atomic.Pointer[secrets]
	// listsNeedToken says that the service has refused one of the adapter's own requests.
	listsNeedToken atomic.Bool
}

// AccessSettings are the adapter's options of the same names.
type AccessSettings struct {
	Headers, ListHeaders map[string]string
	CallerHeaders        []string
	Credentials          *oauth.Config
	Logger               *slog.Logger
	// Health, if set, is told whether the provider refuses the client its own token.
	Health *Health
}

// secrets are the part of an access that a rotated file replaces.
type secrets struct {
	headers, listHeaders map[string]string
	// tokens is nil without credentials. The adapter asks it only for the client's own token.
	tokens *oauth.Source
}

var noSecrets secrets

func (a *Access) current() *secrets {
	if s := a.secrets.Load(); s != nil {
		return s
	}
	return &noSecrets
}

// Configure checks the credentials, and takes the settings over.
func (a *Access) Configure(settings AccessSettings) error {
	a.settings = settings
	first := hosting.Secrets{Headers: settings.Headers, ListHeaders: settings.ListHeaders}
	if c := settings.Credentials; c != nil {
		first.ClientSecret, first.PrivateKey = c.ClientSecret, c.PrivateKey
	}
	return a.Rotate(first)
}

// Rotate gives later requests other secrets. The token that the adapter has stays in use.
func (a *Access) Rotate(next hosting.Secrets) (err error) {
	rotated := &secrets{headers: next.Headers, listHeaders: next.ListHeaders}
	if a.settings.Credentials != nil {
		config := *a.settings.Credentials
		config.ClientSecret, config.PrivateKey = next.ClientSecret, next.PrivateKey
		if rotated.tokens, err = oauth.NewSource(config, a.Server, a.current().tokens, a.settings.Logger); err != nil {
			return fmt.Errorf("credentials: %w", err)
		}
	}
	a.secrets.Store(rotated)
	a.settings.Health.tokenRefused(nil)
	return nil
}

// Names returns those of the headers that every call is known to get.
func (a *Access) Names() []string {
	names := slices.AppendSeq(slices.Clone(a.settings.CallerHeaders), maps.Keys(a.current().headers))
	if a.settings.Credentials != nil {
		names = append(names, "Authorization")
	}
	return names
}

// Fixed returns the value that headers has for a name, or "".
func (a *Access) Fixed(name string) string {
	return setAll(http.Header{}, a.current().headers).Get(name)
}

// Admit is a [raw.Backend.Gate]. It refuses a call that lacks what the adapter's settings expect a frontend
// to add, as that would run with the fixed headers alone. With client credentials, it adds the token itself.
func (a *Access) Admit(ctx context.Context, call *pb.Call) error {
	for _, name := range a.settings.CallerHeaders {
		if !isFromCaller(call, name) {
			return notRun("the adapter has caller_headers, but the frontend did not add %s; its entry for this backend needs them too", name)
		}
	}
	if a.settings.Credentials.PerCaller() && !isFromCaller(call, "Authorization") {
		return notRun("the adapter has credentials for each caller, but the frontend sent no such token; its entry for this backend needs them too")
	}
	if a.settings.Credentials == nil || raw.AddedToken(call) != nil {
		return nil
	}
	token, err := a.current().tokens.Authorization(ctx, oauth.Subject{})
	if failure, ok := errors.AsType[*oauth.Error](err); ok {
		// An outage passes by itself, which an instance that gets no more calls would not learn.
		if failure.Refused {
			a.settings.Health.tokenRefused(failure)
		}
		return notRun("the service needs a token, and %v", failure)
	} else if err != nil {
		return err
	}
	a.settings.Health.tokenRefused(nil)
	call.Headers = append(call.Headers, &pb.Header{Name: "Authorization", Value: token, Origin: pb.HeaderOrigin_HEADER_ORIGIN_SHARED})
	return nil
}

func isFromCaller(call *pb.Call, name string) bool {
	return slices.ContainsFunc(call.GetHeaders(), func(line *pb.Header) bool {
		return line.GetOrigin() == pb.HeaderOrigin_HEADER_ORIGIN_CALLER && line.GetName() == http.CanonicalHeaderKey(name)
	})
}

func notRun(format string, args ...any) error {
	return &raw.PublicError{Kind: pb.RefusalKind_REFUSAL_KIND_INVALID_PARAMS, Err: fmt.Errorf("the call did not run: "+format, args...)}
}

// Outgoing returns the headers for the request of the call in ctx: the forwarded ones,
// overridden by the trace context, and those as by [Access.Sign].
func (a *Access) Outgoing(ctx context.Context, forwarded http.Header) http.Header {
	header := Traced(ctx, forwarded)
	a.Sign(header, raw.CallOf(ctx))
	return header
}

// Sign puts the fixed headers into a call's request, and over those the ones that were added to the call.
func (a *Access) Sign(header http.Header, call *pb.Call) {
	setAll(header, a.current().headers)
	Impose(header, call)
}

// Refused takes note that the service has answered the call in ctx with HTTP's 401, or gRPC's Unauthenticated.
func (a *Access) Refused(ctx context.Context) {
	if tokens := a.current().tokens; tokens != nil {
		tokens.Forget(oauth.Subject{}, raw.AddedToken(raw.CallOf(ctx)).GetValue())
	}
	raw.TokenRefused(ctx)
}

// ListHeaders returns the list_headers alone, for a host that is not to get the service's other credentials.
func (a *Access) ListHeaders() http.Header { return setAll(http.Header{}, a.current().listHeaders) }

// Own makes one of the adapter's own requests by calling send with its headers. If send reports
// that the service did not accept them, and a new token may help, it is called once more.
//
// Credentials that are for each caller may not be allowed a token of the client's own, so they ask for one only after a refusal.
func (a *Access) Own(ctx context.Context, send func(http.Header) (unauthorized bool)) error {
	s := a.current()
	for first := true; ; first = false {
		header := setAll(setAll(http.Header{}, s.headers), s.listHeaders)
		mayFetch := s.tokens != nil && header["Authorization"] == nil
		var token []byte
		if mayFetch && (!s.tokens.PerCaller() || a.listsNeedToken.Load()) {
			var err error
			if token, err = s.tokens.Authorization(ctx, oauth.Subject{}); err != nil {
				return fmt.Errorf("get the client's own token, as list_headers has no Authorization: %w", oauth.ForOperator(err))
			}
			header.Set("Authorization", string(token))
		}
		if !send(header) || !mayFetch || !first {
			return nil
		}
		a.listsNeedToken.Store(true)
		s.tokens.Forget(oauth.Subject{}, token)
	}
}

func setAll(header http.Header, values map[string]string) http.Header {
	for name, value := range values {
		header.Set(name, value)
	}
	return header
}
