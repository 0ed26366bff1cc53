package oauth

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

const granted = `{"access_token":"granted","token_type":"Bearer"}`

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestEachGrantSendsItsForm(t *testing.T) {
	const accessToken = "urn:ietf:params:oauth:token-type:access_token"
	for _, c := range []struct {
		config  Config
		subject Subject
		basic   bool
		form    string
	}{
		{Config{Grant: clientCredentials, Resource: "https://api", Scopes: []string{"a", "b"}}, Subject{}, true,
			"grant_type=client_credentials&resource=https://api&scope=a b"},
		{Config{Grant: tokenExchange, Audience: "billing"}, alice, true, "audience=billing&grant_type=urn:ietf:params:oauth:grant-type:token-exchange" +
			"&requested_token_type=" + accessToken + "&subject_token=alices-token&subject_token_type=" + accessToken},
		{Config{Grant: onBehalfOf, Scopes: []string{"api://billing/.default"}}, alice, false, "assertion=alices-token&client_id=front&client_secret=s3cret" +
			"&grant_type=urn:ietf:params:oauth:grant-type:jwt-bearer&requested_token_use=on_behalf_of&scope=api://billing/.default"},
	} {
		c.config.ClientID, c.config.ClientSecret = "front", "s3cret"
		c.config.TokenURL = serve(t, func(w http.ResponseWriter, r *http.Request) {
			_ = r.ParseForm()
			form, _ := url.QueryUnescape(r.PostForm.Encode())
			if id, secret, _ := r.BasicAuth(); form != c.form || (id+":"+secret == "front:s3cret") != c.basic {
				t.Errorf("%s sends %s as %q", c.config.Grant, form, id)
			}
			answer(w, http.StatusOK, granted)
		})
		want(t, newSource(t, c.config, nil), c.subject, "granted")
	}
}

func TestSecretMovesToTheBodyForAProviderThatWantsItThere(t *testing.T) {
	var requests atomic.Int32
	config := exchanging
	config.TokenURL = serve(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); r.PostFormValue("client_secret") != "s3cret" {
			answer(w, http.StatusUnauthorized, `{"error":"invalid_client"}`)
			return
		}
		answer(w, http.StatusOK, granted)
	})
	s := newSource(t, config, nil)
	want(t, s, alice, "granted")
	if want(t, s, bob, "granted"); requests.Load() != 3 {
		t.Errorf("%d requests, want one more than there are callers", requests.Load())
	}
}

func TestPrivateKeySignsANewAssertionEachTime(t *testing.T) {
	rsaKey, _ := rsa.GenerateKey(rand.Reader, 2048)
	ecKey, _ := ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	_, edKey, _ := ed25519.GenerateKey(rand.Reader)
	sec1, _ := x509.MarshalECPrivateKey(ecKey)
	pkcs8, _ := x509.MarshalPKCS8PrivateKey(edKey)
	certificate := []byte("only its thumbprint is needed")
	thumbprint := sha1.Sum(certificate)
	for algorithm, c := range map[jose.SignatureAlgorithm]struct {
		key   crypto.Signer
		block pem.Block
	}{
		jose.RS256: {rsaKey, pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(rsaKey)}},
		jose.ES384: {ecKey, pem.Block{Type: "EC PRIVATE KEY", Bytes: sec1}},
		jose.EdDSA: {edKey, pem.Block{Type: "PRIVATE KEY", Bytes: pkcs8}},
	} {
		config, seen := exchanging, map[string]bool{}
		config.ClientSecret, config.KeyID = "", "key-1"
		config.PrivateKey = string(pem.EncodeToMemory(&c.block)) + string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
		config.TokenURL = serve(t, func(w http.ResponseWriter, r *http.Request) {
			var claims jwt.Claims
			signed, err := jwt.ParseSigned(r.PostFormValue("client_assertion"), []jose.SignatureAlgorithm{algorithm})
			if err != nil || signed.Claims(c.key.Public(), &claims) != nil || seen[claims.ID] || r.Header.Get("Authorization") != "" ||
				claims.Validate(jwt.Expected{Issuer: "front", Subject: "front", AnyAudience: jwt.Audience{"http://" + r.Host}}) != nil ||
				signed.Headers[0].KeyID != "key-1" || signed.Headers[0].ExtraHeaders["x5t"] != base64.RawURLEncoding.EncodeToString(thumbprint[:]) {
				t.Errorf("%s: the assertion is %s (%v)", algorithm, r.PostFormValue("client_assertion"), err)
			}
			seen[claims.ID] = true
			answer(w, http.StatusOK, granted)
		})
		s := newSource(t, config, nil)
		want(t, s, alice, "granted")
		want(t, s, bob, "granted")
	}
}

