package budget

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/test/bufconn"
	"google.golang.org/protobuf/proto"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// filler answers with as many bytes as the tool's name says.
type filler struct {
	pb.UnimplementedBackendServiceServer
}

func (filler) CallTool(request *pb.CallToolRequest, stream grpc.ServerStreamingServer[pb.CallToolResponse]) error {
	size, _ := strconv.Atoi(request.GetName())
	// Headers over 16 KiB take several frames, between which no other may come.
	_ = stream.SetHeader(metadata.Pairs("padding", string(bytes.Repeat([]byte("~"), size%3*10_000))))
	return stream.Send(&pb.CallToolResponse{Kind: &pb.CallToolResponse_Result{Result: &pb.ToolResult{Meta: bytes.Repeat([]byte("x"), size)}}})
}

// choppy reads and writes in pieces, so that frames are split at any byte.
type choppy struct{ net.Conn }

func (c choppy) Read(p []byte) (int, error) { return c.Conn.Read(p[:min(len(p), 4093)]) }

// overEachTransport runs a test with a gated client of a real server.
func overEachTransport(t *testing.T, limit int, test func(*testing.T, *Budget, pb.BackendServiceClient)) {
	t.Parallel()
	var transports sync.WaitGroup
	defer transports.Wait()
	for _, transport := range []string{"tcp", "tls", "memory"} {
		transports.Go(func() {
			t.Run(transport, func(t *testing.T) {
				b := New(limit, 1024)
				test(t, b, connect(t, b, transport))
				testenv.Eventually(t, func() error {
					b.mu.Lock()
					defer b.mu.Unlock()
					if b.held != [kinds]int{} || len(b.arriving)+b.waiting.Len() > 0 {
						return fmt.Errorf("%v is held, %d are arriving and %d wait", b.held, len(b.arriving), b.waiting.Len())
					}
					return nil
				})
			})
		})
	}
}

func connect(t *testing.T, b *Budget, transport string) pb.BackendServiceClient {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	serverSide, clientSide := insecure.NewCredentials(), insecure.NewCredentials()
	options := []grpc.DialOption{grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(16 * mib)), grpc.WithWriteBufferSize(1021)}
	switch transport {
	case "tls":
		certificate := testenv.NewCertificate(t)
		serverSide, _ = credentials.NewServerTLSFromFile(certificate.CertFile, certificate.KeyFile)
		clientSide = credentials.NewTLS(&tls.Config{RootCAs: certificate.Pool})
	case "memory":
		_ = listener.Close()
		pipe := bufconn.Listen(64 << 10)
		listener = pipe
		options = append(options, grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			conn, err := pipe.DialContext(ctx)
			return choppy{conn}, err
		}))
	}
	server := grpc.NewServer(grpc.Creds(serverSide))
	pb.RegisterBackendServiceServer(server, filler{})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	conn, err := grpc.NewClient("passthrough:///"+listener.Addr().String(), append(options, Gate(func() *Budget { return b }, Result, clientSide)...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return pb.NewBackendServiceClient(conn)
}

// fetch receives size bytes into hold.
func fetch(ctx context.Context, client pb.BackendServiceClient, hold *Hold, size int) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ctx = metadata.AppendToOutgoingContext(ctx, "padding", string(bytes.Repeat([]byte("~"), size%3*10_000)))
	stream, err := client.CallTool(ctx, &pb.CallToolRequest{Name: strconv.Itoa(size), Arguments: make([]byte, size%100_003)})
	if err != nil {
		return err
	}
	response, err := stream.Recv()
	if err != nil && Refused(stream) {
		return ErrNoRoom
	} else if err != nil {
		return err
	}
	hold.Received(Result, proto.Size(response))
	if got := bytes.Count(response.GetResult().GetMeta(), []byte("x")); got != size {
		return fmt.Errorf("got %d bytes, want %d", got, size)
	}
	return nil
}

func TestAnswersOfAnySizeArriveWholeAndWithinTheirShare(t *testing.T) {
	const limit = 8 * mib
	overEachTransport(t, limit, func(t *testing.T, b *Budget, client pb.BackendServiceClient) {
		var callers sync.WaitGroup
		for caller := range uint64(32) {
			random := rand.New(rand.NewPCG(2, caller))
			callers.Go(func() {
				for range 4 {
					hold := b.Hold()
					if err := fetch(t.Context(), client, &hold, []int{0, window - 20, mib}[random.IntN(3)]+random.IntN(40)); err != nil {
						t.Error(err)
					}
					b.mu.Lock()
					if b.held[Result] > limit/2 {
						t.Errorf("results hold %d bytes", b.held[Result])
					}
					b.mu.Unlock()
					hold.Release()
				}
			})
		}
		callers.Wait()
	})
}

func TestAnswerWithoutRoomFailsAloneAndSmallOnesPassMeanwhile(t *testing.T) {
	overEachTransport(t, 4*mib, func(t *testing.T, b *Budget, client pb.BackendServiceClient) {
		stalled, others := b.Hold(), b.Hold()
		defer others.Release()
		if err := fetch(t.Context(), client, &stalled, mib); err != nil {
			t.Fatal(err)
		}
		failures := make(chan error, 30)
		for i := range cap(failures) {
			go func() { failures <- fetch(t.Context(), client, &others, mib+i) }()
		}
		for size := 0; len(failures) < cap(failures); size = (size + 1777) % 60_000 {
			hold := b.Hold()
			if err := fetch(t.Context(), client, &hold, size); err != nil {
				t.Fatal(err)
			}
			hold.Release()
		}
		for range cap(failures) {
			if err := <-failures; !errors.Is(err, ErrNoRoom) {
				t.Errorf("got the error %v", err)
			}
		}
		// On a connection that is silent, nothing but the gate can end the wait.
		if err := fetch(t.Context(), client, &others, mib); !errors.Is(err, ErrNoRoom) {
			t.Errorf("got the error %v", err)
		}
		stalled.Release()
		if err := fetch(t.Context(), client, &others, mib); err != nil {
			t.Error(err)
		}
	})
}

func TestCancelledCallStopsWaiting(t *testing.T) {
	overEachTransport(t, 4*mib, func(t *testing.T, b *Budget, client pb.BackendServiceClient) {
		hold := b.Hold()
		defer hold.Release()
		hold.Try(Result, 2*mib)
		waiting := func(want int) func() error {
			return func() error {
				b.mu.Lock()
				defer b.mu.Unlock()
				if b.waiting.Len() != want {
					return fmt.Errorf("%d wait, want %d", b.waiting.Len(), want)
				}
				return nil
			}
		}
		ctx, cancel := context.WithCancel(t.Context())
		failed := make(chan error)
		go func() { failed <- fetch(ctx, client, &hold, mib) }()
		testenv.Eventually(t, waiting(1))
		cancel()
		if err := <-failed; err == nil || errors.Is(err, ErrNoRoom) {
			t.Errorf("got the error %v", err)
		}
		testenv.Eventually(t, waiting(0))
	})
}
