package fronttest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

// plainTransport keeps no connection, so that none outlives its test.
var plainTransport = &http.Transport{DisableKeepAlives: true}

// Client writes requests out by hand. It never retries. Its With methods return a changed copy.
type Client struct {
	T      testing.TB
	URL    string
	Header http.Header
	// Capabilities are declared in 2026-07-28 requests. Default: none.
	Capabilities string
	// Meta holds further members of their _meta, such as `"progressToken":1`.
	Meta string
	// ID is that of their requests. Default: 1.
	ID string
	// Transport makes the connections. Default: a new one for each request.
	Transport *http.Transport
}

// NewClient returns a client of the MCP endpoint at url.
func NewClient(t testing.TB, url string) Client { return Client{T: t, URL: url, Header: http.Header{}} }

// With sets a header in place of the usual one. The empty value leaves it out.
func (c Client) With(name, value string) Client {
	c.Header = c.Header.Clone()
	c.Header.Set(name, value)
	return c
}

// WithHeaders is [Client.With] for several headers.
func (c Client) WithHeaders(header http.Header) Client {
	c.Header = c.Header.Clone()
	maps.Copy(c.Header, header)
	return c
}

// WithToken sends a bearer token.
func (c Client) WithToken(token string) Client { return c.With("Authorization", "Bearer "+token) }

// WithPath puts path in place of the URL's.
func (c Client) WithPath(path string) Client {
	c.URL = strings.Join(strings.SplitN(c.URL, "/", 4)[:3], "/") + path
	return c
}

// Do sends any HTTP request, and returns once the response's header has come.
func (c Client) Do(method, body string) *Response {
	c.T.Helper()
	response, err := c.Try(c.T.Context(), method, body)
	Check(c.T, err)
	return response
}

// Try is [Client.Do] for a request that may fail, or is sent from another goroutine.
func (c Client) Try(ctx context.Context, method, body string) (*Response, error) {
	response, err := c.roundTrip(ctx, method, body) //nolint:bodyclose // The Response closes it.
	if err != nil {
		return nil, err
	}
	return newResponse(c.T, response), nil
}

func (c Client) transport() *http.Transport { return cmp.Or(c.Transport, plainTransport) }

func (c Client) roundTrip(ctx context.Context, method, body string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URL, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	maps.Copy(request.Header, c.Header)
	maps.DeleteFunc(request.Header, func(_ string, values []string) bool { return values[0] == "" })
	request.Host = request.Header.Get("Host")
	return c.transport().RoundTrip(request)
}

// Post sends a body as it is.
func (c Client) Post(body string) *Response {
	c.T.Helper()
	return c.Do(http.MethodPost, body)
}

// Modern returns the body of a 2026-07-28 request whose params have the given
// members, such as `"name":"echo"`, and the client with the headers that it needs.
func (c Client) Modern(method, members string) (Client, string) {
	meta := `"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":` + cmp.Or(c.Capabilities, "{}")
	params := join(members, `"_meta":{`+join(meta, c.Meta)+"}")
	var named struct {
		Name string `json:"name"`
		URI  string `json:"uri"`
		Task string `json:"taskId"`
	}
	_ = json.Unmarshal([]byte("{"+members+"}"), &named) // A test may send what cannot be read.
	given := c.Header
	c.Header = http.Header{"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {method}, "Mcp-Name": {named.Name + named.URI + named.Task}}
	maps.Copy(c.Header, given)
	return c, Envelope(cmp.Or(c.ID, "1"), method, params)
}

// Send sends what [Client.Modern] returns.
func (c Client) Send(method, members string) *Response {
	c.T.Helper()
	c, body := c.Modern(method, members)
	return c.Post(body)
}

// Legacy sends a message with no _meta.
func (c Client) Legacy(method, members string) *Response {
	c.T.Helper()
	return c.Post(Envelope(cmp.Or(c.ID, "1"), method, members))
}

// Envelope is a request, or for a notification's method one with no id.
func Envelope(id, method, members string) string {
	if strings.HasPrefix(method, "notifications/") {
		return fmt.Sprintf(`{"jsonrpc":"2.0","method":%q,"params":{%s}}`, method, members)
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":%q,"params":{%s}}`, id, method, members)
}

func join(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "," + b
}
