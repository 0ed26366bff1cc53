package frontend_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"google.golang.org/grpc"
	"google.golang.org/grpc/test/bufconn"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

const mib = 1 << 20

// tight has room for one message of 12 MiB of each kind, which is more than a socket's buffers take.
var tight = frontend.Config{Limits: frontend.Limits{MaxBytesInFlight: 32 * mib}}

var largeResult = fmt.Sprintf(`"name":"repeat","arguments":{"text":"x","times":%d}`, 12*mib)

// stall sends all of a request but its last missing bytes, and then neither writes nor reads.
func stall(t *testing.T, r *fronttest.Replica, members string, missing int) net.Conn {
	t.Helper()
	c, body := r.Modern("tools/call", members)
	return sendUnread(t, r, c.Header, body, missing)
}

// postUnread sends a legacy client's message, and does not read the answer.
func postUnread(t *testing.T, r *fronttest.Replica, body string) {
	t.Helper()
	sendUnread(t, r, nil, body, 0)
}

func sendUnread(t *testing.T, r *fronttest.Replica, header http.Header, body string, missing int) net.Conn {
	t.Helper()
	var request bytes.Buffer
	fmt.Fprintf(&request, "POST /mcp HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n", r.MCP, len(body))
	fronttest.Check(t, header.Write(&request))
	request.WriteString("\r\n" + body[:len(body)-missing])
	conn, err := net.Dial("tcp", r.MCP)
	fronttest.Check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	fronttest.Check(t, conn.(*net.TCPConn).SetReadBuffer(64<<10))
	_, err = request.WriteTo(conn)
	fronttest.Check(t, err)
	return conn
}

func TestRequestWithoutRoomGets503AndSmallerOnesPass(t *testing.T) {
	r, _ := start(t, tight)
	upload := func(size int) string {
		return fmt.Sprintf(`"name":"repeat","arguments":{"times":0,"text":%q}`, strings.Repeat("x", size))
	}
	stalled := stall(t, r, upload(9*mib), 1)
	r.WaitBytes(9*mib, 10*mib)

	// This client reads nothing until it has sent everything, as Python's does.
	refused, err := http.ReadResponse(bufio.NewReader(stall(t, r, upload(12*mib), 0)), nil)
	fronttest.Check(t, err)
	defer refused.Body.Close()
	if refused.StatusCode != http.StatusServiceUnavailable || refused.Header.Get("Retry-After") == "" {
		t.Errorf("got %s with %v", refused.Status, refused.Header)
	}
	fronttest.NewLines(t, refused.Body).Answer().Failed(503, "max_bytes_in_flight")
	// Over HTTP/2, Go's client stops sending at the refusal, and waits for the answer's end.
	web := httptest.NewUnstartedServer(r.Frontend)
	web.EnableHTTP2 = true
	web.StartTLS()
	defer web.Close()
	overHTTP2 := fronttest.NewClient(t, web.URL+"/mcp")
	overHTTP2.Transport = web.Client().Transport.(*http.Transport)
	overHTTP2.Send("tools/call", upload(12*mib)).Answer().Failed(503, "max_bytes_in_flight")
	r.Call("echo", "{}").Succeeded()
	r.Send("tools/call", upload(mib)).Answer().Succeeded()

	fronttest.Check(t, stalled.Close())
	r.WaitBytes(0, 0)
	r.Send("tools/call", upload(12*mib)).Answer().Succeeded()
}

// Such a client is nginx by default, or Python's urllib.
func TestRefusalReachesAClientThatClosesAfterALargeRequest(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	header := http.Header{"Connection": {"close"}, "Origin": {"https://foreign.example"}}
	refused, err := http.ReadResponse(bufio.NewReader(sendUnread(t, r, header, strings.Repeat(" ", 12*mib), 0)), nil)
	fronttest.Check(t, err)
	defer refused.Body.Close()
	fronttest.NewLines(t, refused.Body).Answer().Failed(403, "origin")
}

