package auth

import (
	"crypto/ed25519"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"
)

const (
	issuerURL = "https://login.example.com"
	publicURL = "https://mcp.example.com/mcp"
)

// fixture is a door whose issuer answers without a network, so that time can be faked.
type fixture struct {
	testing.TB
	door      *Door
	key       ed25519.PrivateKey
	keysDown  bool
	downloads int
}

func newFixture(t testing.TB) *fixture {
	site, _ := NewSite("/mcp", publicURL)
	issuer := NewIssuer(Terms{URL: issuerURL, AudienceClaim: "aud"}, nil, slog.New(slog.DiscardHandler))
	f := &fixture{TB: t, door: &Door{Site: site, Issuers: NewIssuers([]*Issuer{issuer}, nil, nil)}}
	issuer.keys.client = &http.Client{Transport: f}
	f.replaceKey()
	return f
}

func (f *fixture) replaceKey() { _, f.key, _ = ed25519.GenerateKey(nil) }

func (f *fixture) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	if r.URL.Path != "/keys" {
		fmt.Fprintf(w, `{"issuer":%q,"jwks_uri":%q}`, issuerURL, issuerURL+"/keys")
	} else if f.downloads++; f.keysDown {
		w.WriteHeader(http.StatusBadGateway)
	} else {
		key, _ := jose.JSONWebKey{Key: f.key.Public()}.MarshalJSON()
		fmt.Fprintf(w, `{"keys":[{"kty":"of the future"},%s]}`, key)
	}
	return w.Result(), nil
}

// request carries a token of about 1 KiB that lasts for a day.
func (f *fixture) request(subject string) *http.Request {
	signer, _ := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: f.key}, nil)
	signed, _ := signer.Sign(fmt.Appendf(nil, `{"iss":%q,"aud":%q,"sub":%q,"exp":%d,"other":%q}`,
		issuerURL, publicURL, subject, time.Now().Add(24*time.Hour).Unix(), strings.Repeat("x", 600)))
	token, _ := signed.CompactSerialize()
	return &http.Request{Header: http.Header{"Authorization": {"Bearer " + token}}}
}

func (f *fixture) want(r *http.Request, want int) {
	f.Helper()
	status, detail := http.StatusOK, ""
	if _, refusal := f.door.Authenticate(r, "", Endpoint{}); refusal != nil {
		status, detail = refusal.Status, refusal.Detail
	}
	if status != want {
		f.Errorf("the status is %d, want %d: %s", status, want, detail)
	}
}

func TestRememberedTokenEndsWithItsKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		r := f.request("alice")
		f.want(r, http.StatusOK)
		time.Sleep(keyLifetime)
		f.want(r, http.StatusOK)
		f.replaceKey()
		time.Sleep(keyLifetime - time.Second)
		f.want(r, http.StatusOK)
		time.Sleep(time.Second)
		f.want(r, http.StatusUnauthorized)
	})
}

func TestRememberedTokenExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		r := f.request("alice")
		time.Sleep(24*time.Hour - time.Second)
		f.want(r, http.StatusOK)
		time.Sleep(time.Second)
		f.want(r, http.StatusUnauthorized)
	})
}

func TestKeysOutlastTheirLifetimeWhileNoneCanBeFetched(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		alice := f.request("alice")
		f.want(alice, http.StatusOK)
		f.keysDown = true
		time.Sleep(time.Hour)
		f.want(alice, http.StatusOK)
		f.want(f.request("bob"), http.StatusOK)
		if f.downloads != 2 {
			t.Errorf("the keys were asked for %d times, want 2", f.downloads)
		}
		f.keysDown = false
		f.replaceKey()
		time.Sleep(keyRetry)
		f.want(alice, http.StatusUnauthorized)
	})
}

func TestForgedTokensDoNotFloodTheIssuer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, began := newFixture(t), time.Now()
		forged := f.request("mallory")
		f.replaceKey()
		var clients sync.WaitGroup
		for range 10 {
			clients.Go(func() {
				for range 10 {
					f.want(forged, http.StatusUnauthorized)
				}
			})
		}
		clients.Wait()
		if took := time.Since(began); f.downloads > 3+int(took.Seconds()) {
			t.Errorf("the keys were fetched %d times in %s", f.downloads, took)
		}
	})
}

func TestRememberedTokenAllocatesNothing(t *testing.T) {
	f := newFixture(t)
	r := f.request("alice")
	if allocations := testing.AllocsPerRun(100, func() { _, _ = f.door.Authenticate(r, "", Endpoint{}) }); allocations > 0 {
		t.Errorf("%v allocations for each request", allocations)
	}
}

func BenchmarkRememberedToken(b *testing.B) {
	f := newFixture(b)
	r := f.request("alice")
	for b.Loop() {
		if _, refusal := f.door.Authenticate(r, "", Endpoint{}); refusal != nil {
			b.Fatal(refusal.Detail)
		}
	}
}
