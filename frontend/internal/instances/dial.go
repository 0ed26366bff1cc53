package instances

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	_ "google.golang.org/grpc/health" // Turns on the health check of serviceConfig.
	"google.golang.org/grpc/status"

	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/connwatch"
	"github.com/mcpfront/mcpfront/internal/contract"
)

// gRPC watches grpc.health.v1 only under round_robin.
const serviceConfig = `{"loadBalancingConfig":[{"round_robin":{}}],"healthCheckConfig":{"serviceName":""}}`

// Dialer makes an [Instance] for each target, and holds the settings that they share.
type Dialer struct {
	// TLS is nil for plain text.
	TLS             *tls.Config
	MaxMessageBytes int
	// Budget has room for a large reply before that is read.
	Budget *budget.Budget
	// NoReuse gives each call over gRPC an RPC of its own, even if its instance offers StreamService.
	NoReuse bool
}

// Target is where an instance is, and how to prove a call to it.
type Target struct {
	ID, Secret string
	Address    string
	// Port, if set, takes the place of Address.
	Port *Port
}

// dial starts to connect, and keeps the connection up until it is closed.
func (d *Dialer) dial(target Target, watch *connwatch.Watch) (*grpc.ClientConn, error) {
	options := []grpc.DialOption{
		grpc.WithPerRPCCredentials(proof{contract.InstanceIDKey: target.ID, contract.InstanceSecretKey: target.Secret}),
		grpc.WithDefaultServiceConfig(serviceConfig),
		grpc.WithIdleTimeout(0),
		grpc.WithNoProxy(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(d.MaxMessageBytes), grpc.ForceCodecV2(newCodec())),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 2 * time.Second},
			MinConnectTimeout: 3 * time.Second,
		}),
	}
	security := insecure.NewCredentials()
	if target.Port != nil {
		target.Address, options = "in-process", append(options, grpc.WithContextDialer(target.Port.dial))
	} else {
		if d.TLS != nil {
			security = credentials.NewTLS(forAddress(d.TLS, target.Address))
		}
		security = watch.Credentials(security)
	}
	options = append(options, budget.Gate(func() *budget.Budget { return d.Budget }, budget.Result, security)...)
	// Passthrough looks the host up at each attempt, and lets no address pick a resolver.
	conn, err := grpc.NewClient("passthrough:///"+target.Address, options...)
	if err != nil {
		return nil, status.Errorf(codes.Unavailable, "dial %s: %v", target.Address, err)
	}
	conn.Connect()
	return conn, nil
}

// forAddress tells a config's own check which host was dialled. The handshake
// has no name for an IP address.
func forAddress(config *tls.Config, address string) *tls.Config {
	verify := config.VerifyConnection
	if verify == nil {
		return config
	}
	host, _, _ := net.SplitHostPort(address)
	config = config.Clone()
	config.VerifyConnection = func(state tls.ConnectionState) error {
		state.ServerName = cmp.Or(state.ServerName, config.ServerName, host)
		return verify(state)
	}
	return config
}

// proof is the instance's id and secret, which go as metadata with every RPC. A reused stream carries them once, when it opens.
type proof map[string]string

func (p proof) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return p, nil
}

func (proof) RequireTransportSecurity() bool { return false }
