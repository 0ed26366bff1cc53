package connwatch_test

import (
	"context"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"

	"github.com/mcpfront/mcpfront/internal/connwatch"
)

// link joins a watched gRPC client to a server with the default keepalive policy. It is
// held in memory, so the tests run on a fake clock, and the watch can make no second
// connection. The tests in test/conns cover what depends on that one.
type link struct {
	*bufconn.Listener
	watch  connwatch.Watch
	client healthpb.HealthClient
	health *health.Server

	// accepted counts the connections, and those numbered up to swallowed carry nothing to the server.
	accepted, swallowed atomic.Int64
	// reads counts the times that bytes have reached the server.
	reads atomic.Int64
	// byteTime is how long each byte takes to reach the server.
	byteTime time.Duration
}

func connect(t *testing.T, byteTime time.Duration) *link {
	t.Helper()
	const buffer = 4 << 20
	l := &link{Listener: bufconn.Listen(buffer), health: health.NewServer(), byteTime: byteTime}
	// With windows this large, the server sends nothing while it reads a request.
	server := grpc.NewServer(grpc.StaticStreamWindowSize(8*buffer), grpc.StaticConnWindowSize(8*buffer))
	healthpb.RegisterHealthServer(server, l.health)
	go func() { _ = server.Serve(l) }()
	t.Cleanup(server.Stop)
	conn, err := grpc.NewClient("passthrough:///memory",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return l.DialContext(ctx) }),
		grpc.WithTransportCredentials(l.watch.Credentials(insecure.NewCredentials())))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	l.client = healthpb.NewHealthClient(conn)
	if err := l.call(t, ""); err != nil {
		t.Fatal(err)
	}
	// gRPC exchanges a few frames after a first call. They would pass for the answer to a test's request.
	time.Sleep(2 * time.Second)
	return l
}

func (l *link) call(t *testing.T, service string) error {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	_, err := l.client.Check(ctx, &healthpb.HealthCheckRequest{Service: service})
	return err
}

func (l *link) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return serverEnd{conn, l, l.accepted.Add(1)}, nil
}

type serverEnd struct {
	net.Conn
	link   *link
	number int64
}

func (s serverEnd) Read(p []byte) (int, error) {
	for {
		n, err := s.Conn.Read(p)
		if err != nil || s.number > s.link.swallowed.Load() {
			s.link.reads.Add(1)
			time.Sleep(time.Duration(n) * s.link.byteTime)
			return n, err
		}
	}
}

func TestCallOnASwallowedConnectionEndsAfterFiveSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := connect(t, 0)
		l.swallowed.Store(1)
		sent := time.Now()
		time.AfterFunc(4500*time.Millisecond, func() {
			if !l.watch.Silent() {
				t.Error("the connection does not count as silent")
			}
		})
		if err := l.call(t, ""); status.Code(err) != codes.Unavailable || time.Since(sent) != 5*time.Second {
			t.Fatalf("after %v: %v", time.Since(sent), err)
		}
		synctest.Wait()
		if err := l.call(t, ""); err != nil || l.watch.Silent() {
			t.Errorf("the next call: %v, silent: %v", err, l.watch.Silent())
		}
	})
}

func TestSwallowedIdleConnectionIsClosedBeforeACallNeedsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := connect(t, 0)
		l.swallowed.Store(1)
		time.Sleep(16 * time.Second)
		synctest.Wait()
		if err := l.call(t, ""); err != nil {
			t.Error(err)
		}
	})
}

// If the probes were pings, the server would hang up with too_many_pings at the fourth.
func TestDefaultServerKeepsAQuietCallThroughAnHourOfProbes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := connect(t, 0)
		stream, err := l.client.Watch(t.Context(), &healthpb.HealthCheckRequest{})
		if err == nil {
			_, err = stream.Recv()
		}
		if err != nil {
			t.Fatal(err)
		}
		before := l.reads.Load()
		time.Sleep(time.Hour)
		if probes := l.reads.Load() - before; probes < 300 || probes > 451 {
			t.Errorf("the server got %d probes, want one in every 8 to 12 s", probes)
		}
		l.health.Shutdown()
		if _, err := stream.Recv(); err != nil {
			t.Error(err)
		}
	})
}

func TestLargeRequestOnASlowLinkIsNotCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := connect(t, time.Second/(300<<10))
		if err := l.call(t, strings.Repeat("a", 3<<20)); status.Code(err) != codes.NotFound {
			t.Error(err)
		}
	})
}