func TestResultWithoutRoomSaysWhetherTheCallMayBeRepeated(t *testing.T) {
	r, _ := start(t, tight)
	large := saying(strings.Repeat("x", 12*mib))
	joinBare(t, r, "reader", large, &pb.Tool{Name: "look", Annotations: &pb.ToolAnnotations{ReadOnly: new(true)}})
	stalled := stall(t, r, largeResult, 0)
	r.WaitBytes(12*mib, 13*mib)

	r.Send("tools/call", largeResult).Answer().ToolError("the call ran", "max_bytes_in_flight")
	r.Send("tools/call", `"name":"look"`).Is(http.StatusServiceUnavailable).Answer().Failed(503, "max_bytes_in_flight")
	r.Call("repeat", `{"text":"x","times":200000}`).Succeeded()

	fronttest.Check(t, stalled.Close())
	r.WaitBytes(0, 0)
	r.Call("look", "{}").Succeeded()
}

func TestBatchOfMoreThanThereIsRoomForIsAnsweredWhole(t *testing.T) {
	r, _ := start(t, frontend.Config{Limits: frontend.Limits{MaxBytesInFlight: mib}})
	items := []string{fronttest.Envelope("0", "ping", "")}
	for id := 1; id < 10; id++ {
		items = append(items, fronttest.Envelope(fmt.Sprint(id), "tools/call", `"name":"repeat","arguments":{"text":"x","times":400000}`))
	}
	batch := "[" + strings.Join(items, ",") + "]"

	stream := r.Post(batch)
	for range items {
		stream.Next().Succeeded()
	}
	stream.Next().IsEnd()

	var answers []struct {
		ID int `json:"id"`
	}
	array := r.With("Accept", "application/json").Post(batch).Next().Lacks("isError", `"error"`).Text
	if err := json.Unmarshal([]byte(array), &answers); err != nil || len(answers) != len(items) {
		t.Errorf("got the answers %v, with the error %v", answers, err)
	}
	r.WaitBytes(0, 0)
}

func TestListenerTakesNoRoomOnceItIsOpen(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	r.Listen(`"resourceSubscriptions":["note://1"],"padding":"` + strings.Repeat("x", mib) + `"`)
	r.WaitBytes(0, 0)
	r.ID = fmt.Sprintf("%q", strings.Repeat("x", 1024))
	r.Send("subscriptions/listen", `"notifications":{}`).Answer().Failed(-32600, "at most 1024 bytes")
}

func TestCallerAtItsLimitHoldsUpNoOther(t *testing.T) {
	r, p := start(t, frontend.Config{
		Limits: frontend.Limits{MaxCallsPerCaller: 2},
		Auth:   frontend.Auth{Tokens: []frontend.Token{{Name: "alice", Token: "alice"}, {Name: "bob", Token: "bob"}}},
	})
	r.Client = r.WithToken("alice")
	held := holdLater(t.Context(), t, r.Client, p)
	// A call counts until its answer has been written.
	stall(t, r, largeResult, 0)
	r.WaitBytes(12*mib, 13*mib)

	refused := r.Send("tools/call", `"name":"echo"`).Is(http.StatusTooManyRequests)
	if refused.Answer().Failed(429, "max_calls_per_caller", "did not run"); refused.Header.Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
	r.Send("tools/list", "").Answer().Succeeded()
	r.WithToken("bob").Call("echo", "{}").Succeeded()

	close(p.release)
	fronttest.Receive(t, held).Answer().Succeeded()
	r.Call("echo", "{}").Succeeded()
}

