package rpc

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mcpfront/mcpfront/backends/internal/source"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	eventStream = "text/event-stream"
	// maxErrorBody is how much of a refusal is read, and maxErrorText how much of its text is passed on.
	maxErrorBody = 64 << 10
	maxErrorText = 200
	maxRedirects = 5
)

var dialer = &net.Dialer{Timeout: 5 * time.Second}

// Web makes HTTP requests to one server.
type Web struct {
	url    *url.URL
	access *source.Access
	tls    *tls.Config
	client *http.Client
}

// NewWeb returns the way to the server at a URL. Each request gets the headers of access, in place of any others
// of their names. Its connections take turns among the host's addresses, and are replaced at each refresh.
func NewWeb(endpoint *url.URL, access *source.Access, config *tls.Config, refresh time.Duration) *Web {
	w := &Web{url: endpoint, access: access, tls: config}
	w.client = &http.Client{CheckRedirect: w.checkRedirect, Transport: source.NewTransport(dialer.DialContext, config, refresh)}
	return w
}

// pinning returns a context for the request that opens a session, and a function for once that has succeeded. The
// Web that it returns keeps to the address which has the session, for as long as that takes connections. It must be closed.
func (w *Web) pinning(ctx context.Context) (_ context.Context, pinned func() *Web) {
	var address string
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) { address = got.Conn.RemoteAddr().String() }})
	return ctx, func() *Web {
		dial := func(ctx context.Context, network, host string) (net.Conn, error) {
			if conn, err := dialer.DialContext(ctx, network, address); err == nil {
				return conn, nil
			}
			return dialer.DialContext(ctx, network, host)
		}
		own := *w
		own.client = &http.Client{CheckRedirect: w.checkRedirect, Transport: source.PlainTransport(dial, w.tls)}
		return &own
	}
}

// Close closes the HTTP connections that are idle.
func (w *Web) Close() { w.client.CloseIdleConnections() }

// checkOrigin keeps the headers, which may hold secrets, from going anywhere but to the configured server.
func (w *Web) checkOrigin(target *url.URL) error {
	if target.Scheme != w.url.Scheme || !strings.EqualFold(target.Host, w.url.Host) {
		return fmt.Errorf("the server points to %s://%s, which is not the host of url", target.Scheme, target.Host)
	}
	return nil
}

func (w *Web) checkRedirect(next *http.Request, via []*http.Request) error {
	if w.checkOrigin(next.URL) != nil || next.Method != via[0].Method || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// Sender is on whose behalf an HTTP request is made, with the headers that it has so far.
type Sender struct {
	http.Header
	// Call has the headers of a client's call. It is nil for a request of the adapter's own.
	Call *pb.Call
}

// do makes a request with its sender's credentials. It returns a response only if its status is a success.
func (w *Web) do(ctx context.Context, method string, target *url.URL, from Sender, body []byte) (response *http.Response, err error) {
	if from.Call != nil {
		w.access.Sign(from.Header, from.Call)
		return w.exchange(ctx, method, target, from.Header, body)
	}
	noToken := w.access.Own(ctx, func(own http.Header) (unauthorized bool) {
		maps.Copy(from.Header, own)
		response, err = w.exchange(ctx, method, target, from.Header, body) //nolint:bodyclose // The caller closes it.
		return Status(err) == http.StatusUnauthorized
	})
	if noToken != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotSent, noToken)
	}
	return response, err
}

func (w *Web) exchange(ctx context.Context, method string, target *url.URL, header http.Header, body []byte) (*http.Response, error) {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotSent, withoutURL(err))
	}
	maps.Copy(request.Header, header)
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	response, err := w.client.Do(request)
	switch {
	case err != nil && !connected.Load():
		return nil, fmt.Errorf("%w: %w", ErrNotSent, withoutURL(err))
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrLost, withoutURL(err))
	case response.StatusCode >= http.StatusMultipleChoices:
		defer response.Body.Close()
		return nil, newStatusError(response)
	}
	return response, nil
}

// withoutURL keeps the URL's query, which often holds a key, out of an error.
func withoutURL(err error) error {
	if named, ok := errors.AsType[*url.Error](err); ok {
		return named.Err
	}
	return err
}

func mediaType(response *http.Response) string {
	name, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return name
}

// StatusError is a response whose status is no success.
type StatusError struct {
	Status int
	// answer is the JSON-RPC error in its body, or nil.
	answer *Error
	// detail is the start of a body of plain text, or where a redirect leads.
	detail string
}

func newStatusError(response *http.Response) *StatusError {
	e := &StatusError{Status: response.StatusCode}
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody)) // The status is enough.
	if target, err := response.Location(); err == nil && e.Status < http.StatusBadRequest {
		e.detail = fmt.Sprintf("redirect not followed to %s://%s%s", target.Scheme, target.Host, target.EscapedPath())
	} else if messages, _ := parse(body); len(messages) == 1 && messages[0].Error != nil {
		e.answer = messages[0].Error
	} else if mediaType(response) == "text/plain" && e.Status == http.StatusBadRequest {
		e.detail = strings.ToValidUTF8(string(bytes.TrimSpace(body[:min(len(body), maxErrorText)])), "")
	}
	return e
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("HTTP %d %s", e.Status, http.StatusText(e.Status))
	if e.answer != nil {
		return text + ": " + e.answer.Error()
	} else if e.detail != "" {
		return text + ": " + e.detail
	}
	return text
}

// Unwrap returns the JSON-RPC error. Without one, a server that broke may have run the request.
func (e *StatusError) Unwrap() error {
	if e.answer != nil {
		return e.answer
	} else if e.Status >= http.StatusInternalServerError {
		return ErrLost
	}
	return nil
}

// Status returns the HTTP status of an error, or zero.
func Status(err error) int {
	if refusal, ok := errors.AsType[*StatusError](err); ok {
		return refusal.Status
	}
	return 0
}

// DidNotRun reports whether an error proves that the server did not act on a request.
func DidNotRun(err error) bool {
	return errors.Is(err, ErrNotSent) || Status(err) != 0 && Status(err) < http.StatusInternalServerError
}

// header returns a copy of a sender, with the headers of an HTTP request. The zero sender stands for [Options.Sender].
func (c *Conn) header(from Sender, accept string) Sender {
	if from.Header == nil {
		from = c.options.Sender()
	}
	header := Sender{http.Header{}, from.Call}
	maps.Copy(header.Header, from.Header)
	header.Set("Accept", accept)
	if version := *c.version.Load(); version != "" {
		header.Set("Mcp-Protocol-Version", version)
	}
	return header
}

// postHeader returns the headers for sending a message. p is nil for one that gets no answer.
func (c *Conn) postHeader(p *Pending, from Sender) Sender {
	header := c.header(from, "application/json, "+eventStream)
	header.Set("Content-Type", "application/json")
	if p != nil && c.modern() {
		header.Set("Mcp-Method", p.method)
	}
	if p != nil && p.repeatable {
		// With this key and no value, net/http sends no header but may repeat the request.
		header.Header["Idempotency-Key"] = nil
	}
	return header
}

// discard reads a short body to its end, so that its HTTP connection can be used again.
func discard(response *http.Response) {
	if response.ContentLength > 0 {
		_, _ = io.CopyN(io.Discard, response.Body, maxErrorBody)
	}
	response.Body.Close()
}
