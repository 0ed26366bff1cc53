// Package auth finds out who makes a request, and from where.
package auth

import (
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/expr"
)

// Caller is who made a request. It is shared between requests, and never changed.
type Caller struct {
	Issuer, Subject string
	// Client is the OAuth client to which a JWT was issued, if it says so.
	Client string
	// Key is the identity to which sealed values are bound.
	Key string
	// Scopes are sorted.
	Scopes []string
	// Expires is zero for a credential that does not.
	Expires time.Time
	// Claims holds each claim of a verified JWT as the JSON that its issuer wrote. Other callers have none.
	Claims map[string]jsontext.Value

	unrestricted bool
}

var (
	// anonymous calls a frontend that has no authentication. It has no scope.
	anonymous = &Caller{}
	// Local calls over stdio. Whoever starts the process has its config file
	// and its backends' credentials anyway, so no scope is asked of them.
	Local = &Caller{unrestricted: true}
)

// NewCaller returns a caller that was let in. One with no issuer and no subject
// is told apart by its address, as [anonymous] is.
func NewCaller(issuer, subject string, scopes []string, expires time.Time) *Caller {
	caller := &Caller{Issuer: issuer, Subject: subject, Scopes: sortedSet(scopes), Expires: expires}
	if issuer != "" || subject != "" {
		caller.Key = strconv.Quote(issuer) + subject
	}
	return caller
}

func sortedSet(scopes []string) []string { return slices.Compact(slices.Sorted(slices.Values(scopes))) }

// Input is what an expression sees of the caller, whose request came from the address.
func (c *Caller) Input(address string) *expr.Input {
	return &expr.Input{Issuer: c.Issuer, Subject: c.Subject, Scopes: c.Scopes, Claims: c.Claims, Address: address}
}

// May reports whether the caller has all of the scopes.
func (c *Caller) May(scopes []string) bool {
	for _, scope := range scopes {
		if _, has := slices.BinarySearch(c.Scopes, scope); !has {
			return c.unrestricted
		}
	}
	return true
}
