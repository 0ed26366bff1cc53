package upstream

import (
	"context"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/internal/budget"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// observe sees a message of the server before the SDK does, and never blocks.
// The exchange is the one that the transport ties it to, or nil.
func (s *Session) observe(message jsonrpc.Message, e *exchange) {
	switch message := message.(type) {
	case *jsonrpc.Response:
		if e != nil && message.ID.IsValid() {
			e.response.Store(message)
		}
	case *jsonrpc.Request:
		switch message.Method {
		case "notifications/progress":
			s.progress(message.Params)
		case "notifications/message":
			s.log(message.Params, s.owner(e))
		case "notifications/subscriptions/acknowledged":
			s.acknowledged(message.Params)
		case methodElicit, methodSample:
			s.noteQuestion(message, s.owner(e))
		}
	}
}

// standIn returns what the SDK gets in place of a call's result, or nil for any other message.
// The exchange has the result, and the SDK would decode it into a tree of many times its size.
func standIn(message jsonrpc.Message, e *exchange) *jsonrpc.Response {
	if response, ok := message.(*jsonrpc.Response); ok && e != nil && e.call != nil && len(response.Result) > 0 {
		return &jsonrpc.Response{ID: response.ID, Result: []byte("{}"), Error: response.Error}
	}
	return nil
}

func (s *Session) owner(e *exchange) *call {
	if e != nil {
		return e.call
	}
	return s.calls.sole()
}

func (s *Session) progress(params []byte) {
	var progress struct {
		Token    string  `json:"progressToken"`
		Progress float64 `json:"progress"`
		Total    float64 `json:"total"`
		Message  string  `json:"message"`
	}
	if json.Unmarshal(params, &progress, jsontext.AllowInvalidUTF8(true)) == nil {
		s.calls.find(progress.Token).send(&pb.Event{Kind: &pb.Event_Progress{
			Progress: &pb.Progress{Progress: progress.Progress, Total: progress.Total, Message: progress.Message},
		}})
	}
}

func (s *Session) log(params []byte, c *call) {
	var log struct {
		Level  string         `json:"level"`
		Logger string         `json:"logger"`
		Data   jsontext.Value `json:"data"`
	}
	if json.Unmarshal(params, &log) != nil {
		return
	}
	if c == nil {
		s.config.Logger.Debug("the server logged", "level", log.Level, "logger", log.Logger, "data", string(log.Data))
	}
	level := pb.LogLevel(pb.LogLevel_value[logLevelPrefix+strings.ToUpper(log.Level)])
	c.send(&pb.Event{Kind: &pb.Event_Log{Log: &pb.Log{Level: level, Logger: log.Logger, Data: log.Data}}})
}

// send drops an event that has no call, or whose client is too far behind.
func (c *call) send(event *pb.Event) {
	if c == nil {
		return
	}
	select {
	case c.events <- event:
	default:
	}
}

// tapped taps a transport on which all messages share one stream. Streamable
// HTTP cannot be wrapped so, as the SDK has private ways into it: see [web].
type tapped struct {
	mcp.Connection
	session   *Session
	transport mcp.Transport
	// waiting holds the exchange of each request in flight, by id.
	waiting sync.Map
}

func (t *tapped) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	t.Connection, err = t.transport.Connect(ctx)
	return t, err
}

func (t *tapped) Write(ctx context.Context, message jsonrpc.Message) error {
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && exchangeOf(ctx) != nil {
		t.waiting.Store(request.ID, exchangeOf(ctx))
		context.AfterFunc(ctx, func() { t.waiting.Delete(request.ID) })
	}
	return t.Connection.Write(ctx, message)
}

func (t *tapped) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := t.Connection.Read(ctx)
	if err != nil {
		return nil, err
	}
	var e *exchange
	if response, ok := message.(*jsonrpc.Response); ok {
		found, _ := t.waiting.Load(response.ID)
		e, _ = found.(*exchange)
		// Waiting for room would hold up all other calls on the stream.
		if !e.room().Try(budget.Adapted, len(response.Result)) {
			e.cancel(budget.ErrNoRoom)
			response.Result, e = []byte("{}"), nil
		}
	}
	t.session.observe(message, e)
	if empty := standIn(message, e); empty != nil {
		return empty, nil
	}
	return message, nil
}
