package auth

import (
	"crypto/sha256"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

var (
	errNoToken      = errors.New("no bearer token was sent")
	errUnknownToken = errors.New("the token is not known")
	errTwoTokens    = errors.New("the Authorization header was sent more than once")
	errExpired      = errors.New("the token has expired")
)

// Door authenticates requests. The zero value lets everybody in.
type Door struct {
	Site *Site
	// Tokens holds the callers of static tokens, by the token's SHA-256.
	Tokens map[[sha256.Size]byte]*Caller
	// Issuers is nil if there is none.
	Issuers *Issuers
	// Verify, if set, decides alone.
	Verify func(*http.Request) (*Caller, error)
	// Grants may be nil. The callers of the three fields above have been through [Grants.ForToken].
	Grants *Grants
	// LoginScopes, unless nil, are all that clients are told to ask for when they log in.
	LoginScopes []string
}

// Enabled reports whether callers must authenticate.
func (d *Door) Enabled() bool { return d.Tokens != nil || d.UsesOAuth() }

// Authenticate returns the caller of a request that came from an address to an endpoint.
func (d *Door) Authenticate(r *http.Request, address string, at Endpoint) (*Caller, *wire.Error) {
	caller, err := d.callerOf(r, address, at, fetchKeys)
	if err != nil {
		return nil, d.unauthenticated(r, at, err)
	}
	return caller, nil
}

// Confirms reports whether the door would let in the same caller, with the same
// scopes, for the header of a request that was let in before.
func (d *Door) Confirms(header http.Header, address string, at Endpoint, before *Caller) bool {
	if d.Verify != nil {
		// A program's own check has seen the request once, and may not expect it again.
		return true
	}
	// A reload asks this for each listener in turn, and must not wait for an issuer each time.
	caller, err := d.callerOf(&http.Request{Header: header}, address, at, heldKeysOnly)
	return err == nil && caller.Key == before.Key && slices.Equal(caller.Scopes, before.Scopes)
}

var noCredentials = http.Header{}

// Credentials returns the part of a request's header that [Door.Confirms] needs. It must not be modified.
func Credentials(header http.Header) http.Header {
	if len(header["Authorization"]) == 0 {
		return noCredentials
	}
	return http.Header{"Authorization": slices.Clone(header["Authorization"])}
}

func (d *Door) callerOf(r *http.Request, address string, at Endpoint, unknownKey keyPolicy) (*Caller, error) {
	if !d.Enabled() {
		return anonymous, nil
	}
	now := time.Now()
	caller, err := d.identify(r, at, now, unknownKey)
	if err != nil {
		return nil, err
	}
	if !caller.Expires.IsZero() && !now.Before(caller.Expires) {
		return nil, errExpired
	}
	return d.Grants.forRequest(caller, address), nil
}

func (d *Door) identify(r *http.Request, at Endpoint, now time.Time, unknownKey keyPolicy) (*Caller, error) {
	if len(r.Header["Authorization"]) > 1 {
		// A backend with forward_headers would get the unchecked one too.
		return nil, errTwoTokens
	}
	if d.Verify != nil {
		return d.Verify(r)
	}
	token := Bearer(r.Header)
	if token == "" {
		return nil, errNoToken
	}
	verified := d.Issuers.recall(token, now)
	if verified == nil {
		if caller := d.Tokens[sha256.Sum256([]byte(token))]; caller != nil {
			return caller, nil
		}
		if d.Issuers == nil {
			return nil, errUnknownToken
		}
		var err error
		if verified, err = d.Issuers.verify(token, now, unknownKey); err != nil {
			return nil, err
		}
	}
	return verified.caller, d.Issuers.named(verified.caller.Issuer).checkAudience(verified.audience, d.Site, at)
}

// Bearer returns the bearer token of a request, or is empty.
func Bearer(header http.Header) string {
	scheme, token, _ := strings.Cut(wire.First(header, "Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimLeft(token, " ")
}
