package fleet_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/mcpfront/mcpfront/test/testenv"
)

// client speaks MCP 2026-07-28. It never retries, and shares no connection
// between requests, so every failure that it sees is the server's.
type client struct {
	address string
	header  http.Header
	// transport is nil for the plain one.
	transport *http.Transport
}

var plainTransport = &http.Transport{DisableKeepAlives: true}

type object = map[string]any

// message is any JSON-RPC message of the server's.
type message struct {
	Method string `json:"method"`
	Params struct {
		URI string `json:"uri"`
	} `json:"params"`
	Result *result `json:"result"`
	Error  *struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
}

type result struct {
	ResultType string `json:"resultType"`
	IsError    bool   `json:"isError"`
	Content    []struct {
		Text string `json:"text"`
	} `json:"content"`
	Answer        answer              `json:"structuredContent"`
	Tools         []tool              `json:"tools"`
	NextCursor    string              `json:"nextCursor"`
	RequestState  string              `json:"requestState"`
	InputRequests map[string]struct{} `json:"inputRequests"`
}

type tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// answer is what every tool of ./backend returns.
type answer struct {
	Backend string `json:"backend"`
	Release string `json:"release"`
}

// post sends a request with the id 1, or a notification.
func (c client) post(ctx context.Context, method string, params object) (*http.Response, error) {
	full := object{"_meta": object{
		"io.modelcontextprotocol/protocolVersion":    "2026-07-28",
		"io.modelcontextprotocol/clientInfo":         object{"name": "fleet-test", "version": "1"},
		"io.modelcontextprotocol/clientCapabilities": object{"elicitation": object{}},
	}}
	maps.Copy(full, params)
	envelope := object{"jsonrpc": "2.0", "method": method, "params": full}
	if !strings.HasPrefix(method, "notifications/") {
		envelope["id"] = 1
	}
	body, err := json.Marshal(envelope)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+c.address+"/mcp", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, c.header)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	request.Header.Set("Mcp-Protocol-Version", "2026-07-28")
	request.Header.Set("Mcp-Method", method)
	if name, ok := params["name"].(string); ok {
		request.Header.Set("Mcp-Name", name)
	}
	if c.transport != nil {
		return c.transport.RoundTrip(request)
	}
	return plainTransport.RoundTrip(request)
}

// messages reads a response that is either JSON or an event stream.
func messages(body io.Reader) iter.Seq[message] {
	return func(yield func(message) bool) {
		lines := bufio.NewScanner(body)
		lines.Buffer(nil, 16<<20)
		for lines.Scan() {
			var m message
			if json.Unmarshal(bytes.TrimPrefix(lines.Bytes(), []byte("data:")), &m) == nil && !yield(m) {
				return
			}
		}
	}
}

// request returns a result. A tool's error is an error too.
func (c client) request(method string, params object) (result, error) {
	ctx, cancel := context.WithTimeout(context.Background(), testenv.Patience)
	defer cancel()
	response, err := c.post(ctx, method, params)
	if err != nil {
		return result{}, err
	}
	defer response.Body.Close()
	for m := range messages(response.Body) {
		switch {
		case m.Error != nil:
			return result{}, fmt.Errorf("%s: error %d: %s", response.Status, m.Error.Code, m.Error.Message)
		case m.Result != nil && m.Result.IsError:
			return result{}, fmt.Errorf("tool error: %v", m.Result.Content)
		case m.Result != nil:
			return *m.Result, nil
		}
	}
	return result{}, errors.New(response.Status + " without a result")
}

func (c client) call(name string, arguments object) (answer, error) {
	r, err := c.request("tools/call", object{"name": name, "arguments": arguments})
	return r.Answer, err
}

// callLater makes a call in the background.
func (c client) callLater(name string, arguments object) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := c.call(name, arguments)
		done <- err
	}()
	return done
}

// lists returns an error unless the first page of tools has exactly these names.
func (c client) lists(names ...string) error {
	r, err := c.request("tools/list", nil)
	if got := r.toolNames(); err == nil && !slices.Equal(got, names) {
		return fmt.Errorf("%s lists %q, want %q", c.address, got, names)
	}
	return err
}

func (r result) toolNames() (names []string) {
	for _, tool := range r.Tools {
		names = append(names, tool.Name)
	}
	return names
}