// allocated returns the bytes that the process allocates during work. No other test may be running.
func allocated(work func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func TestLongListIsRefusedWhileItIsCounted(t *testing.T) {
	b := backends.New("writer")
	b.AddPrompt(backends.Prompt{Name: "p"}, func(context.Context, map[string]string) ([]backends.Message, error) { return nil, nil })
	r := fronttest.Start(t, frontend.Config{}, b)
	list := "[" + strings.Repeat(`"a",`, mib) + `"a"]`
	var object strings.Builder
	for i := range 1001 {
		fmt.Fprintf(&object, `"%d":"",`, i)
	}
	members := "{" + object.String() + `"":""}`

	listener, listen := r.Modern("subscriptions/listen", `"notifications":{"resourceSubscriptions":`+list+"}")
	for says, work := range map[string]func() *fronttest.Response{
		"a batch holds 1 to 100": func() *fronttest.Response { return r.Post(list) },
		"max_listener_uris":      func() *fronttest.Response { return listener.Post(listen) },
	} {
		if bytes := allocated(func() { work().Answer().Has(says) }); bytes > 4*len(list) {
			t.Errorf("saying %q took %d bytes, for a list of %d", says, bytes, len(list))
		}
	}
	r.Send("prompts/get", `"name":"p","arguments":`+members).Answer().Failed(-32602, "at most 1000")
	r.Send("prompts/get", `"name":"p","inputResponses":`+strings.ReplaceAll(members, `:""`, ":{}")).Answer().Failed(-32602, "at most 1000")
	r.Send("completion/complete", `"ref":{"type":"ref/prompt","name":"p"},"argument":{"name":"a"},"context":{"arguments":`+members+"}").
		Answer().Failed(-32602, "context.arguments", "at most 1000")
}

func TestSpanKeepsOnlyTheStartOfItsContent(t *testing.T) {
	spans := tracetest.NewSpanRecorder()
	r := fronttest.Start(t, frontend.Config{TraceContent: true, TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))}, newProbe().Backend)
	live := func() int {
		var stats runtime.MemStats
		// The second collection empties the pools.
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	const calls = 40
	before, long := live(), strings.Repeat("x", mib/2)
	for range calls {
		r.Call("repeat", fmt.Sprintf(`{"text":%q,"times":1}`, long)).Succeeded()
		r.Legacy("resources/read", `"uri":"none://`+long+`"`).Answer().Failed(-32002)
	}
	if kept := live() - before; len(spans.Ended()) != 2*calls || kept > calls*len(long)/2 {
		t.Errorf("%d spans keep %d bytes", len(spans.Ended()), kept)
	}
}

func TestSmallResultsThatNobodyReadsLeaveRoomForSmallerOnes(t *testing.T) {
	r, _ := start(t, frontend.Config{Limits: frontend.Limits{MaxBytesInFlight: 8 * mib}})
	var items []string
	for id := range 100 {
		items = append(items, fronttest.Envelope(fmt.Sprint(id), "tools/call", `"name":"repeat","arguments":{"text":"x","times":64000}`))
	}
	// A socket's buffers would take some of the results, at a moment of their own choosing. These take none.
	listener, server := bufconn.Listen(16<<10), &http.Server{Handler: r.Frontend}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	for range 3 {
		conn, err := listener.Dial()
		fronttest.Check(t, err)
		request := httptest.NewRequest(http.MethodPost, "http://"+r.MCP+"/mcp", strings.NewReader("["+strings.Join(items, ",")+"]"))
		request.Header.Set("Content-Type", "application/json")
		fronttest.Check(t, request.Write(conn))
	}
	r.WaitBytes(4*mib, 8*mib)
	r.Call("repeat", `{"text":"x","times":4000}`).Succeeded()
	r.WaitBytes(4*mib, 8*mib)
}

func TestBatchKeepsItsCallersPlacesUntilItIsWritten(t *testing.T) {
	r, p := start(t, frontend.Config{Limits: frontend.Limits{MaxCallsPerCaller: 2}})
	postUnread(t, r, "["+fronttest.Envelope("1", "tools/call", `"name":"repeat","arguments":{"text":"x","times":60000}`)+","+
		fronttest.Envelope("2", "tools/call", `"name":"hold"`)+"]")
	fronttest.Receive(t, p.entered)
	r.WaitBytes(60000, mib)
	r.Send("tools/call", `"name":"echo"`).Answer().Failed(429, "max_calls_per_caller")
	close(p.release)
	r.WaitBytes(0, 0)
	r.Call("echo", "{}").Succeeded()
}

func TestLegacyCallDoesNotWaitForTheRoomOfItsEarlierRounds(t *testing.T) {
	r, _ := start(t, frontend.Config{Limits: frontend.Limits{MaxBytesInFlight: 24 * mib}})
	var rounds atomic.Int32
	joinBare(t, r, "rounds", func(stream grpc.ServerStreamingServer[pb.CallToolResponse]) error {
		if rounds.Add(1) == 1 {
			return sending(&pb.Event{Kind: &pb.Event_InputRequired{InputRequired: &pb.InputRequired{State: make([]byte, 100_000)}}})(stream)
		}
		return saying(strings.Repeat("x", 12*mib))(stream)
	}, &pb.Tool{Name: "twice"})
	r.Legacy("tools/call", `"name":"twice"`).Answer().Succeeded()
}
