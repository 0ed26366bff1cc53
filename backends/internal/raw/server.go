package raw

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	// envelopeBytes is room for the headers and caller that join the arguments.
	envelopeBytes = 1 << 20
	// streamWorkers is the number of goroutines that gRPC keeps for RPCs, with their grown stacks.
	// Further RPCs get new ones. A reused stream serves its calls in a goroutine of its own.
	streamWorkers = 32
)

// Port is where an instance serves with a gRPC server of its own.
type Port struct {
	Listener net.Listener
	// Address is what the instance registers.
	Address         string
	TLS             *tls.Config
	MaxMessageBytes int
}

// Serve is [Instance.Run] with a server of its own. It closes the listener.
func (i *Instance) Serve(ctx context.Context, frontends *Frontends, port Port) error {
	server := grpc.NewServer(port.options()...)
	i.maxMessageBytes, i.budget = port.MaxMessageBytes, budget.From(ctx)
	i.Attach(server)
	watching, endWatches := context.WithCancel(context.WithoutCancel(ctx))
	defer endWatches()
	checks := healthServer{health.NewServer(), watching}
	healthpb.RegisterHealthServer(server, checks)
	pb.RegisterStreamServiceServer(server, streamService{Instance: i, closing: watching.Done()})
	i.reusesStreams = true
	i.left = checks.Shutdown

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	served := make(chan error, 1)
	go func() {
		defer cancel()
		err := server.Serve(port.Listener)
		if ctx.Err() != nil {
			err = nil
		} else if err != nil {
			err = fmt.Errorf("backend %s: serve: %w", i.backend.name, err)
		}
		served <- err
	}()
	err := i.Run(ctx, frontends, port.Address)
	cancel()
	endWatches()
	if i.calls.count() == 0 {
		// The last answers may not be on the wire yet.
		defer time.AfterFunc(flushTime, server.Stop).Stop()
		server.GracefulStop()
	}
	server.Stop()
	return errors.Join(err, <-served)
}

func (p Port) options() []grpc.ServerOption {
	options := []grpc.ServerOption{
		grpc.MaxRecvMsgSize(cmp.Or(p.MaxMessageBytes, contract.MaxMessageBytes) + envelopeBytes),
		grpc.StaticStreamWindowSize(contract.StreamWindow),
		grpc.StaticConnWindowSize(contract.ConnectionWindow),
		budget.ServerCodec(),
		grpc.NumStreamWorkers(streamWorkers),
		// Stopping waits for connections that have not finished their handshake.
		grpc.ConnectionTimeout(5 * time.Second),
	}
	if p.TLS != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(p.TLS)))
	}
	return options
}

// healthServer ends its watches with watching. They would hold up a graceful stop for ever.
type healthServer struct {
	*health.Server
	watching context.Context
}

func (h healthServer) Watch(request *healthpb.HealthCheckRequest, stream healthpb.Health_WatchServer) error {
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	defer context.AfterFunc(h.watching, cancel)()
	return h.Server.Watch(request, healthWatch{stream, ctx})
}

type healthWatch struct {
	healthpb.Health_WatchServer
	ctx context.Context
}

func (w healthWatch) Context() context.Context { return w.ctx }
