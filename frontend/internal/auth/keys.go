package auth

import (
	"context"
	"crypto"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
)

const (
	fetchTimeout = 5 * time.Second
	// keyLifetime is how long a key that the issuer has withdrawn is still believed.
	keyLifetime = 15 * time.Minute
	// keyRetry is the pause after a routine fetch has failed.
	keyRetry       = time.Minute
	maxKeySetBytes = 1 << 20
)

// keySet holds signing keys by id and thumbprint, as an issuer may reuse an id. It is never changed.
type keySet map[string]jose.JSONWebKey

// keyring follows an issuer's keys, and keeps the last ones for as long as the
// issuer is down. go-oidc's own never forgets a key that verifies, and does not
// say which one did.
type keyring struct {
	issuer string
	client *http.Client
	logger *slog.Logger
	// pace keeps forged tokens, each of which asks for a fetch, from flooding the issuer.
	pace *rate.Limiter

	held atomic.Pointer[keySet]
	// due is when the held keys are fetched again, in Unix nanoseconds.
	due      atomic.Int64
	fetching singleflight.Group
	// failing belongs to the fetch in flight.
	failing bool
}

// current returns the held keys. The one request that finds them due waits for new ones.
func (k *keyring) current(now time.Time) keySet {
	if due := k.due.Load(); due != 0 && now.UnixNano() >= due && k.due.CompareAndSwap(due, now.Add(keyRetry).UnixNano()) {
		_, _ = k.refresh() // The old keys stay.
	}
	if held := k.held.Load(); held != nil {
		return *held
	}
	return nil
}

// refresh fetches the keys, once for all the requests that want it at the same time.
func (k *keyring) refresh() (keySet, error) {
	_, err, _ := k.fetching.Do("", func() (any, error) {
		time.Sleep(k.pace.Reserve().Delay())
		keys, err := k.fetch()
		if err == nil {
			k.held.Store(&keys)
			k.due.Store(time.Now().Add(keyLifetime).UnixNano())
		} else if !k.failing {
			k.logger.Warn("the issuer's keys cannot be fetched (auth.oidc.issuer)", "issuer", k.issuer, "error", fmt.Sprintf("%.500s", err))
		}
		k.failing = err != nil
		return nil, err
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %.500s", errIssuerDown, err.Error())
	}
	return *k.held.Load(), nil
}

func (k *keyring) fetch() (keySet, error) {
	ctx, cancel := context.WithTimeout(oidc.ClientContext(context.Background(), k.client), fetchTimeout)
	defer cancel()
	var discovered struct {
		KeysURL string `json:"jwks_uri"`
	}
	provider, err := oidc.NewProvider(ctx, k.issuer)
	if err == nil {
		err = provider.Claims(&discovered)
	}
	if err != nil {
		return nil, fmt.Errorf("discovery: %w", err)
	}
	keys, err := k.download(ctx, discovered.KeysURL)
	if err != nil {
		return nil, fmt.Errorf("jwks_uri %q: %w", discovered.KeysURL, err)
	}
	return keys, nil
}

func (k *keyring) download(ctx context.Context, url string) (keySet, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Cache-Control", "no-cache")
	response, err := k.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	return readKeys(io.LimitReader(response.Body, maxKeySetBytes))
}

// readKeys passes over the keys that it has no use for, as RFC 7517 asks.
func readKeys(body io.Reader) (keySet, error) {
	var published struct {
		Keys []jsontext.Value `json:"keys"`
	}
	if err := json.UnmarshalRead(body, &published); err != nil {
		return nil, err
	}
	keys := keySet{}
	for _, text := range published.Keys {
		var key jose.JSONWebKey
		if key.UnmarshalJSON(text) != nil || !key.IsPublic() || key.Use == "enc" {
			continue
		}
		if thumbprint, err := key.Thumbprint(crypto.SHA256); err == nil {
			keys[key.KeyID+string(thumbprint)] = key
		}
	}
	if len(keys) == 0 {
		return nil, errors.New("it holds no public signing key")
	}
	return keys, nil
}

// signer returns the name in the set of the key that made a signature, or the empty string.
func (s keySet) signer(signed *jose.JSONWebSignature) string {
	id := signed.Signatures[0].Header.KeyID
	for name, key := range s {
		if id != "" && id != key.KeyID {
			continue
		}
		if _, err := signed.Verify(key); err == nil {
			return name
		}
	}
	return ""
}
