// Package instances holds the connections to backends' instances, and picks
// one for each call.
package instances

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	_ "google.golang.org/grpc/health" // Turns on the health check of serviceConfig.

	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/connwatch"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// gRPC watches grpc.health.v1 only under round_robin.
const serviceConfig = `{"loadBalancingConfig":[{"round_robin":{}}],"healthCheckConfig":{"serviceName":""}}`

// Dialer connects to instances.
type Dialer struct {
	// TLS is nil for plain text.
	TLS             *tls.Config
	MaxMessageBytes int
	// Budget has room for a large reply before that is read.
	Budget *budget.Budget
}

// Target is where an instance is, and how to prove a call to it.
type Target struct {
	ID, Secret string
	Address    string
	// InProcess, if set, connects in place of Address.
	InProcess func(context.Context) (net.Conn, error)
}

// Instance is a connection to one process of a backend.
type Instance struct {
	// Client is for Describe. Calls go through [Instance.Open].
	Client pb.BackendServiceClient
	// InProcess says that no other replica can reach it.
	InProcess bool

	id    string
	conn  *grpc.ClientConn
	watch connwatch.Watch
	// users counts the calls in flight, plus one until Retire.
	users atomic.Int64
	dead  atomic.Bool
}

// Dial starts to connect, and keeps the connection up until Retire or Close.
func (d Dialer) Dial(target Target) (*Instance, error) {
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
	instance, security := &Instance{id: target.ID, InProcess: target.InProcess != nil}, insecure.NewCredentials()
	if target.InProcess != nil {
		target.Address = "in-process"
		options = append(options, grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return target.InProcess(ctx)
		}))
	} else {
		if d.TLS != nil {
			security = credentials.NewTLS(forAddress(d.TLS, target.Address))
		}
		security = instance.watch.Credentials(security)
	}
	options = append(options, budget.Gate(func() *budget.Budget { return d.Budget }, budget.Result, security)...)
	// Passthrough looks the host up at each attempt, and lets no address pick a resolver.
	conn, err := grpc.NewClient("passthrough:///"+target.Address, options...)
	if err != nil {
		return nil, fmt.Errorf("dial %s: %w", target.Address, err)
	}
	conn.Connect()
	instance.Client, instance.conn = pb.NewBackendServiceClient(conn), conn
	instance.users.Store(1)
	return instance, nil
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

// acquire fails once the instance is closed.
func (i *Instance) acquire() bool {
	for {
		users := i.users.Load()
		if users == 0 {
			return false
		}
		if i.users.CompareAndSwap(users, users+1) {
			return true
		}
	}
}

// Release ends the use that [Route.Pick] began.
func (i *Instance) Release() {
	if i.users.Add(-1) == 0 {
		i.Close()
	}
}

// Retire closes the connection once its calls have ended.
func (i *Instance) Retire() { i.Release() }

// Close closes the connection now, which fails the calls in flight.
func (i *Instance) Close() { _ = i.conn.Close() } // It fails only when repeated.

// Closed reports whether the connection is closed.
func (i *Instance) Closed() bool { return i.conn.GetState() == connectivity.Shutdown }

// InFlight counts the calls on an instance that is not retired.
func (i *Instance) InFlight() int64 { return max(i.users.Load()-1, 0) }

// SetDead marks an instance that does not answer although it may be connected.
func (i *Instance) SetDead(dead bool) { i.dead.Store(dead) }

// Health is how fit an instance is for calls.
type Health string

// Only healthy and connecting instances get calls.
const (
	Healthy     Health = "healthy"
	Connecting  Health = "connecting"
	Unreachable Health = "unreachable"
	Dead        Health = "lapsed"
)

// Health reports the instance's health. One whose connection has fallen silent
// counts as connecting, and as unreachable if it answers no new connection either.
func (i *Instance) Health() Health {
	if i.dead.Load() {
		return Dead
	}
	switch state := i.conn.GetState(); {
	case state == connectivity.TransientFailure, state == connectivity.Shutdown, i.watch.Stalled():
		return Unreachable
	case state != connectivity.Ready, i.watch.Silent():
		return Connecting
	default:
		return Healthy
	}
}

// proof is the metadata of every call.
type proof map[string]string

func (p proof) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return p, nil
}

func (proof) RequireTransportSecurity() bool { return false }
