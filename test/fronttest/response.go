package fronttest

import (
	"bufio"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/test/testenv"
)

const maxLineBytes = 64 << 20

// Response is read line by line, whether it is JSON or an event stream.
type Response struct {
	Status int
	Header http.Header
	// Close closes the connection, as the end of the test does.
	Close func()

	t     testing.TB
	lines chan string
}

func newResponse(t testing.TB, response *http.Response) *Response {
	r := NewLines(t, response.Body)
	r.Status, r.Header = response.StatusCode, response.Header
	return r
}

// NewLines reads any stream of lines, such as a standard output.
func NewLines(t testing.TB, body io.ReadCloser) *Response {
	r := &Response{t: t, lines: make(chan string), Close: func() { _ = body.Close() }}
	t.Cleanup(r.Close)
	go func() {
		defer close(r.lines)
		defer r.Close()
		for lines := scanLines(body); lines.Scan(); {
			if lines.Text() == "" {
				continue
			}
			select {
			case r.lines <- lines.Text():
			case <-t.Context().Done():
				return
			}
		}
	}()
	return r
}

func scanLines(body io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxLineBytes)
	return lines
}

// Line returns the next line that is not empty, or at the end the empty string.
func (r *Response) Line() string {
	r.t.Helper()
	return Receive(r.t, r.lines)
}

// Next returns the next message. At the end of the response its Text is empty.
func (r *Response) Next() Message {
	r.t.Helper()
	// The comments that keep a stream alive do not prolong the wait.
	for deadline := time.After(testenv.Patience); ; {
		select {
		case line := <-r.lines:
			if m, ok := parseMessage(r.t, line); ok {
				return m
			}
		case <-deadline:
			r.t.Fatal("no message arrived")
		}
	}
}

// Answer skips notifications and requests, and returns the next response.
func (r *Response) Answer() Message {
	r.t.Helper()
	for {
		if m := r.Next(); m.Method == "" {
			return m
		}
	}
}

// Hear skips other messages until a notification has this method and URI. A list's change has no URI.
func (r *Response) Hear(method, uri string) {
	r.t.Helper()
	for m := r.Next(); m.Method != method || m.Params.URI != uri; m = r.Next() {
		if m.Method == "" {
			r.t.Fatalf("the stream ended before %s %s", method, uri)
		}
	}
}

// Is checks the status.
func (r *Response) Is(status int) *Response {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("the status is %d, want %d: %.500s", r.Status, status, r.Line())
	}
	return r
}
