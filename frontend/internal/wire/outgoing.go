package wire

import (
	"github.com/go-json-experiment/json/jsontext"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const subscriptionIDKey = "io.modelcontextprotocol/subscriptionId"

// Stream takes the messages that precede a response. It is safe for concurrent use.
type Stream interface {
	// Send writes messages, then flushes once.
	Send(messages ...Outgoing) error
}

// Response ends a request, with Err or else with Result.
type Response struct {
	// ID is empty if the request's could not be read.
	ID     jsontext.Value
	Result Result
	Err    *Error
	// ServerInfo is set for 2026-07-28. Without it the result has none of the
	// members that this revision added.
	ServerInfo []byte
}

// Encode implements [Outgoing].
func (r *Response) Encode(e *Encoder) {
	e.literal(`{"jsonrpc":"2.0"`)
	e.optionalRaw("id", r.ID)
	if r.Err != nil {
		r.Err.encode(e)
		e.literal("}")
		return
	}
	e.literal(`,"result":{`)
	if r.Result.Body != nil {
		r.Result.Body.members(e)
	}
	if r.ServerInfo == nil {
		e.optionalRaw("_meta", r.Result.Meta)
	} else {
		r.modernMembers(e)
	}
	e.literal("}}")
}

// encode adds the member "error" to an object that has others.
func (err *Error) encode(e *Encoder) {
	e.literal(`,"error":{"code":`)
	e.integer(int64(err.Code))
	e.key("message").text(err.Message)
	e.optionalRaw("data", err.Data)
	e.literal("}")
}

func (r *Response) modernMembers(e *Encoder) {
	if _, asks := r.Result.Body.(*InputRequired); asks {
		e.key("resultType").literal(`"input_required"`)
	} else if task, _ := r.Result.Body.(*Task); task != nil && task.IsNew {
		e.key("resultType").literal(`"task"`)
	} else {
		e.key("resultType").literal(`"complete"`)
	}
	if cache := r.Result.Cache; cache != nil {
		e.key("ttlMs").integer(max(cache.TTL.Milliseconds(), 0))
		if cache.Public {
			e.literal(`,"cacheScope":"public"`)
		} else {
			e.literal(`,"cacheScope":"private"`)
		}
	}
	e.literal(`,"_meta":{"io.modelcontextprotocol/serverInfo":`)
	e.raw(r.ServerInfo)
	e.members(r.Result.Meta)
	e.literal("}")
}

// Batch is the answer to a legacy batch.
type Batch []*Response

// Encode implements [Outgoing].
func (b Batch) Encode(e *Encoder) {
	e.literal("[")
	for _, response := range b {
		e.separate()
		response.Encode(e)
	}
	e.literal("]")
}

// BatchPart is a response of a batch that goes ahead of the others, so that the
// batch need not hold it. A stream sends it as a message of its own.
type BatchPart struct{ *Response }

// Encoded is a message that [Bytes] has encoded.
type Encoded []byte

// Encode implements [Outgoing].
func (m Encoded) Encode(e *Encoder) { e.raw(m) }

// Call is a notification, or with an ID a request to a legacy client.
type Call struct {
	ID     jsontext.Value
	Method string
	Params jsontext.Value
}

// Encode implements [Outgoing].
func (c Call) Encode(e *Encoder) {
	e.literal(`{"jsonrpc":"2.0"`)
	e.optionalRaw("id", c.ID)
	e.key("method").text(c.Method)
	e.optionalRaw("params", c.Params)
	e.literal("}")
}

func openNotification(e *Encoder, method string) {
	e.literal(`{"jsonrpc":"2.0","method":"notifications/`)
	e.literal(method)
	e.literal(`","params":{`)
}

// Progress is notifications/progress. Its numbers must be finite.
type Progress struct {
	Token jsontext.Value
	Event *pb.Progress
}

// Encode implements [Outgoing].
func (p Progress) Encode(e *Encoder) {
	openNotification(e, "progress")
	e.key("progressToken").raw(p.Token)
	e.key("progress").number(p.Event.GetProgress())
	if total := p.Event.GetTotal(); total > 0 {
		e.key("total").number(total)
	}
	e.optionalText("message", p.Event.GetMessage())
	e.literal("}}")
}

// Log is notifications/message. Its level and data must be valid.
type Log struct{ Event *pb.Log }

// Encode implements [Outgoing].
func (l Log) Encode(e *Encoder) {
	openNotification(e, "message")
	e.key("level").text(logLevels[l.Event.GetLevel()])
	e.optionalText("logger", l.Event.GetLogger())
	e.key("data").raw(l.Event.GetData())
	e.literal("}}")
}

// Change tells a listener that a list, or else the resource at URI, has changed.
type Change struct {
	// Subscription is the id of the listen request, and empty for a legacy client.
	Subscription jsontext.Value
	// List is "tools", "prompts", "resources" or empty.
	List string
	URI  string
}

// Encode implements [Outgoing].
func (c Change) Encode(e *Encoder) {
	if c.List != "" {
		openNotification(e, c.List+"/list_changed")
	} else {
		openNotification(e, "resources/updated")
		e.key("uri").text(c.URI)
	}
	if len(c.Subscription) > 0 {
		subscriptionMeta(e.key("_meta"), c.Subscription)
	}
	e.literal("}}")
}

// Acknowledged is the first message to a listener.
type Acknowledged struct {
	Subscription jsontext.Value
	Accepted     Filter
}

// Encode implements [Outgoing].
func (a Acknowledged) Encode(e *Encoder) {
	openNotification(e, "subscriptions/acknowledged")
	subscriptionMeta(e.key("_meta"), a.Subscription)
	e.key("notifications").raw(Marshal(a.Accepted))
	e.literal("}}")
}

// ListenResult is the last message to a listener.
func ListenResult(subscription jsontext.Value) Result {
	var e Encoder
	subscriptionMeta(&e, subscription)
	return Result{Meta: e.buf}
}

// Cancellation is notifications/cancelled for the request with the given id.
func Cancellation(id jsontext.Value, reason string) Call {
	return Call{Method: Cancelled, Params: Marshal(struct {
		RequestID jsontext.Value `json:"requestId"`
		Reason    string         `json:"reason"`
	}{id, reason})}
}

func subscriptionMeta(e *Encoder, id jsontext.Value) {
	e.literal(`{"` + subscriptionIDKey + `":`)
	e.raw(id)
	e.literal("}")
}
