package security

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

type record struct {
	Caller    string `json:"caller"`
	Address   string `json:"address"`
	Method    string `json:"method"`
	Name      string `json:"name"`
	Backend   string `json:"backend"`
	Outcome   string `json:"outcome"`
	Reason    string `json:"reason"`
	Arguments string `json:"arguments"`
}

func (s *site) wantRecords(t *testing.T, want ...record) {
	t.Helper()
	var got []record
	for line := range strings.Lines(s.audit.String()) {
		got = append(got, record{})
		fronttest.Check(t, json.Unmarshal([]byte(line), &got[len(got)-1]))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the records are\n%+v\nwant\n%+v", got, want)
	}
}

func TestAuditHasEachCallReadAndRefusalButNoCredential(t *testing.T) {
	s := startSite(t, frontend.Config{TrustedProxies: []string{"127.0.0.1"}})
	const from, traceID = "192.0.2.7", "4bf92f3577b34da6a3ce929d0e0e4736"
	s.Client = s.With("X-Forwarded-For", "198.51.100.1, "+from).With("Cookie", "session=hunter2")
	token := s.issuer.sign(claims{Subject: "alice"})
	c := s.WithToken(token)
	c.With("Traceparent", "00-"+traceID+"-00f067aa0ba902b7-01").Call("open", `{"text":"private"}`)
	c.Send("tools/list", "")
	c.Legacy("resources/read", `"uri":"vault://open"`)
	c.Call("open", `{"text":7}`)
	c.Call("secret", "{}")
	c.Legacy("tools/call", `"name":"two\nlines"`)
	s.WithToken("hunter2").Send("tools/list", "").Is(http.StatusUnauthorized)

	s.wantRecords(t,
		record{"alice", from, "tools/call", "open", "vault", "ok", "", ""},
		record{"alice", from, "resources/read", "vault://open", "vault", "ok", "", ""},
		record{"alice", from, "tools/call", "open", "vault", "tool_error", "invalid_arguments", ""},
		record{"alice", from, "tools/call", "secret", "vault", "refused", "insufficient_scope", ""},
		record{"alice", from, "tools/call", "two\nlines", "", "refused", "not_found", ""},
		record{"", from, "", "", "", "refused", "unauthenticated", ""},
	)
	s.audit.Wait(`"trace_id":"` + traceID)
	s.audit.Wait(`"duration_us":`)
	for _, secret := range []string{token[strings.LastIndex(token, "."):], "hunter2", "private"} {
		if strings.Contains(s.audit.String()+s.Log.String(), secret) {
			t.Errorf("a log holds %q", secret)
		}
	}
}

func TestAuditHasArgumentsOnRequestAndIgnoresAnUntrustedProxy(t *testing.T) {
	s := startSite(t, frontend.Config{AuditArguments: true})
	s.as("alice", "").With("X-Forwarded-For", "192.0.2.7").Call("open", `{"text":"hi"}`)
	s.wantRecords(t, record{"alice", "127.0.0.1", "tools/call", "open", "vault", "ok", "", `{"text":"hi"}`})
}

func TestAuditNamesTheOAuthClient(t *testing.T) {
	s := startSite(t, frontend.Config{})
	s.WithToken(s.issuer.sign(claims{Subject: "alice", Party: "editor"})).Call("open", "{}").Succeeded()
	s.audit.Wait(`"client":"editor"`)
	s.WithToken(s.issuer.sign(claims{Subject: "alice", Client: "agent", Party: "editor"})).Call("open", "{}").Succeeded()
	s.audit.Wait(`"client":"agent"`)
}
