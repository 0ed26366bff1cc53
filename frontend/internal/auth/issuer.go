package auth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-json-experiment/json"
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
)

const (
	rememberedTokens = 20_000
	issuerTimeout    = 5 * time.Second
	// keyLifetime is how long a key that the issuer has withdrawn is still believed.
	keyLifetime = 15 * time.Minute
)

var (
	errIssuerDown = errors.New("the issuer does not answer")
	algorithms    = []string{oidc.RS256, oidc.RS384, oidc.RS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.EdDSA}
)

// Issuer verifies the JWTs of an OIDC issuer, which it first contacts when a token arrives.
type Issuer struct {
	URL string
	// Audience is empty if tokens are issued for the endpoint's URL.
	Audience string

	client      *http.Client
	remembered  *lru.Cache[string, *verified]
	discovering singleflight.Group
	discovered  atomic.Pointer[discovery]
}

type discovery struct {
	verifier *oidc.IDTokenVerifier
	until    time.Time
}

type verified struct {
	caller   *Caller
	audience []string
}

// NewIssuer returns the issuer at url.
func NewIssuer(url, audience string) *Issuer {
	remembered, _ := lru.New[string, *verified](rememberedTokens) // It fails only for a size below one.
	client := &http.Client{Timeout: issuerTimeout, Transport: paced{rate.NewLimiter(2, 4)}}
	return &Issuer{URL: url, Audience: audience, client: client, remembered: remembered}
}

// paced keeps forged tokens, each of which has the keys fetched again, from flooding the issuer.
type paced struct{ limiter *rate.Limiter }

func (p paced) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := p.limiter.Wait(r.Context()); err != nil {
		return nil, err
	}
	return http.DefaultTransport.RoundTrip(r)
}

// recall returns what verify found earlier, or nil. The issuer may be nil.
func (i *Issuer) recall(token string) *verified {
	if i == nil {
		return nil
	}
	found, _ := i.remembered.Get(token)
	return found
}

func (i *Issuer) verify(ctx context.Context, token string) (*verified, error) {
	verifier, err := i.verifier()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errIssuerDown, err)
	}
	parsed, err := verifier.Verify(ctx, token)
	if err != nil {
		// The library has no type for this error.
		if strings.Contains(err.Error(), "fetching keys") {
			err = fmt.Errorf("%w: %w", errIssuerDown, err)
		}
		return nil, err
	}
	var claims struct {
		Scope scopeClaim `json:"scope"`
		Scp   scopeClaim `json:"scp"`
	}
	if err := parsed.Claims(&claims); err != nil {
		return nil, fmt.Errorf("read the token's scopes: %w", err)
	}
	if parsed.Subject == "" {
		return nil, errors.New("the token has no subject")
	}
	found := &verified{NewCaller(i.URL, parsed.Subject, slices.Concat(claims.Scope, claims.Scp), parsed.Expiry), parsed.Audience}
	i.remembered.Add(token, found)
	return found, nil
}

// verifier keeps the keys that it has for as long as the issuer is down.
func (i *Issuer) verifier() (*oidc.IDTokenVerifier, error) {
	known := i.discovered.Load()
	if known != nil && time.Now().Before(known.until) {
		return known.verifier, nil
	}
	_, err, _ := i.discovering.Do("", func() (any, error) {
		provider, err := oidc.NewProvider(oidc.ClientContext(context.Background(), i.client), i.URL)
		if err == nil {
			verifier := provider.Verifier(&oidc.Config{SkipClientIDCheck: true, SupportedSigningAlgs: algorithms})
			i.discovered.Store(&discovery{verifier, time.Now().Add(keyLifetime)})
		} else if known != nil {
			i.discovered.Store(&discovery{known.verifier, time.Now().Add(time.Minute)})
		}
		return nil, err
	})
	if known = i.discovered.Load(); known == nil {
		return nil, err
	}
	return known.verifier, nil
}

func (i *Issuer) checkAudience(audience []string, site *Site, at Endpoint) error {
	for _, named := range audience {
		if i.Audience == "" && site.covers(named, at) || i.Audience != "" && named == i.Audience {
			return nil
		}
	}
	return fmt.Errorf("the token is for the audience %.200q", audience)
}

// scopeClaim is a list, or a string with spaces: issuers differ.
type scopeClaim []string

func (s *scopeClaim) UnmarshalJSON(data []byte) error {
	var joined string
	if json.Unmarshal(data, &joined) == nil {
		*s = strings.Fields(joined)
		return nil
	}
	return json.Unmarshal(data, (*[]string)(s))
}
