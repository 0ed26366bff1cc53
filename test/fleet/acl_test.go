package fleet_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/test/testenv"
)

// documentedUser returns the ACL of docs/fleet.md, as a line of redis.conf.
func documentedUser(t *testing.T) string {
	t.Helper()
	page, err := os.ReadFile(testenv.Path(t, "docs/fleet.md"))
	check(t, err)
	line := regexp.MustCompile(`(?m)^user mcpfront .*`).Find(page)
	if line == nil {
		t.Fatal("docs/fleet.md gives no ACL")
	}
	return strings.TrimSpace(string(line))
}

func asDocumentedUser(url string) string {
	return strings.Replace(url, "://", "://mcpfront:PASSWORD@", 1)
}

func wantNothingRefused(t *testing.T, servers ...*testenv.Redis) {
	t.Helper()
	for _, server := range servers {
		entries, err := server.Client.ACLLog(t.Context(), 100).Result()
		check(t, err)
		for _, entry := range entries {
			t.Errorf("the documented ACL refuses the %s %s", entry.Reason, entry.Object)
		}
	}
}

func TestDocumentedACLIsEnoughOverTLS(t *testing.T) {
	t.Parallel()
	certificate, address := testenv.NewCertificate(t), testenv.Address(t)
	redis := testenv.StartRedis(t, append(certificate.RedisConfig(address), documentedUser(t))...)
	f := startFleet(t, asDocumentedUser("rediss://"+address+"/1"),
		fmt.Sprintf("redis_tls: {ca: %q}", certificate.CertFile), "rate_limits: [{calls: 1000}]")

	f.wantHealed()
	f.balanced.cancel(t)
	f.useLegacySession()
	f.work[0].Stop()
	f.waitInstances(2)
	wantNothingRefused(t, redis)
}

// useLegacySession does, through nginx, all that a 2025-11-25 session keeps in Redis.
func (f *fleet) useLegacySession() {
	t := f.t
	t.Helper()
	changes := make(chan string, 16)
	legacy := mcp.NewClient(&mcp.Implementation{Name: "legacy", Version: "1"}, &mcp.ClientOptions{
		ResourceUpdatedHandler: func(_ context.Context, r *mcp.ResourceUpdatedNotificationRequest) { changes <- r.Params.URI },
	})
	transport := &mcp.StreamableClientTransport{Endpoint: "http://" + f.balanced.address + "/mcp", HTTPClient: &http.Client{Transport: plainTransport}}
	session, err := legacy.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
	check(t, err)
	check(t, session.SetLoggingLevel(t.Context(), &mcp.SetLoggingLevelParams{Level: "debug"})) //nolint:staticcheck // The session is a legacy one.
	check(t, session.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "work://legacy"}))
	f.touch("work://legacy")
	if uri := receive(t, changes); uri != "work://legacy" {
		t.Errorf("the session heard of %s", uri)
	}
	check(t, session.Unsubscribe(t.Context(), &mcp.UnsubscribeParams{URI: "work://legacy"}))
	check(t, session.Close())
}
