package frontend

import (
	"context"
	"encoding/json"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/status"
)

// explainedAddress is where an explained call comes from.
const explainedAddress = "127.0.0.1"

// Explain says what the scopes, the schema and the policies would make of a tool call from loopback, and calls nothing.
// claims are those of the caller's token, as a JSON object, and are believed. The error says why they name no caller.
// The result's fields are those that "mcpfront check --call" prints with --json.
func (f *Frontend) Explain(ctx context.Context, tool string, arguments, claims json.RawMessage) (status.Explanation, error) {
	caller, err := f.live.Current().Door.Suppose([]byte(claims), explainedAddress)
	if err != nil {
		return status.Explanation{}, err
	}
	c := call.New(call.Sender{Caller: caller, Address: explainedAddress})
	c.Message = &wire.Message{Method: wire.CallTool, Params: wire.Params{Name: tool, Arguments: []byte(arguments)}}
	return f.dispatcher.Rehearse(ctx, c), nil
}
