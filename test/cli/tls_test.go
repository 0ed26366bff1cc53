package cli_test

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func keyPair(t *testing.T, c testenv.Certificate) []tls.Certificate {
	pair, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
	fronttest.Check(t, err)
	return []tls.Certificate{pair}
}

// files is a TLS block that presents own, and trusts peer under the key trust.
func files(own testenv.Certificate, trust string, peer testenv.Certificate) string {
	return fmt.Sprintf("{cert: %q, key: %q, %s: %q, server_name: localhost}", own.CertFile, own.KeyFile, trust, peer.CertFile)
}

func serverFiles(own, peer testenv.Certificate) string {
	return strings.Replace(files(own, "client_ca", peer), ", server_name: localhost", "", 1)
}

func TestListenerFollowsItsCertificateFiles(t *testing.T) {
	t.Parallel()
	config := testenv.WriteFile(t, "front.yaml", "tls: {cert: cert.pem, key: key.pem, client_ca: clients.pem}")
	install := func(name, from string) {
		replaceFile(t, filepath.Join(filepath.Dir(config), name), testenv.ReadFile(t, from))
	}
	old, renewed := testenv.NewCertificate(t), testenv.NewCertificate(t)
	oldClient, newClient := testenv.NewCertificate(t), testenv.NewCertificate(t)
	install("cert.pem", old.CertFile)
	install("key.pem", old.KeyFile)
	install("clients.pem", oldClient.CertFile)
	front := start(t, "serve", "--config", config)
	connect := func(trusted testenv.Certificate, own []tls.Certificate) error {
		c := fronttest.NewClient(t, front.URL())
		c.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted.Pool, Certificates: own}, DisableKeepAlives: true}
		_, err := c.Try(t.Context(), http.MethodGet, "")
		return err
	}
	if connect(old, nil) == nil || connect(old, keyPair(t, newClient)) == nil {
		t.Fatal("a client without a trusted certificate got in")
	}

	// Half a renewal changes nothing.
	install("cert.pem", renewed.CertFile)
	front.WaitUntil(func() error {
		fronttest.Check(t, connect(old, keyPair(t, oldClient)))
		return outcome{stderr: front.Logs()}.is(0, "the old one stays")
	})

	install("key.pem", renewed.KeyFile)
	install("clients.pem", newClient.CertFile)
	front.WaitUntil(func() error { return connect(renewed, keyPair(t, newClient)) })
	if connect(renewed, keyPair(t, oldClient)) == nil {
		t.Fatal("a client of the replaced authority got in")
	}
}

func TestMutualTLSInBothDirections(t *testing.T) {
	t.Parallel()
	ours, theirs, stranger := testenv.NewCertificate(t), testenv.NewCertificate(t), testenv.NewCertificate(t)
	front := start(t, "serve", "--config", testenv.WriteFile(t, "front.yaml",
		"registry_tls: "+serverFiles(ours, theirs)+"\nbackend_tls: "+files(ours, "ca", theirs)))
	join := func(register, listen string) *testenv.Process {
		config := testenv.WriteFile(t, "demo.yaml", "register_tls: "+register+"\nbackend_listen_tls: "+listen)
		return testenv.StartCommand(t, env{}.command(t, "demo", "--config", config, "--register", front.Registry))
	}
	for _, intruder := range []*testenv.Process{
		join(files(stranger, "ca", ours), serverFiles(theirs, ours)),
		join(files(theirs, "ca", stranger), serverFiles(theirs, ours)),
		join(files(theirs, "ca", ours), serverFiles(stranger, ours)),
		join(files(theirs, "ca", ours), serverFiles(theirs, stranger)),
	} {
		intruder.WaitLog("level=WARN")
		intruder.Kill()
	}
	front.client("tools").want(0, "no tools")
	join(files(theirs, "ca", ours), serverFiles(theirs, ours))
	front.eventually("600", "call", "getStockByProduct", "productCode=COMIC_BOOKS")
}

func TestAdapterChecksItsServicesCertificate(t *testing.T) {
	t.Parallel()
	service, own := testenv.NewCertificate(t), testenv.NewCertificate(t)
	target := startHealthService(t, grpc.Creds(credentials.NewTLS(&tls.Config{
		Certificates: keyPair(t, service), ClientCAs: own.Pool, ClientAuth: tls.RequireAndVerifyClientCert,
	})))
	check := func(name string) outcome {
		block := strings.Replace(files(own, "ca", service), "localhost", name, 1)
		return run(t, "check", "--config", testenv.WriteFile(t, "front.yaml", fmt.Sprintf(`backends: [{name: a, grpc: {target: "%s"}, tls: %s}]`, target, block)))
	}
	check(`""`).want(0, healthTool)
	check("other.example.com").want(3, "not other.example.com")
}

func TestRedisOverTLS(t *testing.T) {
	t.Parallel()
	certificate, address := testenv.NewCertificate(t), testenv.Address(t)
	redis := testenv.StartRedis(t, certificate.RedisConfig(address)...)
	config := fmt.Sprintf("secrets: [%s]\nredis_tls: {ca: %q, cert: %[2]q, key: %q}", firstToken, certificate.CertFile, certificate.KeyFile)
	demo := start(t, "demo", "--redis", "rediss://"+address, "--config", testenv.WriteFile(t, "front.yaml", config))
	demo.eventually("getStockByProduct", "tools")
	if keys, err := redis.Do("dbsize").Int(); err != nil || keys == 0 {
		t.Fatalf("Redis holds %d keys (%v), want the registrations", keys, err)
	}
}
