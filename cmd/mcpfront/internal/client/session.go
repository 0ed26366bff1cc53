// Package client is the small MCP client behind the tools, call and listen commands.
package client

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	connectTimeout = 15 * time.Second
	maxEventBytes  = 256 << 20
)

// Client talks to one server, of any revision.
type Client struct {
	URL     string
	Token   string
	Version string
	// JSON prints what the server sent, as one line.
	JSON bool

	In io.Reader
	// Out gets results, and Err all else.
	Out, Err io.Writer
}

// session is one connection. The SDK speaks the protocol, but it decodes some
// numbers as floats, so all that is shown comes from its transcript instead.
type session struct {
	*mcp.ClientSession
	http     *transport
	notified func(message)

	mu   sync.Mutex
	last jsontext.Value
}

type message struct {
	ID     jsontext.Value `json:"id,omitzero"`
	Method string         `json:"method"`
	Params jsontext.Value `json:"params,omitzero"`
	Result jsontext.Value `json:"result,omitzero"`
}

// lenient reads other people's servers as they are.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func (c *Client) sdk(options mcp.ClientOptions) *mcp.Client {
	options.Capabilities = &mcp.ClientCapabilities{}
	options.Capabilities.AddExtension(tasksExtension, nil)
	return mcp.NewClient(&mcp.Implementation{Name: "mcpfront", Version: c.Version}, &options)
}

// connect opens a session that ends with ctx. If notified is set, it gets each
// notification, in order.
func (c *Client) connect(ctx context.Context, sdk *mcp.Client, notified func(message)) (*session, error) {
	endpoint, err := url.Parse(c.URL)
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, fmt.Errorf("%w: --url must look like http://127.0.0.1:9000/mcp", ErrArguments)
	}
	s := &session{http: &transport{endpoint: endpoint, token: strings.TrimSpace(c.Token)}, notified: notified}
	var wire mcp.Transport = &mcp.StreamableClientTransport{
		Endpoint: c.URL, HTTPClient: s.http.client(), MaxEventSize: maxEventBytes, DisableStandaloneSSE: notified == nil,
	}
	if strings.HasSuffix(endpoint.Path, "/sse") {
		wire = &mcp.SSEClientTransport{Endpoint: c.URL, HTTPClient: s.http.client()}
	}
	// An HTTP+SSE stream lives as long as the context that opened it.
	ctx, giveUp := context.WithCancelCause(ctx)
	timeout := fmt.Errorf("%s did not answer within %s", endpoint.Host, connectTimeout)
	defer time.AfterFunc(connectTimeout, func() { giveUp(cmp.Or(s.http.unavailable(), timeout)) }).Stop()
	if s.ClientSession, err = sdk.Connect(ctx, &mcp.LoggingTransport{Transport: wire, Writer: s}, nil); err != nil {
		return nil, s.http.explain(ctx, err)
	}
	return s, nil
}

// Write takes one line of the transcript.
func (s *session) Write(line []byte) (int, error) {
	var received message
	if text, ok := bytes.CutPrefix(line, []byte("read: ")); ok && json.Unmarshal(text, &received, lenient) == nil {
		s.receive(received)
	}
	return len(line), nil
}

func (s *session) receive(received message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if received.Result != nil {
		s.last = received.Result
	} else if received.ID == nil && s.notified != nil {
		s.notified(received)
	}
}

// result returns the answer to the latest request, as it was sent.
func (s *session) result() jsontext.Value {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last
}

func (s *session) close() { _ = s.Close() }
