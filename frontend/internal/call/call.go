// Package call holds what a transport hands to the dispatcher: a client's
// request as a value, and the way back to that client.
package call

import (
	"cmp"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/auth"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Sender is who sent a message, and to where.
type Sender struct {
	// Caller is nil in a request that was refused before its caller was known.
	Caller *auth.Caller
	// Authenticated says that the frontend has checked the credentials in Header.
	Authenticated bool
	Endpoint      auth.Endpoint
	// Over stdio these three are empty.
	Address   string
	Authority auth.Authority
	Header    http.Header
}

// OverHTTP reports whether the message came over HTTP rather than stdio.
func (s *Sender) OverHTTP() bool { return s.Header != nil }

// Identity tells callers apart for limits. Without authentication it is the source address.
func (s *Sender) Identity() string { return cmp.Or(s.Caller.Key, s.Address) }

// Call is one request. It is plain data that owns its bytes, and refers to no
// connection, so it can outlive its transport or be made without one. The steps
// that carry it out do not change it, except that a listener lets go of its params.
// They pass it by pointer, since a copy in each frame would double the stack of a listener that stays in its handler.
type Call struct {
	Sender
	// Message is never nil. It is empty for a batch, and for what could not be read.
	*wire.Message
	Terms
	Started time.Time
	// Via names the frontend's own tool through which the client has made this call, or is empty.
	Via string
}

// Terms are what a client has said about itself, in _meta or in its legacy session.
type Terms struct {
	Version  string
	LogLevel pb.LogLevel
	// SessionCapabilities is empty for 2026-07-28.
	SessionCapabilities jsontext.Value
}

// New returns a call that starts now, and has no message yet.
func New(sender Sender) *Call { return &Call{Sender: sender, Message: &unread, Started: time.Now()} }

var unread wire.Message

// Capabilities are the client's, as a JSON object.
func (c *Call) Capabilities() jsontext.Value {
	if len(c.SessionCapabilities) > 0 {
		return c.SessionCapabilities
	}
	return c.Params.Meta.Capabilities
}

// Answering returns the next round of a call that asked for input.
func (c *Call) Answering(answers jsontext.Value, state string) Call {
	next, message := *c, *c.Message
	message.Params.InputResponses, message.Params.RequestState = answers, state
	next.Message, next.Started = &message, time.Now()
	return next
}

// Unwrapped returns the call of another tool that this one stands for.
func (c *Call) Unwrapped(name string, arguments jsontext.Value) *Call {
	inner, message := *c, *c.Message
	message.Params.Name, message.Params.Arguments = name, arguments
	inner.Message, inner.Via = &message, c.Params.Name
	return &inner
}

// HoldsToSchema reports whether the client may check a success against a tool's output schema. It knows of none for a tool that it calls through another.
func (c *Call) HoldsToSchema(tool *catalog.Entry) bool { return tool.Output != nil && c.Via == "" }

// Outcome is how a call ended: with Err, or else with Result.
type Outcome struct {
	Result wire.Result
	Err    *wire.Error
	// Entry is what the call named, if that was found.
	Entry *catalog.Entry
	// Problem is that of the [wire.Error] which became the tool error in Result.
	Problem string
	// Task is the id of the task that the request began or was about, and GoesOn says that it has not ended.
	Task   string
	GoesOn bool
}

// Failed returns the outcome of a call that ends with err. A problem that a model
// can act on becomes the result of a tool call, since only that reaches the model.
func (c *Call) Failed(entry *catalog.Entry, err *wire.Error) Outcome {
	if err.Problem != "" && c.Method == wire.CallTool {
		return Outcome{Result: wire.ToolError(err.Message), Entry: entry, Problem: err.Problem}
	}
	return Outcome{Err: err, Entry: entry, Problem: err.Problem}
}
