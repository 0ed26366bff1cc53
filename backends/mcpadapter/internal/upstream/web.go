package upstream

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcpfront/mcpfront/internal/budget"
)

// ownHeaders belong to the hop to the server, whatever the client sent.
var ownHeaders = []string{"Accept", "Accept-Encoding", "Connection", "Content-Encoding", "Content-Length", "Content-Type", "Host", "Last-Event-Id", "Te", "Upgrade"}

// callRefusals are the statuses that concern one request, not the session.
var callRefusals = []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestEntityTooLarge, http.StatusTooManyRequests}

// web makes a session's HTTP requests. For Streamable HTTP it is also the tap.
type web struct {
	session    *Session
	base       *http.Transport
	origin     *url.URL
	streamable bool
	// refusesPOST is the sign of a server that may speak HTTP+SSE.
	refusesPOST atomic.Bool
}

func newWeb(s *Session, streamable bool) *web {
	origin, _ := url.Parse(s.config.URL) // It has been validated.
	return &web{session: s, origin: origin, streamable: streamable, base: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 5 * time.Second}).DialContext,
		TLSClientConfig:     s.config.TLS.Clone(),
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     time.Minute,
	}}
}

func (w *web) client() *http.Client { return &http.Client{Transport: w} }

func (w *web) RoundTrip(request *http.Request) (*http.Response, error) {
	// A redirect, or an HTTP+SSE endpoint event, must not take the headers elsewhere.
	if request.URL.Scheme != w.origin.Scheme || !strings.EqualFold(request.URL.Host, w.origin.Host) {
		return nil, fmt.Errorf("the server points to %s://%s, which is not the host of url", request.URL.Scheme, request.URL.Host)
	}
	e := exchangeOf(request.Context())
	request = w.withHeaders(request, e)
	if err := e.restoreArguments(request); err != nil {
		return nil, err
	}
	response, err := w.base.RoundTrip(request)
	if request.Method == http.MethodPost {
		w.note(e, response, err)
	}
	if err != nil || !w.streamable {
		return response, err
	}
	// The SDK would end the whole session for one caller's credentials.
	if e != nil && slices.Contains(callRefusals, response.StatusCode) {
		return nil, errors.Join(public("the server refused the request: %s", http.StatusText(response.StatusCode)), response.Body.Close())
	}
	if err := w.tap(response, e); err != nil {
		return nil, err
	}
	return response, nil
}

func (w *web) withHeaders(request *http.Request, e *exchange) *http.Request {
	request = request.Clone(request.Context())
	if e != nil {
		for name, values := range e.header {
			if !strings.HasPrefix(name, "Mcp-") && !slices.Contains(ownHeaders, name) {
				request.Header[name] = values
			}
		}
	}
	for name, value := range w.session.config.Headers {
		request.Header.Set(name, value)
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return request
}

// note records what the fate of a POST proves.
func (w *web) note(e *exchange, response *http.Response, err error) {
	network, _ := errors.AsType[*net.OpError](err)
	unreachable := network != nil && network.Op == "dial"
	if err == nil {
		w.refusesPOST.Store(slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, response.StatusCode))
	}
	if e != nil && (unreachable || err == nil && response.StatusCode == http.StatusNotFound) {
		e.undelivered.Store(true)
	}
}

func (w *web) tap(response *http.Response, e *exchange) error {
	ctx, limit := response.Request.Context(), w.session.config.MaxMessageBytes
	observe := func(data []byte) []byte { return w.observe(data, e) }
	if mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); mediaType == "text/event-stream" {
		events := &eventTap{
			ReadCloser: response.Body, observe: observe, limit: limit, overflow: w.session.end,
			ctx: ctx, exchange: e, room: e.room().Growing(budget.Adapted, limit),
		}
		if e != nil {
			events.overflow = e.cancel
		}
		response.Body = events
		return nil
	}
	defer response.Body.Close()
	body, err := e.room().Read(ctx, budget.Adapted, response.Body, response.ContentLength, limit)
	if errors.Is(err, budget.ErrNoRoom) {
		e.cancel(err)
	}
	if err != nil {
		return err
	}
	if len(body) > limit {
		return tooLarge(limit)
	}
	response.Body = io.NopCloser(bytes.NewReader(observe(body)))
	return nil
}

// observe shows the session a message, and returns what the SDK is to read in its place.
func (w *web) observe(data []byte, e *exchange) []byte {
	message, err := jsonrpc.DecodeMessage(data)
	if err != nil {
		return data
	}
	w.session.observe(message, e)
	if empty := standIn(message, e); empty != nil {
		data, _ = jsonrpc.EncodeMessage(empty) // All its parts were decoded from JSON.
	}
	return data
}
