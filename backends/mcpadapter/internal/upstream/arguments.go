package upstream

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/internal/schema"
)

// largeArguments is the size from which the SDK is not given a call's arguments.
const largeArguments = 64 << 10

// Arguments are what [Session.Relay] takes as the arguments of a tool call.
type Arguments struct {
	JSON jsontext.Value
	// Schema returns the tool's input schema.
	Schema func() (*schema.Schema, error)
}

// setArguments replaces [Arguments] with what the SDK is to send. To fill in the HTTP headers of
// 2026-07-28, the SDK decodes arguments into a tree of up to fifty times their size. So of large
// ones it gets only the members that headers repeat, and [exchange.restoreArguments] adds the rest.
func (s *Session) setArguments(e *exchange, params mcp.Params) error {
	call, ok := params.(*mcp.CallToolParams)
	if !ok {
		return nil
	}
	arguments, _ := call.Arguments.(Arguments)
	call.Arguments = arguments.JSON
	if len(arguments.JSON) < largeArguments || s.web == nil || !s.web.streamable || !s.modern() {
		return nil
	}
	input, err := arguments.Schema()
	if err != nil {
		return err
	}
	e.withheld = arguments.JSON
	call.Arguments, err = input.Mirrored(arguments.JSON)
	return err
}

// restoreArguments puts the withheld arguments into the request that the SDK made of the call.
func (e *exchange) restoreArguments(request *http.Request) error {
	if e == nil || e.withheld == nil || request.Header.Get("Mcp-Method") != e.method {
		return nil
	}
	var message struct {
		Version string                    `json:"jsonrpc"`
		ID      jsontext.Value            `json:"id"`
		Method  string                    `json:"method"`
		Params  map[string]jsontext.Value `json:"params"`
	}
	if err := errors.Join(json.UnmarshalRead(request.Body, &message), request.Body.Close()); err != nil {
		return err
	}
	message.Params["arguments"] = e.withheld
	body, err := json.Marshal(message, jsontext.AllowDuplicateNames(true)) // This saves a set of all names.
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return err
}
