package instances

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// idleTime is how often a pool closes the streams that have not been used since the last time.
const idleTime = 5 * time.Second

var bidirectional = &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}

// pool holds an instance's idle streams of StreamService. It never has more than there were calls in flight at once.
type pool struct {
	mu sync.Mutex
	// idle is a stack: a call takes the stream that was put back last. So the streams
	// that are not needed stay at the bottom, where a sweep closes them.
	idle []*reused
	// unused counts the streams at the start of idle that no call has taken since the last sweep.
	unused   int
	sweeping bool
}

// reused is a stream that carries one call at a time.
type reused struct {
	pool   *pool
	rpc    grpc.ClientStream
	cancel context.CancelFunc

	// timer cancels the stream at the deadline of the current call. The end of that
	// call's context cancels the stream too, until unlink is called.
	timer  *time.Timer
	unlink func() bool
	// request is that of the current call. heard says that the call has had
	// a reply, and ended says that its latest reply was its outcome.
	request      *pb.CallsRequest
	heard, ended bool
}

// open sends a request on an idle stream, or else on a new one.
func (p *pool) open(ctx context.Context, conn *grpc.ClientConn, deadline time.Time, request proto.Message) (Stream, error) {
	envelope := enveloped(ctx, request)
	for s := p.take(); s != nil; s = p.take() {
		s.begin(ctx, deadline, envelope)
		// gRPC gives io.EOF only for a stream that has ended before it took the message.
		if err := s.send(); !errors.Is(err, io.EOF) || ctx.Err() != nil || time.Now().After(deadline) {
			return s.opened(err)
		}
		s.Close()
	}
	// The stream outlives this call, so it takes nothing from the call's context.
	lasting, cancel := context.WithCancel(context.Background())
	s := &reused{pool: p, cancel: cancel, timer: time.AfterFunc(time.Until(deadline), cancel)}
	s.begin(ctx, deadline, envelope)
	var err error
	if s.rpc, err = conn.NewStream(lasting, bidirectional, pb.StreamService_Calls_FullMethodName); err == nil {
		err = s.send()
	}
	return s.opened(err)
}

func (s *reused) begin(ctx context.Context, deadline time.Time, request *pb.CallsRequest) {
	left := time.Until(deadline)
	request.TimeoutMicros = max(left.Microseconds(), 1)
	s.timer.Reset(left)
	s.request, s.heard, s.ended, s.unlink = request, false, false, context.AfterFunc(ctx, s.cancel)
}

func (s *reused) send() error { return s.rpc.SendMsg(s.request) }

func (s *reused) opened(err error) (Stream, error) {
	if err == nil {
		return s, nil
	}
	if errors.Is(err, io.EOF) {
		err = status.Error(codes.Unavailable, "the stream ended before it took the call")
	}
	s.Close()
	return nil, err
}

func (s *reused) Next() (Reply, error) {
	response := &pb.CallsResponse{}
	size, err := receive(s.rpc, s.request, response)
	if errors.Is(err, errNoOutcome) && !s.heard {
		return declined("the instance has closed the stream"), nil
	} else if err != nil {
		return Reply{}, err
	}
	reply := replyOf(response, size)
	if !reply.suits(s.request) {
		return Reply{}, errWrongKind
	}
	s.heard, s.ended = true, reply.IsOutcome()
	return reply, nil
}

// Close puts the stream back if its call has ended, and nothing has cancelled it.
func (s *reused) Close() {
	inTime, wanted := s.timer.Stop(), s.unlink()
	if s.request, s.unlink = nil, nil; s.ended && inTime && wanted {
		s.pool.put(s)
	} else {
		s.cancel()
	}
}

func (p *pool) take() *reused {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return nil
	}
	s := p.idle[last]
	p.idle[last], p.idle, p.unused = nil, p.idle[:last], min(p.unused, last)
	return s
}

func (p *pool) put(s *reused) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.idle = append(p.idle, s); !p.sweeping {
		p.sweeping = true
		time.AfterFunc(idleTime, p.sweep)
	}
}

func (p *pool) sweep() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.idle[:p.unused] {
		s.cancel()
	}
	p.idle = slices.Delete(p.idle, 0, p.unused)
	if p.unused, p.sweeping = len(p.idle), len(p.idle) > 0; p.sweeping {
		time.AfterFunc(idleTime, p.sweep)
	}
}
