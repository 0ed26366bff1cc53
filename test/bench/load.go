//go:build linux

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/test/bench/internal/work"
)

const connections = 64

// request is a 2026-07-28 request as it goes on the wire. members end with a comma.
func (s *server) request(method, name, members string) []byte {
	return s.requestWith("{}", method, name, members)
}

func (s *server) requestWith(capabilities, method, name, members string) []byte {
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":{%s"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",`+
		`"io.modelcontextprotocol/clientCapabilities":%s,"io.modelcontextprotocol/clientInfo":{"name":"bench","version":"1"}}}}`, method, members, capabilities)
	if name != "" {
		name = "Mcp-Name: " + name + "\r\n"
	}
	return fmt.Appendf(nil, "POST /mcp HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"+
		"Mcp-Protocol-Version: 2026-07-28\r\nMcp-Method: %s\r\n%s%sContent-Length: %d\r\n\r\n%s", s.address, method, name, s.headers, len(body), body)
}

// connection is a client without the goroutines of net/http's.
type connection struct {
	*net.TCPConn
	reader *bufio.Reader
	body   bytes.Buffer
}

func (s *server) connect() *connection {
	conn := must(net.Dial("tcp", s.address)).(*net.TCPConn)
	// A reset frees the port at once.
	check(conn.SetLinger(0))
	return &connection{TCPConn: conn, reader: bufio.NewReader(conn)}
}

func (c *connection) send(request []byte) *http.Response {
	must(c.Write(request))
	return must(http.ReadResponse(c.reader, nil))
}

// exchange returns the response's body, which is good until the next one.
func (c *connection) exchange(request []byte) []byte {
	response := c.send(request)
	defer response.Body.Close()
	c.body.Reset()
	must(c.body.ReadFrom(response.Body))
	if response.StatusCode != http.StatusOK {
		check(fmt.Errorf("%s: %.300s", response.Status, &c.body))
	}
	return c.body.Bytes()
}

// job is a request, and the answer that every repeat of it must get.
type job struct {
	*server
	request []byte
	// answer has been checked in full. Only its first stable bytes repeat.
	answer []byte
	stable int
	open   []*connection
}

type result struct {
	Content []struct {
		Text string `json:"text"`
	} `json:"content"`
	Structured jsontext.Value `json:"structuredContent"`
	Tools      []struct{}     `json:"tools"`
}

func (s *server) newJob(request []byte) (*job, result) {
	c := s.connect()
	defer c.Close()
	j := &job{server: s, request: request, answer: c.exchange(request)}
	j.stable = len(j.answer)
	var message struct {
		Result result `json:"result"`
	}
	_ = json.Unmarshal(j.answer, &message) // The caller finds the result empty.
	return j, message.Result
}

// call is the job of a tool whose text is want. The floor sends that text alone.
func (s *server) call(tool, want string) *job {
	j, got := s.newJob(s.request("tools/call", tool, fmt.Sprintf(`"name":%q,"arguments":%s,`, tool, work.Arguments)))
	structured := jsontext.Value(want).Kind() == '{'
	if string(j.answer) != want && (len(got.Content) != 1 || got.Content[0].Text != want || structured && string(got.Structured) != want) {
		check(fmt.Errorf("%s answers %s with %.300s", s.name, tool, j.answer))
	}
	return j
}

func (s *server) smallCall() *job { return s.call(work.Tool, work.Answer) }

// page is the job of a full page of tools. Its cursor differs each time.
func (s *server) page() *job {
	j, got := s.newJob(s.request("tools/list", "", ""))
	if j.stable = bytes.Index(j.answer, []byte(`"nextCursor"`)); len(got.Tools) != 100 || j.stable < 0 {
		check(fmt.Errorf("%s lists %.300s", s.name, j.answer))
	}
	return j
}

func (j *job) do(c *connection) {
	if got := c.exchange(j.request); len(got) != len(j.answer) || !bytes.Equal(got[:j.stable], j.answer[:j.stable]) {
		check(fmt.Errorf("%s answers %.300s", j.name, got))
	}
}

// pool returns count connections, which stay open.
func (j *job) pool(count int) []*connection {
	for len(j.open) < count {
		c := j.connect()
		j.do(c)
		j.open = append(j.open, c)
	}
	return j.open[:count]
}

func (j *job) close() {
	for _, c := range j.open {
		check(c.Close())
	}
}

// flood repeats the job on each of the connections for a time, and returns how often it was done.
func (j *job) flood(connections int, span time.Duration) int {
	var done atomic.Int64
	var workers sync.WaitGroup
	pool, end := j.pool(connections), time.Now().Add(span)
	for _, c := range pool {
		workers.Go(func() {
			for time.Now().Before(end) {
				j.do(c)
				done.Add(1)
			}
		})
	}
	workers.Wait()
	return int(done.Load())
}

// pace starts the job at a fixed rate, however slow the answers are, and returns
// the latencies in microseconds. The wait for a free connection counts.
func (j *job) pace(rate float64, span time.Duration) []float64 {
	total := int(rate * span.Seconds())
	starts, took := make(chan time.Time, total), make([][]float64, connections)
	var workers sync.WaitGroup
	for i, c := range j.pool(connections) {
		workers.Go(func() {
			for start := range starts {
				j.do(c)
				took[i] = append(took[i], time.Since(start).Seconds()*1e6)
			}
		})
	}
	began := time.Now()
	for n := range total {
		time.Sleep(time.Until(began.Add(time.Duration(float64(n) / rate * float64(time.Second)))))
		starts <- time.Now()
	}
	close(starts)
	workers.Wait()
	return slices.Concat(took...)
}

// listener is an acknowledged subscription.
type listener struct {
	*connection
	events *bufio.Reader
}

func (s *server) listen(uri string) *listener {
	l := &listener{connection: s.connect()}
	request := s.request("subscriptions/listen", "", fmt.Sprintf(`"notifications":{"resourceSubscriptions":[%q]},`, uri))
	l.events = bufio.NewReaderSize(l.send(request).Body, 512) //nolint:bodyclose // The connection is closed instead.
	l.hear("notifications/subscriptions/acknowledged")
	return l
}

// hear reads the next message, which must hold want.
func (l *listener) hear(want string) {
	check(l.SetReadDeadline(time.Now().Add(time.Minute)))
	for {
		if line := must(l.events.ReadSlice('\n')); bytes.HasPrefix(line, []byte("data:")) {
			if !bytes.Contains(line, []byte(want)) {
				check(fmt.Errorf("a listener heard %s, not %s", line, want))
			}
			return
		}
	}
}
