// Package security tests who may call what, how much, and the record of it.
package security

import (
	"crypto/ed25519"
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"github.com/mcpfront/mcpfront/test/fronttest"
)

// issuer is an OIDC issuer and OAuth server that lets anybody in as alice.
type issuer struct {
	*httptest.Server
	t        *testing.T
	key      atomic.Pointer[jose.JSONWebKey]
	requests atomic.Int32
	// grants holds the query of each authorization, by its code.
	grants sync.Map
}

func startIssuer(t *testing.T) *issuer {
	i, mux := &issuer{t: t}, http.NewServeMux()
	i.rotate()
	mux.HandleFunc("GET /.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		sendJSON(w, struct {
			Issuer    string   `json:"issuer"`
			Keys      string   `json:"jwks_uri"`
			Authorize string   `json:"authorization_endpoint"`
			Token     string   `json:"token_endpoint"`
			Responses []string `json:"response_types_supported"`
			PKCE      []string `json:"code_challenge_methods_supported"`
		}{i.URL, i.URL + "/keys", i.URL + "/authorize", i.URL + "/token", []string{"code"}, []string{"S256"}})
	})
	mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		sendJSON(w, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{i.key.Load().Public()}})
	})
	mux.HandleFunc("GET /authorize", func(w http.ResponseWriter, r *http.Request) {
		code, query := rand.Text(), r.URL.Query()
		i.grants.Store(code, query)
		http.Redirect(w, r, query.Get("redirect_uri")+"?"+url.Values{"code": {code}, "state": query["state"]}.Encode(), http.StatusFound)
	})
	mux.HandleFunc("POST /token", i.exchange)
	i.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		i.requests.Add(1)
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(i.Close)
	return i
}

// exchange issues a token for the resource and scopes that the client asked for.
func (i *issuer) exchange(w http.ResponseWriter, r *http.Request) {
	stored, _ := i.grants.LoadAndDelete(r.FormValue("code"))
	grant, _ := stored.(url.Values)
	if oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != grant.Get("code_challenge") {
		http.Error(w, "invalid_grant", http.StatusBadRequest)
		return
	}
	sendJSON(w, struct {
		Token string `json:"access_token"`
		Type  string `json:"token_type"`
	}{i.sign(claims{Subject: "alice", Audience: grant.Get("resource"), Scope: grant.Get("scope")}), "Bearer"})
}

func sendJSON[T any](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(w, value)
}

func (i *issuer) rotate() {
	_, key, err := ed25519.GenerateKey(nil)
	fronttest.Check(i.t, err)
	i.key.Store(&jose.JSONWebKey{Key: key, KeyID: rand.Text(), Use: "sig"})
}

// claims default to those of a valid token.
type claims struct {
	Issuer   string `json:"iss"`
	Subject  string `json:"sub"`
	Audience string `json:"aud"`
	Scope    string `json:"scope"`
	Expires  int64  `json:"exp"`
	ID       string `json:"jti"`
	Client   string `json:"client_id,omitempty"`
	Party    string `json:"azp,omitempty"`
}

func (i *issuer) sign(c claims) string {
	if c.ID = rand.Text(); c.Issuer == "" {
		c.Issuer = i.URL
	}
	if c.Audience == "" {
		c.Audience = publicURL
	}
	if c.Expires == 0 {
		c.Expires = time.Now().Add(time.Hour).Unix()
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: i.key.Load()}, nil)
	fronttest.Check(i.t, err)
	token, err := jwt.Signed(signer).Claims(c).Serialize()
	fronttest.Check(i.t, err)
	return token
}
