package backends

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/internal/hosting"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Config says how an instance joins the frontends. Only Register is required.
type Config struct {
	// Register lists the registry addresses of one fleet's frontends, as
	// "host:port". One is used at a time, and the next when it fails.
	Register []string
	// Token is one of the frontends' registry_tokens.
	Token string
	// RegistryTLS secures the connections to Register. Nil: plain text.
	RegistryTLS *tls.Config

	// Listen is the address of the instance's gRPC server. Default: a free port
	// on loopback, which only a frontend on the same machine can reach.
	Listen string
	// Advertise is the "host:port" at which frontends reach this very instance.
	// Without a port it has that of Listen. Default: Listen; if that names no
	// host, frontends use the address from which the instance registers.
	Advertise string
	// TLS secures the instance's server. Set its ClientAuth for mutual TLS, and
	// GetCertificate to renew a certificate. Nil: plain text.
	TLS *tls.Config
	// MaxMessageBytes bounds a call's arguments. Default: 16 MiB.
	MaxMessageBytes int

	// Drain is how long running calls get to finish at shutdown. Default: 25 s.
	Drain time.Duration
	// Logger gets the causes of failed calls, and every call at debug level.
	// Default: [slog.Default].
	Logger *slog.Logger
	// TracerProvider defaults to OpenTelemetry's global one.
	TracerProvider trace.TracerProvider
}

// Serve runs one instance of the backend until ctx ends. It then leaves the
// frontends, finishes its calls, publishes its last changes, and returns nil.
//
// It waits for frontends that are not up yet, and registers again after their
// restart. It fails if it cannot listen, or if its first registration is
// refused for its token or its settings.
func (b *Backend) Serve(ctx context.Context, config Config) error {
	listener, err := new(net.ListenConfig).Listen(context.WithoutCancel(ctx), "tcp", cmp.Or(config.Listen, "127.0.0.1:0"))
	if err != nil {
		return fmt.Errorf("backend %s: %w", b.Name(), err)
	}
	config.Advertise = advertised(config.Advertise, listener.Addr().(*net.TCPAddr))
	instance, frontends, err := b.prepare(config)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	return instance.Serve(ctx, frontends, raw.Port{Listener: listener, Address: config.Advertise, TLS: config.TLS, MaxMessageBytes: config.MaxMessageBytes})
}

// Attach adds the backend to a gRPC server that the service already has, before
// that starts to serve. A server can hold one backend.
//
// Call run once, beside the server's Serve. It registers and drains as [Backend.Serve] does,
// and the server may be stopped once it has returned. The config needs
// Advertise, such as ":50051". Listen, TLS and MaxMessageBytes are the server's
// business and must be unset: give it grpc.MaxRecvMsgSize for arguments over 4 MiB.
func (b *Backend) Attach(server grpc.ServiceRegistrar, config Config) (run func(context.Context) error, err error) {
	if config.Listen != "" || config.TLS != nil || config.MaxMessageBytes != 0 {
		return nil, fmt.Errorf("backend %s: Listen, TLS and MaxMessageBytes do not apply to a shared server; set them on the server", b.Name())
	}
	instance, frontends, err := b.prepare(config)
	if err != nil {
		return nil, err
	}
	instance.Attach(server)
	return func(ctx context.Context) error { return instance.Run(ctx, frontends, config.Advertise) }, nil
}

// ServeInProcess is how a frontend runs the backend inside its own process: put
// the backend in the frontend's Config.Embedded. It logs to [slog.Default].
func (b *Backend) ServeInProcess(ctx context.Context, listener net.Listener, registry pb.RegistryServiceClient) error {
	instance := raw.NewInstance(b.raw(), nil, nil, 0)
	if port, ok := listener.(hosting.DirectListener); ok {
		return instance.RunDirect(ctx, registry, port.Offer)
	}
	return instance.Serve(ctx, raw.InProcess(registry), raw.Port{Listener: listener, Address: raw.InProcessAddress})
}

func (b *Backend) prepare(config Config) (*raw.Instance, *raw.Frontends, error) {
	if err := config.check(); err != nil {
		return nil, nil, fmt.Errorf("backend %s: %w", b.Name(), err)
	}
	frontends, err := raw.Remote(config.Register, config.Token, config.RegistryTLS)
	if err != nil {
		return nil, nil, fmt.Errorf("backend %s: %w", b.Name(), err)
	}
	return raw.NewInstance(b.raw(), config.Logger, config.TracerProvider, config.Drain), frontends, nil
}

func (c Config) check() error {
	_, port, _ := net.SplitHostPort(c.Advertise)
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || strings.Contains(c.Advertise, "/") {
		return fmt.Errorf(`the Advertise address %q is not a host and port, such as "10.0.0.7:50051" or ":50051"`, c.Advertise)
	}
	if c.Drain < 0 || c.MaxMessageBytes < 0 {
		return errors.New("neither Drain nor MaxMessageBytes may be negative")
	}
	return nil
}

func advertised(advertise string, bound *net.TCPAddr) string {
	if _, _, err := net.SplitHostPort(advertise); err == nil {
		return advertise
	}
	if advertise == "" && !bound.IP.IsUnspecified() {
		return bound.String()
	}
	return net.JoinHostPort(strings.Trim(advertise, "[]"), strconv.Itoa(bound.Port))
}
