package frontend_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

func TestAnswerComesInAFormThatTheClientAccepts(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	for accept, want := range map[string]string{
		"":                  "application/json",
		"*/*":               "application/json",
		"Application/JSON":  "application/json",
		"text/event-stream": "text/event-stream",
		"text/*;q=0.2":      "text/event-stream",
		"application/json;q=0.9, text/event-stream;q=0.1": "application/json",
		"application/json;q=0, */*":                       "text/event-stream",
	} {
		response := r.With("Accept", accept).Send("tools/call", `"name":"echo"`).Is(http.StatusOK)
		response.Answer().Succeeded()
		if got := response.Header.Get("Content-Type"); got != want {
			t.Errorf("Accept %q gets %s, want %s", accept, got, want)
		}
	}
	r.With("Accept", "text/html").Send("tools/list", "").Is(http.StatusNotAcceptable)
	r.With("Accept", "application/json").Send("subscriptions/listen", `"notifications":{}`).Is(http.StatusNotAcceptable)

	onlyJSON := r.With("Accept", "application/json")
	onlyJSON.Meta = `"progressToken":1`
	onlyJSON.Send("tools/call", `"name":"report"`).Next().Succeeded("reported")
}

func TestContentTypeMustBeJSON(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	r.With("Content-Type", "Application/JSON; charset=UTF-8").Call("echo", "{}").Succeeded()
	r.With("Content-Type", "text/plain").Send("tools/list", "").Is(http.StatusUnsupportedMediaType)
	r.With("Content-Encoding", "gzip").Send("tools/list", "").Is(http.StatusUnsupportedMediaType)
}

func TestPathsAndMethods(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	r.WithPath("/mcp/").Call("echo", "{}").Succeeded()
	r.WithPath("/mcp?x=1").Call("echo", "{}").Succeeded()
	r.With("Upgrade", "h2c").With("Connection", "Upgrade, HTTP2-Settings").With("HTTP2-Settings", "AAMAAABkAAQCAAAAAAIAAAAA").Call("echo", "{}").Succeeded()
	r.WithPath("/mcpx").Send("tools/list", "").Is(http.StatusNotFound).Answer().Has("MCP is at /mcp")
	r.WithPath("/mcp/none").Send("tools/list", "").Is(http.StatusNotFound).Answer().Has("no view")
	for _, method := range []string{http.MethodGet, http.MethodDelete, http.MethodPut} {
		if allow := r.Do(method, "").Is(http.StatusMethodNotAllowed).Header.Get("Allow"); allow != "POST" {
			t.Errorf("%s gets Allow %q", method, allow)
		}
	}
}

func TestIDsAndProgressTokensAreEchoedExactly(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	for _, id := range []string{`0`, `"12"`, `12`, `9007199254740993`, `-1`, `""`} {
		c := r.Client
		c.ID, c.Meta = id, `"progressToken":`+id
		response := c.Send("tools/call", `"name":"report"`)
		response.Next().Has(`"progressToken":` + id + ",")
		response.Answer().Succeeded(`"id":` + id + ",")
	}
}

func TestConcurrentRequestsWithOneIDGetTheirOwnAnswers(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	responses := make([]chan *fronttest.Response, 20)
	for i := range responses {
		responses[i] = make(chan *fronttest.Response, 1)
		c, body := r.Modern("tools/call", fmt.Sprintf(`"name":"echo","arguments":{"n":%d}`, i))
		go func() {
			response, _ := c.Try(t.Context(), http.MethodPost, body)
			responses[i] <- response
		}()
	}
	for i, response := range responses {
		fronttest.Receive(t, response).Answer().Succeeded(fmt.Sprintf(`"structuredContent":{"n":%d}`, i))
	}
}

func TestAbsentAndUnknownMembersDoNoHarm(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	r.Send("tools/call", `"name":"echo"`).Answer().Succeeded(`"structuredContent":{}`)
	r.Call("echo", "null").Succeeded(`"structuredContent":{}`)
	r.Post(`{"jsonrpc":"2.0","id":1,"method":"tools/list","params":null}`).Answer().Succeeded(`"name":"echo"`)
	r.Send("tools/list", `"cursor":null,"name":7,"level":[]`).Answer().Succeeded(`"name":"echo"`)

	c, body := r.Modern("tools/call", `"name":"echo","future":{"a":[1]}`)
	c.Post("\ufeff\r\n" + strings.Replace(body, "{", `{"extra":true,`, 1) + "\r\n").Answer().Succeeded()
}

func TestNotificationGets202WithNoBody(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	for _, method := range []string{"notifications/cancelled", "notifications/initialized", "notifications/unheard_of"} {
		r.Send(method, "").Is(http.StatusAccepted).Next().IsEnd()
		r.Legacy(method, `"requestId":{}`).Is(http.StatusAccepted).Next().IsEnd()
	}
}

