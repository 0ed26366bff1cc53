package raw

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/mcpfront/mcpfront/internal/budget"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// streamService serves the streams that frontends reuse.
type streamService struct {
	pb.UnimplementedStreamServiceServer
	*Instance
	// closing is closed when the streams are to end. They would hold up a graceful stop for ever.
	closing <-chan struct{}
}

// Calls serves its stream in another goroutine, because only returning from here ends a wait for the next request.
func (s streamService) Calls(stream pb.StreamService_CallsServer) error {
	if err := s.checkProof(stream.Context()); err != nil {
		return err
	}
	var turn streamTurn
	ended := make(chan error, 1)
	go func() {
		for {
			request, err := stream.Recv()
			if err == nil {
				err = turn.take(func() error { return s.serveOne(stream, request) })
			}
			if err != nil {
				ended <- err
				return
			}
		}
	}()
	select {
	case err := <-ended:
		if errors.Is(err, io.EOF) && turn.close() == nil {
			return nil
		}
		return err
	case <-s.closing:
		return turn.close()
	}
}

func (s streamService) serveOne(stream pb.StreamService_CallsServer, request *pb.CallsRequest) error {
	var ctx context.Context
	var cancel context.CancelFunc
	if timeout := request.GetTimeoutMicros(); timeout > 0 {
		ctx, cancel = context.WithTimeout(stream.Context(), time.Duration(timeout)*time.Microsecond)
	} else {
		ctx, cancel = context.WithCancel(stream.Context())
	}
	defer cancel()
	return asStatus(ctx, s.answer(ctx, request, func(response *pb.CallsResponse, hold *budget.Hold) error {
		return s.sendOn(ctx, stream, response, hold)
	}))
}

// streamTurn lets a stream end with OK only between two calls, since that status says that an unanswered request did not run.
type streamTurn struct {
	// mu is held for a whole call.
	mu     sync.Mutex
	closed bool
	// failure is that of a call which has sent no outcome.
	failure error
}

func (t *streamTurn) take(call func() error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return io.EOF
	}
	t.failure = call()
	return t.failure
}

// close waits for the running call, lets no other begin, and returns the stream's status.
func (t *streamTurn) close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	return t.failure
}