func TestFailureSaysWhatHappenedAndRepeatsNoSecret(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	const noToken = "answered with no bearer token of up to 32 KiB"
	for _, c := range []struct {
		status     int
		body, text string
	}{
		{400, `{"error":"invalid_grant","error_description":"AADSTS65001: alices-token needs consent"}`, "refused (HTTP 400 invalid_grant AADSTS65001)"},
		{400, `{"error":"s3cret","error_description":"s3cret"}`, "refused (HTTP 400)"},
		{200, `{"error":"access_denied"}`, "refused (HTTP 200 access_denied)"},
		{307, ``, "refused (HTTP 307)"},
		{502, `<html>alices-token</html>`, "is unavailable (HTTP 502)"},
		{429, `{}`, "is unavailable (HTTP 429)"},
		{200, `alices-token`, noToken},
		{200, `{"token_type":"Bearer"}`, noToken},
		{200, `{"access_token":"s3cret","token_type":"N_A"}`, noToken},
		{200, `{"access_token":"s3cret\r\nX-Admin: 1"}`, noToken},
		{200, `{"access_token":"` + strings.Repeat("a", maxTokenBytes+1) + `"}`, noToken},
	} {
		config := exchanging
		config.TokenURL = serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", elsewhere)
			answer(w, c.status, c.body)
		})
		var log bytes.Buffer
		s := newSource(t, config, nil)
		s.logger = slog.New(slog.NewTextHandler(&log, nil))
		want(t, s, alice, "the token provider "+c.text)
		if text := log.String(); !strings.Contains(text, c.text) || strings.Contains(text, "s3cret") || strings.Contains(text, "alices-token") {
			t.Errorf("the log is %s", text)
		}
	}
}

func TestServerNamesItsProviderOnlyOnceAndOnlyIfTheConfigDoesNot(t *testing.T) {
	startProvider := func(name string) string {
		return serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				answer(w, http.StatusOK, fmt.Sprintf(`{"issuer":"http://%s","token_endpoint":"http://%[1]s/token"}`, r.Host))
				return
			}
			answer(w, http.StatusOK, fmt.Sprintf(`{"access_token":"%s,%t,%s"}`, name, strings.HasSuffix(r.FormValue("resource"), "/mcp"), r.FormValue("scope")))
		})
	}
	first, second := startProvider("first"), startProvider("second")
	var named atomic.Value
	named.Store(first)
	server := &Server{URL: serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/metadata" {
			w.Header().Set("WWW-Authenticate", `Bearer scope="read", resource_metadata="http://`+r.Host+`/metadata"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		answer(w, http.StatusOK, fmt.Sprintf(`{"resource":"http://%s/mcp","authorization_servers":[%q],"scopes_supported":["all"]}`, r.Host, named.Load()))
	}) + "/mcp"}
	for _, c := range []struct{ issuer, token string }{{"", "first,true,read"}, {first, "first,false,"}} {
		s, err := NewSource(Config{Grant: clientCredentials, Issuer: c.issuer, ClientID: "front", ClientSecret: "s3cret"}, server, nil, slog.Default())
		if err != nil {
			t.Fatal(err)
		}
		want(t, s, Subject{}, c.token)
		named.Store(second)
		s.Forget(Subject{}, []byte("Bearer "+c.token))
		want(t, s, Subject{}, c.token)
	}
}
