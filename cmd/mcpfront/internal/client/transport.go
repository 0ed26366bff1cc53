package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// transport adds the token, and remembers how the latest request failed: the
// SDK's errors bury that.
type transport struct {
	endpoint *url.URL
	token    string

	mu      sync.Mutex
	failure error
}

func (t *transport) client() *http.Client { return &http.Client{Transport: t} }

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	if id, aboutTask := request.Context().Value(taskIDKey{}).(string); aboutTask {
		request.Header.Set("Mcp-Name", id)
	}
	if t.token != "" && request.URL.Host == t.endpoint.Host && request.URL.Scheme == t.endpoint.Scheme {
		request.Header.Set("Authorization", "Bearer "+t.token)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	var failure error
	if err != nil {
		failure = fmt.Errorf("cannot reach %s: %w", t.endpoint.Host, err)
	} else if response.StatusCode >= http.StatusBadRequest {
		failure = t.refusal(response)
	}
	if request.Method != http.MethodDelete {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.failure = failure
	}
	return response, err
}

// unavailable returns the latest failure if it was a 503, or else nil. A frontend that is
// starting holds each request before it answers so, and the SDK then tries an older handshake.
func (t *transport) unavailable() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if refused, answered := errors.AsType[*httpError](t.failure); answered && refused.status == http.StatusServiceUnavailable {
		return refused
	}
	return nil
}

// explain turns an error of the SDK into one sentence.
func (t *transport) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	refused, answered := errors.AsType[*httpError](t.failure)
	rpc, fromServer := errors.AsType[*jsonrpc.Error](err)
	switch {
	case t.failure != nil && (!answered || refused.status == http.StatusUnauthorized):
		return t.failure
	case fromServer && rpc.Code == mcp.CodeMissingRequiredClientCapabilities:
		return fmt.Errorf("%s; to answer a tool's questions, run this on a terminal or with --yes", printable(rpc.Message))
	case fromServer && rpc.Message != rejectedByTransport && answered:
		return fmt.Errorf("%s (JSON-RPC error %d)", t.quote(rpc.Message), rpc.Code)
	case fromServer && rpc.Message != rejectedByTransport:
		return fmt.Errorf("%s (JSON-RPC error %d)", printable(rpc.Message), rpc.Code)
	case t.failure != nil:
		return t.failure
	}
	return err
}

// rejectedByTransport is the JSON-RPC error that the SDK makes up for an HTTP failure.
const rejectedByTransport = "rejected by transport"