func TestBadMessageGetsItsErrorAndTheNextOneWorks(t *testing.T) {
	r, _ := start(t, frontend.Config{Limits: frontend.Limits{MaxMessageBytes: 4096}})
	c, good := r.Modern("tools/call", `"name":"echo","arguments":{}`)
	nested := func(depth int) string {
		return strings.Replace(good, `"arguments":{}`, `"arguments":{"a":`+strings.Repeat("[", depth-3)+strings.Repeat("]", depth-3)+"}", 1)
	}
	for _, bad := range []struct {
		body         string
		status, code int
		says         string
	}{
		{`{"jsonrpc":`, 400, -32700, "not valid JSON"},
		{"", 400, -32700, "not valid JSON"},
		{good + good, 400, -32700, "not valid JSON"},
		{strings.Replace(good, `"name":"echo"`, `"name":"echo","name":"hold"`, 1), 400, -32700, "duplicate"},
		{strings.Replace(good, `{}`, "{\"a\":\"\xff\"}", 1), 400, -32700, "UTF-8"},
		{"[" + good + "]", 400, -32600, "batch"},
		{`"text"`, 400, -32600, "must be an object"},
		{strings.Replace(good, `"id":1`, `"id":null`, 1), 400, -32600, "id must be"},
		{strings.Replace(good, `"2.0"`, `"1.0"`, 1), 400, -32600, "jsonrpc"},
		{`{"jsonrpc":"2.0","id":1}`, 400, -32600, "no method"},
		{strings.Replace(good, `"arguments":{}`, `"arguments":[]`, 1), 400, -32602, "arguments must be an object"},
		{strings.Replace(good, `"name":"echo"`, `"name":5`, 1), 400, -32602, "must be a string"},
		{good + strings.Repeat(" ", 4096), 413, -32600, "4096 bytes (max_message_bytes)"},
		{nested(129), 400, -32600, "128 levels (max_json_depth)"},
	} {
		c.Post(bad.body).Is(bad.status).Answer().Failed(bad.code, bad.says)
		c.Post(nested(128)).Answer().Succeeded()
	}
}

func TestVersionAndHeaderChecks(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	c, good := r.Modern("tools/call", `"name":"echo"`)
	future := strings.Replace(good, "2026-07-28", "2099-01-01", 1)
	for _, bad := range []struct {
		client fronttest.Client
		body   string
		code   int
		says   string
	}{
		{c.With("Mcp-Protocol-Version", ""), good, -32020, "Mcp-Protocol-Version header is missing"},
		{c, future, -32020, "but the body has"},
		{c.With("Mcp-Protocol-Version", "2099-01-01"), future, -32022, `"supported":["2026-07-28","2025-11-25"`},
		{c.With("Mcp-Method", ""), good, -32020, "Mcp-Method header is missing"},
		{c.With("Mcp-Method", "tools/list"), good, -32020, "Mcp-Method"},
		{c.With("Mcp-Name", "hold"), good, -32020, "Mcp-Name"},
		{c.With("Mcp-Name", "=?base64?!?="), good, -32020, "invalid base64"},
		{c, fronttest.Envelope("1", "tools/call", `"name":"echo"`), -32602, "protocolVersion"},
		{c, strings.Replace(good, "clientCapabilities", "other", 1), -32602, "clientCapabilities"},
	} {
		bad.client.Post(bad.body).Is(http.StatusBadRequest).Answer().Failed(bad.code, bad.says, `"id":1`)
	}
	c.With("Mcp-Name", "=?base64?ZWNobw==?=").Post(good).Answer().Succeeded()
	for _, method := range []string{"tools/unheard_of", "initialize", "ping"} {
		r.Send(method, "").Is(http.StatusNotFound).Answer().Failed(-32601)
	}
}

func TestMirroredArgumentMustMatchItsHeader(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	r.With("Mcp-Param-Zone", "eu").Call("ship", `{"zone":"eu"}`).Succeeded()
	r.With("Mcp-Param-Zone", "us").Call("ship", `{"zone":"eu"}`).Failed(-32020, "does not match")
	r.Call("ship", `{"zone":"eu"}`).Failed(-32020, "Mcp-Param-Zone header is missing")
	r.With("Mcp-Param-Zone", "eu").Call("ship", `{}`).Failed(-32020)
}

func TestDiscoverNeedsNoVersion(t *testing.T) {
	r, _ := start(t, frontend.Config{Name: "shop", Version: "1.2", Instructions: "Look things up"})
	want := []string{`"supportedVersions":["2026-07-28"`, `"instructions":"Look things up"`, `serverInfo":{"name":"shop","version":"1.2"}`, `"ttlMs":0`}
	r.Post(`{"jsonrpc":"2.0","id":1,"method":"server/discover"}`).Answer().Succeeded(want...)
	r.With("Mcp-Protocol-Version", "").Send("server/discover", "").Answer().Succeeded(want...)
	r.With("Mcp-Protocol-Version", "2026-07-28").Legacy("server/discover", "").Answer().Failed(-32602)
}

func TestModernRequestNeverGetsOrUsesASession(t *testing.T) {
	r, _ := start(t, frontend.Config{})
	c := r.With("Mcp-Session-Id", "forged")
	if id := c.Send("tools/list", "").Is(http.StatusOK).Header.Get("Mcp-Session-Id"); id != "" {
		t.Errorf("it got the session %q", id)
	}
	c.With("Mcp-Protocol-Version", "2026-07-28").Do(http.MethodGet, "").Is(http.StatusMethodNotAllowed)
}
