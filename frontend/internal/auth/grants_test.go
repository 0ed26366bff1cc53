package auth

import (
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

func TestGrantsRunOnceForATokenUntilAReloadChangesThem(t *testing.T) {
	f := newFixture(t)
	// This log gets a line each time the grant fails.
	var log strings.Builder
	reload := func(when string) {
		grants := &Grants{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))}
		if err := grants.Add(when, []string{"ops"}); err != nil {
			t.Fatal(err)
		}
		f.door.Grants, f.door.Issuers = grants, NewIssuers(f.door.Issuers.list, grants, f.door.Issuers)
	}
	r := f.request("alice")
	for i, when := range []string{"'sre' in caller.claims.groups", "'sre' in caller.claims.groups", "'dev' in caller.claims.groups"} {
		reload(when)
		f.want(r, http.StatusOK)
		f.want(r, http.StatusOK)
		if runs, want := strings.Count(log.String(), "no such key: groups"), []int{1, 1, 2}[i]; runs != want {
			t.Errorf("after reload %d the grant has run %d times, want %d", i, runs, want)
		}
	}
}

func TestGrantThatExcludesAScopeSeesWhatClaimsGave(t *testing.T) {
	grants := &Grants{}
	for _, grant := range [][2]string{{"!('guest' in caller.scopes)", "write"}, {"caller.subject == 'bob'", "guest"}} {
		if err := grants.Add(grant[0], grant[1:]); err != nil {
			t.Fatal(err)
		}
	}
	for subject, want := range map[string]string{"alice": "write", "bob": "guest"} {
		if got := grants.ForToken(&Caller{Subject: subject}).Scopes; !slices.Equal(got, []string{want}) {
			t.Errorf("%s has %q, want %s", subject, got, want)
		}
	}
}

func TestClaimsAreFoundByNameOrPath(t *testing.T) {
	var c claims
	if err := json.Unmarshal([]byte(`{"scope":"a b","groups":["Domain Admins"],"null":null,"count":3,"https://example.com/roles":["url"],
		"https://example.com/app":{"roles":["inner"]},"resource_access":{"my":{},"my.app":{"roles":["dotted"]}}}`), &c.all); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"scope": "a|b", "groups": "Domain Admins", "https://example.com/roles": "url", "https://example.com/app.roles": "inner",
		"resource_access.my.app.roles": "dotted", "null": "", "absent": "", "scope.a": "", "null.a": "", ".": "",
		"count": "refused", "resource_access": "refused",
	} {
		texts, err := c.texts(path, strings.Fields)
		if err != nil {
			texts = []string{"refused"}
		}
		if got := strings.Join(texts, "|"); got != want {
			t.Errorf("%s gives %q, want %q", path, got, want)
		}
	}
}

func TestLargeTokensAreRememberedWithinTheLimit(t *testing.T) {
	m, padding := newMemory(), strings.Repeat("x", 128<<10)
	for i := range 2 * rememberedBytes / len(padding) {
		token := strconv.Itoa(i) + padding
		m.add(token, &verified{})
		m.add(token, &verified{})
	}
	if held, want := m.tokens.Len(), rememberedBytes/len(padding)-1; held != want {
		t.Errorf("%d tokens are remembered, want %d", held, want)
	}
}
