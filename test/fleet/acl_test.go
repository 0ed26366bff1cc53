package fleet_test

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// documentedUser returns the ACL of docs/fleet.md, as a line of redis.conf.
func documentedUser(t *testing.T) string {
	t.Helper()
	line := regexp.MustCompile(`(?m)^user mcpfront .*`).FindString(testenv.ReadFile(t, testenv.Path(t, "docs/fleet.md")))
	if line == "" {
		t.Fatal("docs/fleet.md gives no ACL")
	}
	return strings.TrimSpace(line)
}

func asDocumentedUser(url string) string {
	return strings.Replace(url, "://", "://mcpfront:PASSWORD@", 1)
}

func wantNothingRefused(t *testing.T, servers ...*testenv.Redis) {
	t.Helper()
	for _, server := range servers {
		entries, err := server.Client.ACLLog(t.Context(), 100).Result()
		fronttest.Check(t, err)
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
	f.balanced.cancel()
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
	session := fronttest.ConnectOver(t, f.balanced.Streamable(), "2025-11-25", &mcp.ClientOptions{
		ResourceUpdatedHandler: func(_ context.Context, r *mcp.ResourceUpdatedNotificationRequest) { changes <- r.Params.URI },
	})
	fronttest.Check(t, session.SetLoggingLevel(t.Context(), &mcp.SetLoggingLevelParams{Level: "debug"})) //nolint:staticcheck // The session is a legacy one.
	fronttest.Check(t, session.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "work://legacy"}))
	f.touch("work://legacy")
	if uri := fronttest.Receive(t, changes); uri != "work://legacy" {
		t.Errorf("the session heard of %s", uri)
	}
	fronttest.Check(t, session.Unsubscribe(t.Context(), &mcp.UnsubscribeParams{URI: "work://legacy"}))
	fronttest.Check(t, session.Close())
}
