package fronttest

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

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
		lines := bufio.NewScanner(body)
		lines.Buffer(nil, 64<<20)
		for lines.Scan() {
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

// Line returns the next line that is not empty, or at the end the empty string.
func (r *Response) Line() string {
	r.t.Helper()
	return Receive(r.t, r.lines)
}

// Next returns the next message. At the end of the response its Text is empty.
func (r *Response) Next() Message {
	r.t.Helper()
	for {
		line := r.Line()
		if strings.HasPrefix(line, ":") || strings.HasPrefix(line, "event:") {
			continue
		}
		m := Message{t: r.t, Text: strings.TrimPrefix(line, "data: ")}
		_ = json.Unmarshal([]byte(m.Text), &m) // A batch or an endpoint has only its text.
		return m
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

// Is checks the status.
func (r *Response) Is(status int) *Response {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("the status is %d, want %d: %.500s", r.Status, status, r.Line())
	}
	return r
}

// Message is a message of the server's.
type Message struct {
	// Text is the message as it was written.
	Text   string         `json:"-"`
	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
	Result struct {
		IsError      bool   `json:"isError"`
		NextCursor   string `json:"nextCursor"`
		RequestState string `json:"requestState"`
		// InputRequests are only their keys.
		InputRequests map[string]struct{} `json:"inputRequests"`
		Tools         []struct {
			Name string `json:"name"`
		} `json:"tools"`
	} `json:"result"`
	Error struct {
		Code int `json:"code"`
	} `json:"error"`

	t testing.TB
}

// Has checks that the text holds each part.
func (m Message) Has(parts ...string) Message {
	m.t.Helper()
	for _, part := range parts {
		if !strings.Contains(m.Text, part) {
			m.t.Fatalf("%.300s\nis not in\n%.2000s", part, m.Text)
		}
	}
	return m
}

// Lacks checks that there is a message, and that it holds none of the parts.
func (m Message) Lacks(parts ...string) Message {
	m.t.Helper()
	for _, part := range parts {
		if m.Text == "" || strings.Contains(m.Text, part) {
			m.t.Fatalf("%.300s\nmust not be in\n%.2000s", part, m.Text)
		}
	}
	return m
}

// Succeeded checks that it is a result, and no tool error, that holds each part.
func (m Message) Succeeded(parts ...string) Message {
	m.t.Helper()
	return m.Has(`"result":`).Lacks(`"isError":true`).Has(parts...)
}

// ToolError checks that it is a tool error that holds each part.
func (m Message) ToolError(parts ...string) Message {
	m.t.Helper()
	return m.Has(`"isError":true`).Has(parts...)
}

// Failed checks that it is an error with this code, that holds each part.
func (m Message) Failed(code int, parts ...string) Message {
	m.t.Helper()
	if m.Error.Code != code {
		m.t.Fatalf("want the error %d, got %.2000s", code, m.Text)
	}
	return m.Has(parts...)
}

// IsEnd checks that the response has ended.
func (m Message) IsEnd() {
	m.t.Helper()
	if m.Text != "" {
		m.t.Fatalf("want the end of the response, got %.2000s", m.Text)
	}
}
