package seal_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/internal/seal"
)

// version1 holds "payload", bound to "purpose" and "caller", under the secret "a". Replicas of every release must open it.
const version1 = "AW7-SvwljhVIzgsMoCmme9-mBawcOq9gUVN2fRI4s6JobOOy0uNn_aqTqqAT3ZzP"

func keys(t testing.TB, letters ...string) *seal.Keys {
	var secrets []string
	for _, letter := range letters {
		secrets = append(secrets, strings.Repeat(letter, 32))
	}
	k, err := seal.NewKeys(secrets)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func TestVersion1OpensUnderAnyListedSecret(t *testing.T) {
	if payload, err := keys(t, "b", "a").OpenText(version1, "purpose", "caller"); err != nil || string(payload) != "payload" {
		t.Errorf("got %q and the error %v", payload, err)
	}
	if _, err := keys(t, "b").OpenText(version1, "purpose", "caller"); !errors.Is(err, seal.ErrInvalid) {
		t.Errorf("another secret gave the error %v", err)
	}
}

func TestValueExpires(t *testing.T) {
	k := keys(t, "a")
	if _, err := k.Open(k.Seal(nil, time.Now().Add(-time.Second))); !errors.Is(err, seal.ErrExpired) {
		t.Errorf("the error is %v", err)
	}
}

func FuzzOnlyWhatWasSealedOpens(f *testing.F) {
	k := keys(f, "a")
	for _, seed := range []string{version1, version1 + "\n", version1 + "=", version1[:23], version1[:len(version1)-1], "B" + version1[1:], ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, token string) {
		if _, err := k.OpenText(token, "purpose", "caller"); (err == nil) != (token == version1) {
			t.Errorf("the error is %v", err)
		}
	})
}

func FuzzValueOpensOnlyWholeAndWithItsBinding(f *testing.F) {
	k := keys(f, "a")
	f.Add([]byte("payload"), "ab", "c", "a", "bc", uint(0))
	f.Add([]byte{}, "", "a", "a", "", uint(200))
	f.Add([]byte{0}, "a", "b", "a", "b", uint(9))
	f.Fuzz(func(t *testing.T, payload []byte, purpose, caller, otherPurpose, otherCaller string, bit uint) {
		sealed := k.Seal(payload, time.Now().Add(time.Hour), purpose, caller)
		opened, err := k.Open(sealed, otherPurpose, otherCaller)
		if same := purpose == otherPurpose && caller == otherCaller; same != (err == nil) || same && !bytes.Equal(opened, payload) {
			t.Fatalf("got %q and the error %v", opened, err)
		}
		sealed[bit/8%uint(len(sealed))] ^= 1 << (bit % 8)
		if _, err := k.Open(sealed, purpose, caller); !errors.Is(err, seal.ErrInvalid) {
			t.Errorf("with a bit flipped, the error is %v", err)
		}
	})
}
