package instances

import (
	"context"
	"net"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"
	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/hosting"
	"github.com/mcpfront/mcpfront/internal/stack"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	pipeBytes = 64 << 10
	// queuedReplies is how many events a handler may be ahead of its client.
	queuedReplies = 8
)

// Port is the way to a backend inside this process. The library offers it an instance
// to call directly. Any other backend serves gRPC on it, over connections in memory.
type Port struct {
	*bufconn.Listener
	server atomic.Pointer[hosting.Server]
	// open ends when the port is closed, which fails the calls that are still running.
	open  context.Context
	close context.CancelFunc
}

var _ hosting.DirectListener = (*Port)(nil)

// NewPort returns a port, which must be closed.
func NewPort() *Port {
	p := &Port{Listener: bufconn.Listen(pipeBytes)}
	p.open, p.close = context.WithCancel(context.Background())
	return p
}

// Offer implements [hosting.DirectListener].
func (p *Port) Offer(server hosting.Server) { p.server.Store(&server) }

// Close implements [net.Listener].
func (p *Port) Close() error {
	p.close()
	return p.Listener.Close()
}

func (p *Port) dial(ctx context.Context, _ string) (net.Conn, error) { return p.DialContext(ctx) }

// direct calls an instance without gRPC.
type direct struct {
	hosting.Server
	dialer *Dialer
	// connected is the parent of every handler's context, and ends when the instance or its port is closed.
	// It holds no values, so a handler sees none of the frontend's.
	connected context.Context
	close     context.CancelFunc
}

func (d *direct) describe(ctx context.Context, request *pb.DescribeRequest) (*pb.DescribeResponse, error) {
	response, err := d.Describe(ctx, request)
	if proto.Size(response) > d.dialer.MaxMessageBytes {
		return nil, ErrTooLarge
	}
	return response, err
}

// directCall runs its handler in another goroutine, so that one which ignores its context holds no client up.
type directCall struct {
	// client is the context of the request, and handler that of its handler.
	client, handler context.Context
	cancel          context.CancelFunc
	limit           int
	replies         chan directReply
	// hold counts the large replies towards max_bytes_in_flight. A reply stays counted
	// until Next is called again, and lastBytes is the size of the one that Next last returned.
	hold      budget.Hold
	lastBytes int
}

type directReply struct {
	response *pb.CallsResponse
	bytes    int
	err      error
}

func (d *direct) open(ctx context.Context, deadline time.Time, request proto.Message) (Stream, error) {
	if d.connected.Err() != nil {
		return nil, status.Error(codes.Unavailable, "the instance has stopped")
	}
	c := &directCall{client: ctx, limit: d.dialer.MaxMessageBytes, replies: make(chan directReply, queuedReplies), hold: d.dialer.Budget.Hold()}
	c.handler, c.cancel = context.WithDeadline(d.connected, deadline)
	// The request shares memory with the frontend, such as the scopes of a cached caller.
	own := enveloped(ctx, proto.Clone(request))
	go func() {
		stack.Grow()
		if err := d.Answer(c.handler, own, c.send); err != nil {
			_ = c.queue(directReply{err: err}) // It fails only once nobody waits.
		}
	}()
	return c, nil
}

// send encodes and decodes a response as gRPC would. That copies it, and refuses what the contract does, such as invalid UTF-8.
func (c *directCall) send(response *pb.CallsResponse) error {
	size := proto.Size(response)
	if size > c.limit {
		return c.fail(ErrTooLarge)
	}
	if !budget.IsSmall(budget.Result, size) {
		if err := c.hold.Take(c.handler, budget.Result, size); err != nil {
			return c.fail(err)
		}
	}
	reply := directReply{response: &pb.CallsResponse{}, bytes: size}
	encoded, err := proto.MarshalOptions{UseCachedSize: true}.MarshalAppend(make([]byte, 0, size), response)
	if err == nil {
		err = decodeOwned(encoded, reply.response)
	}
	if err != nil {
		return c.fail(err)
	}
	return c.queue(reply)
}

// fail ends the call even if the handler, whose event could not be sent, goes on.
func (c *directCall) fail(err error) error {
	_ = c.queue(directReply{err: err}) // It fails only once nobody waits.
	return err
}

func (c *directCall) queue(reply directReply) error {
	select {
	case c.replies <- reply:
		return nil
	case <-c.handler.Done():
		return c.handler.Err()
	}
}

func (c *directCall) Next() (Reply, error) {
	if !budget.IsSmall(budget.Result, c.lastBytes) {
		c.hold.Return(budget.Result, c.lastBytes)
	}
	var reply directReply
	select {
	case reply = <-c.replies:
	case <-c.client.Done():
		reply.err = status.FromContextError(c.client.Err()).Err()
	case <-c.handler.Done():
		// An instance that has drained stops just after its last outcome.
		select {
		case reply = <-c.replies:
		default:
			reply.err = status.FromContextError(c.handler.Err()).Err()
		}
	}
	c.lastBytes = reply.bytes
	return replyOf(reply.response, reply.bytes), reply.err
}

func (c *directCall) Close() {
	c.cancel()
	c.hold.Release()
}
