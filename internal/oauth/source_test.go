package oauth

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

var (
	exchanging = Config{Grant: tokenExchange, TokenURL: "https://login.example.com/token", ClientID: "front", ClientSecret: "s3cret"}
	alice, bob = Subject{"alice", "alices-token"}, Subject{"bob", "bobs-token"}
)

// inMemory serves requests without a network, so that the clock of synctest can run. Each takes a second.
type inMemory struct {
	requests atomic.Int32
	down     atomic.Bool
}

func (m *inMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	number := m.requests.Add(1)
	answered := time.After(time.Second)
	if m.down.Load() {
		answered = nil
	}
	select {
	case <-r.Context().Done():
		return nil, r.Context().Err()
	case <-answered:
	}
	w := httptest.NewRecorder()
	answer(w, http.StatusOK, fmt.Sprintf(`{"access_token":"%s-%d","token_type":"bearer","expires_in":600}`, r.FormValue("subject_token"), number))
	return w.Result(), nil
}

func answer(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write([]byte(body))
}

func newSource(t *testing.T, config Config, previous *Source) *Source {
	t.Helper()
	s, err := NewSource(config, nil, previous, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func withProvider(t *testing.T, test func(*testing.T, *Source, *inMemory)) {
	synctest.Test(t, func(t *testing.T) {
		s, provider := newSource(t, exchanging, nil), &inMemory{}
		s.provider.web.Transport = provider
		test(t, s, provider)
	})
}

// want checks the token, or the text of the error, that a subject gets.
func want(t *testing.T, s *Source, subject Subject, text string) {
	t.Helper()
	header, err := s.Authorization(t.Context(), subject)
	got := strings.TrimPrefix(string(header), "Bearer ")
	if err != nil {
		got = err.Error()
	}
	if got != text {
		t.Errorf("%s gets %q, want %q", subject.Caller, got, text)
	}
}

func TestCallsThatWaitShareOneRequest(t *testing.T) {
	withProvider(t, func(t *testing.T, s *Source, provider *inMemory) {
		for subject, outcome := range map[Subject]string{alice: "alices-token-1", bob: "the token provider did not answer in time"} {
			provider.requests.Store(0)
			provider.down.Store(subject == bob)
			var calls sync.WaitGroup
			for range 100 {
				calls.Go(func() { want(t, s, subject, outcome) })
			}
			if calls.Wait(); provider.requests.Load() != 1 {
				t.Errorf("%d requests for %s", provider.requests.Load(), subject.Caller)
			}
		}
	})
}

func TestCallThatIsGivenUpFailsNoOther(t *testing.T) {
	withProvider(t, func(t *testing.T, s *Source, _ *inMemory) {
		ctx, giveUp := context.WithCancel(t.Context())
		var calls sync.WaitGroup
		defer calls.Wait()
		calls.Go(func() {
			if _, err := s.Authorization(ctx, alice); !errors.Is(err, context.Canceled) {
				t.Errorf("the call that was given up ends with %v", err)
			}
		})
		synctest.Wait()
		calls.Go(func() { want(t, s, alice, "alices-token-2") })
		synctest.Wait()
		giveUp()
	})
}

func TestTokenServesOnlyItsCallerAndTheTokenThatItWasExchangedFor(t *testing.T) {
	withProvider(t, func(t *testing.T, s *Source, _ *inMemory) {
		for range 2 {
			want(t, s, alice, "alices-token-1")
			want(t, s, bob, "bobs-token-2")
			want(t, s, Subject{"alice", "narrower"}, "narrower-3")
			want(t, s, Subject{"eve", "alices-token"}, "alices-token-4")
		}
	})
}

func TestTokenIsRenewedBeforeItExpiresWhileOtherCallsGoOn(t *testing.T) {
	withProvider(t, func(t *testing.T, s *Source, _ *inMemory) {
		want(t, s, alice, "alices-token-1")
		time.Sleep(7 * time.Minute)
		want(t, s, alice, "alices-token-1")
		time.Sleep(time.Minute)
		var renewing sync.WaitGroup
		renewing.Go(func() { want(t, s, alice, "alices-token-2") })
		synctest.Wait()
		want(t, s, alice, "alices-token-1")
		renewing.Wait()
		want(t, s, alice, "alices-token-2")
	})
}

func TestTokenOutlastsAnOutageUntilItExpires(t *testing.T) {
	withProvider(t, func(t *testing.T, s *Source, provider *inMemory) {
		want(t, s, alice, "alices-token-1")
		provider.down.Store(true)
		time.Sleep(9 * time.Minute)
		began := time.Now()
		for range 10 {
			want(t, s, alice, "alices-token-1")
		}
		if took := time.Since(began); took != renewalTimeout {
			t.Errorf("ten calls took %s, want one attempt to renew", took)
		}
		time.Sleep(55 * time.Second)
		want(t, s, alice, "the token provider did not answer in time")
		provider.down.Store(false)
		want(t, s, alice, "alices-token-4")
	})
}

func TestCallWithLittleTimeLearnsThatTheProviderIsToBlameAndFailsNoOther(t *testing.T) {
	withProvider(t, func(t *testing.T, s *Source, _ *inMemory) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second/2)
		defer cancel()
		var patient sync.WaitGroup
		defer patient.Wait()
		patient.Go(func() {
			time.Sleep(time.Millisecond)
			want(t, s, alice, "alices-token-2")
		})
		if _, err := s.Authorization(ctx, alice); ctx.Err() != nil || fmt.Sprint(err) != "the token provider did not answer in time" {
			t.Errorf("got %v, and the call's context has %v", err, ctx.Err())
		}
	})
}

func TestLateRefusalKeepsTheNewerToken(t *testing.T) {
	withProvider(t, func(t *testing.T, s *Source, _ *inMemory) {
		want(t, s, alice, "alices-token-1")
		for range 2 {
			s.Forget(alice, []byte("Bearer alices-token-1"))
			want(t, s, alice, "alices-token-2")
		}
	})
}

func TestTokensAreBounded(t *testing.T) {
	withProvider(t, func(t *testing.T, s *Source, _ *inMemory) {
		for i := range maxTokens + 10 {
			if _, err := s.Authorization(t.Context(), Subject{fmt.Sprint(i), "token"}); err != nil {
				t.Fatal(err)
			}
		}
		if s.tokens.Len() != maxTokens || len(s.fetches) != 0 {
			t.Errorf("%d tokens and %d fetches are kept", s.tokens.Len(), len(s.fetches))
		}
	})
}

func TestTokensOutlastANewSecretButNotANewAudience(t *testing.T) {
	withProvider(t, func(t *testing.T, s *Source, provider *inMemory) {
		want(t, s, alice, "alices-token-1")
		next := exchanging
		next.ClientSecret = "rotated"
		want(t, newSource(t, next, s), alice, "alices-token-1")
		next.Audience = "other"
		other := newSource(t, next, s)
		other.provider.web.Transport = provider
		want(t, other, alice, "alices-token-2")
	})
}
