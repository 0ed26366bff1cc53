package raw

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"

	"github.com/mcpfront/mcpfront/internal/connwatch"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/hosting"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Frontends are the registries that an instance may use.
type Frontends struct {
	all []frontend
	// lost says that a connection has ended: its frontend may have restarted
	// and forgotten the instance.
	lost chan struct{}
	// inProcess frontends hear of a deregistration at once.
	inProcess bool
}

type frontend struct {
	address string
	client  pb.RegistryServiceClient
	tasks   pb.TaskServiceClient
	conn    *grpc.ClientConn
}

// InProcessAddress is registered by an instance inside a frontend, which ignores it.
const InProcessAddress = "in-process:1"

// InProcess is the frontend in whose process the instance runs.
func InProcess(registry pb.RegistryServiceClient) *Frontends {
	tasks, _ := registry.(pb.TaskServiceClient) // A frontend's own is both.
	return &Frontends{all: []frontend{{address: "in-process", client: registry, tasks: tasks}}, inProcess: true}
}

// Remote prepares connections to registries. It dials nothing; [Instance.Run]
// does, and closes them.
func Remote(addresses []string, token string, config *tls.Config) (*Frontends, error) {
	if len(addresses) == 0 {
		return nil, errors.New(`no frontend to register with: give a registry address, such as "127.0.0.1:9001"`)
	}
	options, err := dialOptions(strings.TrimSpace(token), config)
	if err != nil {
		return nil, err
	}
	f := &Frontends{lost: make(chan struct{}, 1)}
	for _, address := range addresses {
		address = strings.TrimSpace(address)
		if _, port, err := net.SplitHostPort(address); err != nil || port == "" || strings.Contains(address, "/") {
			f.close()
			return nil, fmt.Errorf(`the registry address %q is not a host and port, such as "127.0.0.1:9001"`, address)
		}
		// Passthrough looks the host up at each attempt.
		conn, err := grpc.NewClient("passthrough:///"+address, options...)
		if err != nil {
			f.close()
			return nil, fmt.Errorf("the registry address %q: %w", address, err)
		}
		f.all = append(f.all, frontend{address, pb.NewRegistryServiceClient(conn), pb.NewTaskServiceClient(conn), conn})
	}
	return f, nil
}

func dialOptions(token string, config *tls.Config) ([]grpc.DialOption, error) {
	if strings.ContainsFunc(token, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, errors.New("the registry token must be printable ASCII")
	}
	security := insecure.NewCredentials()
	if config != nil {
		security = credentials.NewTLS(config)
	}
	options := []grpc.DialOption{
		grpc.WithTransportCredentials(new(connwatch.Watch).Credentials(security)),
		grpc.WithNoProxy(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(contract.MaxMessageBytes)),
		// connwatch leaves the connection to a frozen frontend open. Keepalive closes it, so that the
		// address can lead to another frontend. Each answered RPC clears the server's count of pings.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 5 * time.Second}),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second},
			MinConnectTimeout: 3 * time.Second,
		}),
	}
	if token != "" {
		options = append(options, grpc.WithPerRPCCredentials(bearer(token)))
	}
	return options, nil
}

// watch reports lost connections until they are closed.
func (f *Frontends) watch(watchers *sync.WaitGroup) {
	for _, frontend := range f.all {
		if frontend.conn == nil {
			continue
		}
		watchers.Go(func() {
			for state := frontend.conn.GetState(); state != connectivity.Shutdown; state = frontend.conn.GetState() {
				frontend.conn.WaitForStateChange(context.Background(), state)
				if state == connectivity.Ready {
					signal(f.lost)
				}
			}
		})
	}
}

// close closes the connections.
func (f *Frontends) close() {
	for _, frontend := range f.all {
		if frontend.conn != nil {
			_ = frontend.conn.Close() // It fails only when repeated.
		}
	}
}

type bearer string

func (b bearer) GetRequestMetadata(ctx context.Context, _ ...string) (map[string]string, error) {
	if current := hosting.From(ctx).RegisterToken; current != nil {
		b = bearer(strings.TrimSpace(current()))
	}
	return map[string]string{"authorization": "Bearer " + string(b)}, nil
}

func (bearer) RequireTransportSecurity() bool { return false }
