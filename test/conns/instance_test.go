package conns_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/internal/status"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const updated = "notifications/resources/updated"

// newBackend has the tool "write", and owns the URIs that start with "work://".
func newBackend() *backends.Backend {
	b := backends.New("work")
	b.AddPrefix(backends.Prefix{URI: "work://"}, nil)
	backends.AddTool(b, backends.Tool{Name: "write"}, func(context.Context, struct{}) (string, error) { return "done", nil })
	return b
}

func serve(t *testing.T, b *backends.Backend, config backends.Config) (stop func()) {
	config.Logger = fronttest.NewLog(t).Logger()
	return fronttest.Run(t, func(ctx context.Context) error { return b.Serve(ctx, config) })
}

// joinThroughRelay runs an instance that the replica reaches through a relay.
func joinThroughRelay(t *testing.T, r *fronttest.Replica, security *tls.Config) *relay {
	t.Helper()
	address := testenv.Address(t)
	between := startRelay(t, address)
	serve(t, newBackend(), backends.Config{Register: []string{r.Registry}, Listen: address, Advertise: between.address, TLS: security})
	// The instance's shutdown would wait for its end of a swallowed connection.
	t.Cleanup(between.closeAll)
	r.WaitTools("write")
	r.Call("write", "{}").Succeeded()
	return between
}

func callLater(r *fronttest.Replica, tool, arguments string) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := r.Request("tools/call", fmt.Sprintf(`"name":%q,"arguments":%s`, tool, arguments))
		done <- err
	}()
	return done
}

func waitCallWorks(t *testing.T, r *fronttest.Replica, tool string) {
	t.Helper()
	testenv.Eventually(t, func() error { return <-callLater(r, tool, "{}") })
}

// waitHealth waits until the replica's one instance has this health.
func waitHealth(t *testing.T, r *fronttest.Replica, want string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		var report status.Report
		page := fronttest.NewClient(t, "http://"+r.Admin+"/status.json").Do(http.MethodGet, "")
		var text strings.Builder
		for line := page.Line(); line != ""; line = page.Line() {
			text.WriteString(line)
		}
		fronttest.Check(t, json.Unmarshal([]byte(text.String()), &report))
		if got := report.Backends[0].Instances[0].Health; got != want {
			return fmt.Errorf("the instance is %s, want %s", got, want)
		}
		return nil
	})
}

func TestSwallowedConnectionToAnInstanceIsReplaced(t *testing.T) {
	t.Parallel()
	certificate := testenv.NewCertificate(t)
	pair, err := tls.LoadX509KeyPair(certificate.CertFile, certificate.KeyFile)
	fronttest.Check(t, err)
	for name, security := range map[string]*tls.Config{"plain": nil, "TLS": {Certificates: []tls.Certificate{pair}, RootCAs: certificate.Pool}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := fronttest.Start(t, frontend.Config{BackendTLS: security})
			joinThroughRelay(t, r, security).swallowOpen()
			r.Call("write", "{}").ToolError("is unavailable", "unknown")
			waitCallWorks(t, r, "write")
		})
	}
}

func TestInstanceBehindARelayThatSwallowsEverythingGetsNoCallsUntilThatEnds(t *testing.T) {
	t.Parallel()
	r := fronttest.Start(t, frontend.Config{})
	between := joinThroughRelay(t, r, nil)
	between.swallowAll()
	caught := callLater(r, "write", "{}")
	waitHealth(t, r, "unreachable")
	r.Call("write", "{}").ToolError("did not run")
	between.swallowOpen()
	fronttest.Contains(t, fmt.Sprint(fronttest.Receive(t, caught)), "is unavailable")
	waitCallWorks(t, r, "write")
}
