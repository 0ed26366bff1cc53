package raw_test

import (
	"context"
	"crypto/tls"
	"log/slog"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/mcpfront/mcpfront/backends"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// mutualTLS serves both ends of a connection on loopback.
func mutualTLS(t *testing.T) *tls.Config {
	t.Helper()
	certificate := testenv.NewCertificate(t)
	pair, err := tls.LoadX509KeyPair(certificate.CertFile, certificate.KeyFile)
	if err != nil {
		t.Fatal(err)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: certificate.Pool, ClientCAs: certificate.Pool, ClientAuth: tls.RequireAndVerifyClientCert}
}

func TestMutualTLSInBothDirections(t *testing.T) {
	t.Parallel()
	mutual := mutualTLS(t)
	frontend := registry{}.start(t, grpc.Creds(credentials.NewTLS(mutual)))
	serve(t, withTool(func(context.Context) (string, error) { return "private", nil }),
		backends.Config{Register: []string{frontend.address}, RegistryTLS: mutual, TLS: mutual})
	registration := fronttest.Receive(t, frontend.registered)

	if got := dial(t, registration, grpc.WithTransportCredentials(credentials.NewTLS(mutual))).call(t, "run", "", nil); textOf(got) != "private" {
		t.Errorf("got %v", got)
	}
	anonymous := credentials.NewTLS(&tls.Config{RootCAs: mutual.RootCAs})
	for name, client := range map[string]caller{"plain text": dial(t, registration), "no certificate": dial(t, registration, grpc.WithTransportCredentials(anonymous))} {
		if _, err := client.Describe(client.proven, &pb.DescribeRequest{}); err == nil {
			t.Errorf("%s was served", name)
		}
	}
}

func TestSharedServerKeepsItsOwnServicesAndSurvivesAPanic(t *testing.T) {
	t.Parallel()
	frontend, server, listener := registry{}.start(t), grpc.NewServer(), testenv.Listen(t, testenv.AnyPort)
	pb.RegisterRegistryServiceServer(server, frontend) // It stands for the service's own API.
	config := backends.Config{Register: []string{frontend.address}, Advertise: listener.Addr().String(), Logger: slog.New(slog.DiscardHandler)}
	run, err := withTool(func(context.Context) (string, error) { panic("oops") }).Attach(server, config)
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- run(ctx) }()

	client := dial(t, fronttest.Receive(t, frontend.registered))
	if got := client.call(t, "run", "", nil); got.GetEvent().GetFailure() == nil {
		t.Errorf("got %v", got)
	}
	stop()
	if err := fronttest.Receive(t, done); err != nil || len(frontend.deregistered) != 1 {
		t.Errorf("run returned %v after %d deregistrations", err, len(frontend.deregistered))
	}
	if _, err := pb.NewRegistryServiceClient(client.conn).Notify(t.Context(), &pb.NotifyRequest{}); err != nil {
		t.Errorf("the server's own service: %v", err)
	}
}

func TestAdvertisedHostGetsTheListenersPort(t *testing.T) {
	t.Parallel()
	frontend := registry{}.start(t)
	serve(t, backends.New("test"), backends.Config{Register: []string{frontend.address}, Advertise: "localhost"})
	registration := fronttest.Receive(t, frontend.registered)
	client := dial(t, registration)
	described, err := client.Describe(client.proven, &pb.DescribeRequest{KnownDigest: registration.GetManifestDigest()})
	if !strings.HasPrefix(registration.GetAddress(), "localhost:") || err != nil || described.GetManifest() != nil {
		t.Errorf("%s: %v, %v", registration.GetAddress(), described, err)
	}
}

func TestBadConfigIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	frontend := registry{}.start(t)
	register := []string{frontend.address}
	for want, config := range map[string]backends.Config{
		"no frontend to register with": {},
		"is not a host and port":       {Register: []string{frontend.address, "http://" + frontend.address}},
		"address already in use":       {Register: register, Listen: frontend.address},
		"the Advertise address":        {Register: register, Advertise: "localhost:http"},
		"printable ASCII":              {Register: register, Token: "a\nb"},
		"negative":                     {Register: register, Drain: -1},
	} {
		if err := fronttest.Receive(t, serve(t, backends.New("test"), config).done); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := backends.New("test").Attach(grpc.NewServer(), backends.Config{Register: register, Advertise: ":1", TLS: &tls.Config{}}); err == nil {
		t.Error("Attach ignored TLS")
	}
}
