package fronttest

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Message is a message of the server's.
type Message struct {
	// Text is the message as it was written.
	Text   string         `json:"-"`
	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
	Params struct {
		URI string `json:"uri"`
	} `json:"params"`
	Result struct {
		ResultType   string         `json:"resultType"`
		Structured   jsontext.Value `json:"structuredContent"`
		IsError      bool           `json:"isError"`
		NextCursor   string         `json:"nextCursor"`
		RequestState string         `json:"requestState"`
		TaskID       string         `json:"taskId"`
		Status       string         `json:"status"`
		// InputRequests are only their keys.
		InputRequests map[string]struct{} `json:"inputRequests"`
		Tools         []Tool              `json:"tools"`
	} `json:"result"`
	Error struct {
		Code int `json:"code"`
	} `json:"error"`

	t testing.TB
}

// Tool is an entry of a list of tools.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// parseMessage reads a line of a response, unless it is an event stream's comment, or an event's name or id.
func parseMessage(t testing.TB, line string) (m Message, ok bool) {
	if strings.HasPrefix(line, ":") || strings.HasPrefix(line, "event:") || strings.HasPrefix(line, "id:") {
		return m, false
	}
	m = Message{t: t, Text: strings.TrimPrefix(line, "data: ")}
	_ = json.Unmarshal([]byte(m.Text), &m) // A batch or an endpoint has only its text.
	return m, true
}

// ToolNames returns the names in a list of tools.
func (m Message) ToolNames() (names []string) {
	for _, tool := range m.Result.Tools {
		names = append(names, tool.Name)
	}
	return names
}

// Has checks that the text holds each part.
func (m Message) Has(parts ...string) Message {
	m.t.Helper()
	Check(m.t, missing(m.Text, parts))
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
