// Package vouch tells a backend's service who is calling: by headers, by claims, or by a token.
package vouch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/mcpfront/mcpfront/frontend/internal/auth"
	"github.com/mcpfront/mcpfront/frontend/internal/expr"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/oauth"
	"github.com/mcpfront/mcpfront/internal/schema"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// maxHeaderBytes bounds the value of one caller header. Few servers take more.
const maxHeaderBytes = 8 << 10

// Voucher holds the caller_headers, forward_claims and credentials of one backend. It is never changed.
type Voucher struct {
	Backend string
	Headers []Header
	Claims  []string
	// Tokens is nil without credentials.
	Tokens *oauth.Source
}

// Header is one of the caller_headers. Its name is in canonical form.
type Header struct {
	Name  string
	Value *expr.Text
}

// Client is the sender of a call.
type Client struct {
	Caller  *auth.Caller
	Address string
	// Token is the bearer token by which an issuer has vouched for Caller, or empty.
	Token string
}

// addsHeaders reports whether calls get headers that the backend must keep. The voucher may be nil.
func (v *Voucher) addsHeaders() bool { return v != nil && (len(v.Headers) > 0 || v.Tokens != nil) }

// Reserves reports whether a client's header of this name must not reach the backend.
// By Connection, a client could have a proxy before the service drop a header.
func (v *Voucher) Reserves(name string) bool {
	return v.addsHeaders() && name == "Connection" || v.Tokens != nil && contract.SameHeader(name, "Authorization") ||
		slices.ContainsFunc(v.Headers, func(own Header) bool { return contract.SameHeader(name, own.Name) })
}

// Add puts the claims, the headers and last the token into a call, in place of any headers that the client has sent for them.
func (v *Voucher) Add(ctx context.Context, from Client, about *pb.Call) *wire.Error {
	about.Caller.Claims = v.claimsOf(from.Caller)
	about.Headers = slices.DeleteFunc(about.Headers, func(line *pb.Header) bool { return v.Reserves(line.GetName()) })
	for _, header := range v.Headers {
		value, err := header.valueFor(from)
		if err != nil {
			return wire.Problem("caller_unknown", "the call did not run: backend %q needs the header %s, which cannot be made for this caller (caller_headers): %.200s",
				v.Backend, header.Name, err)
		}
		about.Headers = append(about.Headers, &pb.Header{Name: header.Name, Value: []byte(value), Origin: pb.HeaderOrigin_HEADER_ORIGIN_CALLER})
	}
	if v.Tokens == nil {
		return nil
	}
	line := &pb.Header{Name: "Authorization", Origin: pb.HeaderOrigin_HEADER_ORIGIN_SHARED}
	if v.Tokens.PerCaller() {
		line.Origin = pb.HeaderOrigin_HEADER_ORIGIN_CALLER
	}
	about.Headers = append(about.Headers, line)
	return v.Authorize(ctx, from, about)
}

// Forget drops the token of a call, which the service has refused. The voucher may be nil or
// have no credentials: the token is then an adapter's own, and the adapter has dropped it.
func (v *Voucher) Forget(from Client, about *pb.Call) {
	if v != nil && v.Tokens != nil {
		v.Tokens.Forget(v.subject(from), tokenLine(about).GetValue())
	}
}

// tokenLine returns the header that [Voucher.Add] has made for the token.
func tokenLine(about *pb.Call) *pb.Header { return about.Headers[len(about.Headers)-1] }

func (v *Voucher) subject(from Client) oauth.Subject {
	if !v.Tokens.PerCaller() {
		return oauth.Subject{}
	}
	return oauth.Subject{Caller: from.Caller.Key, Token: from.Token}
}

// Authorize puts the current token into a call that has been through [Voucher.Add]. The voucher may be nil.
func (v *Voucher) Authorize(ctx context.Context, from Client, about *pb.Call) *wire.Error {
	if v == nil || v.Tokens == nil {
		return nil
	}
	if v.Tokens.PerCaller() && from.Token == "" {
		return wire.Problem("caller_unknown",
			"the call did not run: backend %q is called with a token of each caller's own (credentials), and this caller has no issuer's token to exchange for one", v.Backend)
	}
	var err error
	if tokenLine(about).Value, err = v.Tokens.Authorization(ctx, v.subject(from)); err == nil {
		return nil
	}
	failure, ok := errors.AsType[*oauth.Error](err)
	if !ok {
		return wire.ErrCancelled
	}
	word := "provider_unavailable"
	if failure.Refused {
		word = "provider_refused"
	}
	return wire.Problem(word, "the call did not run: backend %q needs a token, and %v", v.Backend, failure)
}

// claimsOf returns a JSON object of those forwarded claims that the caller has, or nil if none is forwarded.
func (v *Voucher) claimsOf(caller *auth.Caller) []byte {
	if len(v.Claims) == 0 {
		return nil
	}
	object := append(make([]byte, 0, 128), '{')
	for _, name := range v.Claims {
		if value, has := caller.Claims[name]; has {
			object = schema.AppendMember(object, name, value)
		}
	}
	return append(object, '}')
}

// valueFor refuses a value that the service would read as another. A user may be able to choose a claim, such as a name.
func (h Header) valueFor(from Client) (string, error) {
	items, isList, err := h.Value.Strings(from.Caller.Input(from.Address))
	if err != nil {
		return "", err
	}
	for _, item := range items {
		switch {
		case item == "":
			return "", errors.New("its value is empty")
		case item != strings.TrimSpace(item) || !httpguts.ValidHeaderFieldValue(item):
			return "", errors.New("its value has a control character, or a space at one end")
		case isList && strings.Contains(item, ","):
			return "", errors.New("an item of its list has a comma")
		}
	}
	value := strings.Join(items, ",")
	if len(value) > maxHeaderBytes {
		return "", fmt.Errorf("its value has over %d bytes", maxHeaderBytes)
	}
	return value, nil
}
