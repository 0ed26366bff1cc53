package auth

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// Suppose returns the caller that a token with these claims would stand for, and checks no token.
// Claims without an issuer are those of the static token that "sub" names, or else of the first issuer.
func (d *Door) Suppose(payload jsontext.Value, address string) (*Caller, error) {
	if len(payload) == 0 {
		payload = jsontext.Value("{}")
	}
	token, err := readClaims(payload)
	if err != nil {
		return nil, err
	}
	for _, caller := range d.Tokens {
		if token.Issuer == "" && caller.Subject == token.Subject {
			return d.Grants.forRequest(caller, address), nil
		}
	}
	issuer := d.Issuers.named(token.Issuer)
	switch first := d.loginIssuer(); {
	case first == nil:
		// The config may be a draft whose issuer is still to come.
		issuer = &Issuer{Terms: Terms{URL: token.Issuer, ScopeClaims: UsualScopeClaims()}}
	case token.Issuer == "":
		issuer = first
	case issuer == nil:
		return nil, fmt.Errorf("the config does not have the issuer %.200q", token.Issuer)
	}
	caller, err := issuer.callerOf(token)
	if err != nil {
		return nil, err
	}
	return d.Grants.forRequest(d.Grants.ForToken(caller), address), nil
}
