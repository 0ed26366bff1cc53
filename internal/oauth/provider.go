package oauth

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const (
	// maxConnections bounds the requests that one backend has under way at its provider. More wait their turn.
	maxConnections = 64
	maxTokenBytes  = 32 << 10

	accessTokenType = "urn:ietf:params:oauth:token-type:access_token"
)

var (
	// A provider may repeat what it was sent, so nothing of a refusal is passed on but one of
	// the error codes of OAuth, and the number that Entra puts into the description.
	errorCode = regexp.MustCompile(`^(invalid_(request|client|grant|scope|target|token|resource)|unauthorized_client|access_denied|` +
		`unsupported_(grant|token)_type|(interaction|consent|login)_required|server_error|temporarily_unavailable)$`)
	entraCode = regexp.MustCompile(`^AADSTS\d{4,8}\b`)

	visibleASCII = regexp.MustCompile(`^[!-~]+$`)
)

// Error says why there is no token. Its text holds no secret and no address, so a client may read it.
type Error struct {
	// Refused says that the provider has turned the request down. Otherwise it is out of order.
	Refused bool
	text    string
	// cause is for an operator alone. It may name an address.
	cause error
}

func (e *Error) Error() string { return "the token provider " + e.text }

// ForOperator adds the cause to the text of an [*Error], and returns any other error as it is.
func ForOperator(err error) error {
	if failure, ok := errors.AsType[*Error](err); ok && failure.cause != nil {
		return fmt.Errorf("%w: %w", failure, failure.cause)
	}
	return err
}

// provider makes token requests under one config.
type provider struct {
	config Config
	// signer is nil if the client has a secret.
	signer jose.Signer
	web    *http.Client
	// server is nil unless it is to be asked who the provider is.
	server *Server
	// secretInBody says that the provider has taken the secret there, and not by HTTP Basic.
	secretInBody atomic.Bool
}

func newProvider(config Config, server *Server) (_ *provider, err error) {
	if err := config.check(server != nil); err != nil {
		return nil, err
	}
	p := &provider{config: config, web: newWeb(config.TLS), server: server}
	p.secretInBody.Store(config.Grant == onBehalfOf)
	if config.PrivateKey != "" {
		p.signer, err = newSigner(config.PrivateKey, config.KeyID)
	}
	return p, err
}

// newWeb returns a client that follows no redirect, which would take the secret elsewhere.
// It keeps no connection, since requests are rare, and so it needs no closing.
func newWeb(config *tls.Config) *http.Client {
	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: config.Clone(),
			DisableKeepAlives: true, MaxConnsPerHost: maxConnections, MaxResponseHeaderBytes: 64 << 10,
		},
	}
}

// request gets a token in exchange for a caller's, or without one the client's own.
func (p *provider) request(ctx context.Context, at *endpoint, callersToken string) (*oauth2.Token, *Error) {
	ctx = context.WithValue(ctx, oauth2.HTTPClient, p.web)
	inBody := p.secretInBody.Load()
	token, err := p.post(ctx, at, callersToken, inBody)
	if p.signer == nil && refusesClient(err) {
		// Many providers take a client's secret in only one of the two places.
		if token, err = p.post(ctx, at, callersToken, !inBody); err == nil {
			p.secretInBody.Store(!inBody)
		}
	}
	return usable(token, err)
}

func refusesClient(err error) bool {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	return ok && (refusal.ErrorCode == "invalid_client" || refusal.Response.StatusCode == http.StatusUnauthorized)
}

func (p *provider) post(ctx context.Context, at *endpoint, callersToken string, secretInBody bool) (*oauth2.Token, error) {
	form := url.Values{}
	switch {
	case callersToken == "":
	case p.config.Grant == tokenExchange:
		form.Set("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange")
		form.Set("subject_token", callersToken)
		form.Set("subject_token_type", accessTokenType)
		form.Set("requested_token_type", accessTokenType)
	default:
		form.Set("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer")
		form.Set("assertion", callersToken)
		form.Set("requested_token_use", "on_behalf_of")
	}
	if p.config.Audience != "" {
		form.Set("audience", p.config.Audience)
	}
	if at.resource != "" {
		form.Set("resource", at.resource)
	}
	request := clientcredentials.Config{
		ClientID: p.config.ClientID, ClientSecret: p.config.ClientSecret, AuthStyle: oauth2.AuthStyleInHeader,
		TokenURL: at.tokenURL, Scopes: at.scopes, EndpointParams: form,
	}
	if secretInBody || p.signer != nil {
		request.AuthStyle = oauth2.AuthStyleInParams
	}
	if p.signer != nil {
		signed, err := assertion(p.signer, p.config.ClientID, cmp.Or(at.issuer, at.tokenURL))
		if err != nil {
			return nil, err
		}
		form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		form.Set("client_assertion", signed)
	}
	return request.Token(ctx)
}

// usable returns a token that can be sent as a bearer token, or else says what went wrong.
func usable(token *oauth2.Token, err error) (*oauth2.Token, *Error) {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		status := refusal.Response.StatusCode
		detail := strings.Join(strings.Fields(fmt.Sprint(
			status, " ", errorCode.FindString(refusal.ErrorCode), " ", entraCode.FindString(refusal.ErrorDescription))), " ")
		if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
			return nil, &Error{text: "is unavailable (HTTP " + detail + ")"}
		}
		return nil, &Error{Refused: true, text: "refused (HTTP " + detail + ")"}
	}
	if network, ok := errors.AsType[*url.Error](err); ok {
		return nil, unreachable(network.Err)
	}
	if err != nil || !strings.EqualFold(token.Type(), "Bearer") || len(token.AccessToken) > maxTokenBytes || !visibleASCII.MatchString(token.AccessToken) {
		return nil, &Error{text: fmt.Sprintf("answered with no bearer token of up to %d KiB", maxTokenBytes>>10)}
	}
	return token, nil
}

func unreachable(cause error) *Error {
	if errors.Is(cause, context.DeadlineExceeded) {
		return &Error{text: "did not answer in time"}
	}
	return &Error{text: "cannot be reached", cause: cause}
}
