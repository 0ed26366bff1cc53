// Package instances picks an instance of a backend for each call, and carries the call there.
//
// There are three ways to an instance. One of the Go library inside this process is called
// directly. One that offers StreamService gets its calls on streams that are used again, and
// any other gets an RPC for each call. A connection is made only when it is first needed.
package instances

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/status"

	"github.com/mcpfront/mcpfront/internal/connwatch"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// headStart is how long a call waits for an instance's first connection before it looks for another instance as well.
const headStart = 50 * time.Millisecond

// Instance is the way to one process of a backend.
type Instance struct {
	// InProcess says that no other replica can reach it.
	InProcess bool

	dialer *Dialer
	target Target
	// direct is nil for an instance that is called over gRPC.
	direct *direct

	// connecting is held while conn is set, and while the instance is closed.
	connecting sync.Mutex
	// conn is nil until the instance is first needed, since a replica of a large fleet may never call most.
	conn atomic.Pointer[grpc.ClientConn]
	// reached says that conn has been seen ready at least once.
	reached       atomic.Bool
	watch         connwatch.Watch
	pool          pool
	reusesStreams atomic.Bool

	// users counts the calls in flight, plus one until Retire.
	users        atomic.Int64
	dead, closed atomic.Bool
}

// New returns an instance that is not connected yet. It must be retired or closed.
func (d *Dialer) New(target Target) *Instance {
	i := &Instance{dialer: d, target: target, InProcess: target.Port != nil}
	if i.InProcess && target.Port.server.Load() != nil {
		i.direct = &direct{Server: *target.Port.server.Load(), dialer: d}
		i.direct.connected, i.direct.close = context.WithCancel(target.Port.open)
	}
	i.users.Store(1)
	return i
}

// connect starts to connect if nothing has yet, and does not wait.
func (i *Instance) connect() {
	if i.isIdle() {
		_, _ = i.connection() // A call gets the error.
	}
}

// Reach waits a moment for the instance's first connection. It returns false if that has failed or is
// still being made. The caller then picks again, and so gets whichever instance is the first to answer.
func (i *Instance) Reach(ctx context.Context, deadline time.Time) bool {
	if i.direct != nil || i.reached.Load() {
		return true
	}
	conn, err := i.connection()
	if err != nil {
		return true // The call gets the error.
	}
	ctx, cancel := context.WithTimeout(ctx, min(headStart, time.Until(deadline)))
	defer cancel()
	for state := conn.GetState(); state != connectivity.Ready; state = conn.GetState() {
		if hasFailed(state) || !conn.WaitForStateChange(ctx, state) {
			return false
		}
	}
	i.reached.Store(true)
	return true
}

// Answers reports whether the instance is healthy. It starts to connect if
// nothing has yet, and believes the instance's lease until that attempt has ended.
func (i *Instance) Answers() bool {
	i.connect()
	health := i.Health()
	return health == Healthy || health == Connecting && !i.reached.Load()
}

func hasFailed(state connectivity.State) bool {
	return state == connectivity.TransientFailure || state == connectivity.Shutdown
}

func (i *Instance) isIdle() bool { return i.direct == nil && i.conn.Load() == nil }

func (i *Instance) connection() (*grpc.ClientConn, error) {
	if conn := i.conn.Load(); conn != nil {
		return conn, nil
	}
	i.connecting.Lock()
	defer i.connecting.Unlock()
	if conn := i.conn.Load(); conn != nil {
		return conn, nil
	} else if i.closed.Load() {
		return nil, status.Error(codes.Unavailable, "the connection is closed")
	}
	conn, err := i.dialer.dial(i.target, &i.watch)
	i.conn.Store(conn)
	return conn, err
}

// Describe asks for the instance's manifest. Its error is [ErrTooLarge], or says why the request failed.
func (i *Instance) Describe(ctx context.Context, request *pb.DescribeRequest) (*pb.DescribeResponse, error) {
	if i.direct != nil {
		return i.direct.describe(ctx, request)
	}
	conn, err := i.connection()
	if err != nil {
		return nil, err
	}
	response, err := pb.NewBackendServiceClient(conn).Describe(ctx, request)
	if isOversized(err) {
		return nil, ErrTooLarge
	}
	return response, err
}

// SetReusesStreams says whether the instance's manifest offers StreamService.
func (i *Instance) SetReusesStreams(offered bool) {
	i.reusesStreams.Store(offered && !i.dialer.NoReuse)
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

// Retire closes the instance once its calls have ended.
func (i *Instance) Retire() { i.Release() }

// Close fails the calls in flight, closes the connection if there is one, and keeps a new one from being made.
func (i *Instance) Close() {
	i.connecting.Lock()
	i.closed.Store(true)
	i.connecting.Unlock()
	if conn := i.conn.Load(); conn != nil {
		_ = conn.Close() // It fails only when repeated.
	} else if i.direct != nil {
		i.direct.close()
	}
}

// Closed reports whether [Instance.Close] has been called.
func (i *Instance) Closed() bool { return i.closed.Load() }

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
// One that has never been needed counts as healthy, since its lease vouches for it.
func (i *Instance) Health() Health {
	conn := i.conn.Load()
	switch {
	case i.dead.Load():
		return Dead
	case i.closed.Load(), i.direct != nil && i.direct.connected.Err() != nil:
		return Unreachable
	case conn == nil:
		return Healthy
	}
	switch state := conn.GetState(); {
	case hasFailed(state), i.watch.Stalled():
		return Unreachable
	case state != connectivity.Ready, i.watch.Silent():
		return Connecting
	default:
		// Every call comes by here, and a write would have the cores contend for the flag.
		if !i.reached.Load() {
			i.reached.Store(true)
		}
		return Healthy
	}
}
