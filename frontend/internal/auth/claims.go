package auth

import (
	"cmp"
	"fmt"

	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// claims are the payload of a JWT.
type claims struct {
	Issuer    string           `json:"iss"`
	Subject   string           `json:"sub"`
	Expiry    *jwt.NumericDate `json:"exp"`
	NotBefore *jwt.NumericDate `json:"nbf"`

	all map[string]jsontext.Value
}

func readClaims(payload []byte) (*claims, error) {
	var c claims
	if err := cmp.Or(json.Unmarshal(payload, &c), json.Unmarshal(payload, &c.all)); err != nil {
		return nil, fmt.Errorf("read the token's claims: %w", err)
	}
	return &c, nil
}

// texts returns the items of a claim that is a list, or what split makes of one that is a string.
// A claim that is absent has none.
func (c *claims) texts(path string, split func(string) []string) ([]string, error) {
	value := find(c.all, path)
	var one string
	var list []string
	switch {
	case value == nil || json.Unmarshal(value, &list) == nil:
		return list, nil
	case json.Unmarshal(value, &one) == nil:
		return split(one), nil
	}
	return nil, fmt.Errorf("the token's claim %q is neither a string nor a list of strings", path)
}

// client returns the OAuth client's id, by RFC 9068's name for it, or else by OpenID's, Entra's or Okta's.
func (c *claims) client() string {
	for _, name := range []string{"client_id", "azp", "appid", "cid"} {
		if texts, _ := c.texts(name, asOne); len(texts) == 1 {
			return texts[0]
		}
	}
	return ""
}

func asOne(text string) []string { return []string{text} }

// find returns the member at a path such as "realm_access.roles", or nil. A name
// may have dots of its own, as a URL does, so each dot is tried as a separator.
func find(members map[string]jsontext.Value, path string) jsontext.Value {
	if value, ok := members[path]; ok {
		return value
	}
	for i, letter := range path {
		var inner map[string]jsontext.Value
		if letter != '.' || json.Unmarshal(members[path[:i]], &inner) != nil {
			continue
		}
		if value := find(inner, path[i+1:]); value != nil {
			return value
		}
	}
	return nil
}
