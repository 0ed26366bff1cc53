package wire

import (
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/internal/jsonfix"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Result is the answer to a request.
type Result struct {
	Body Body
	// Meta is an object of further keys for _meta, or empty.
	Meta []byte
	// Cache is nil for a result that carries no cache hints.
	Cache *Cache
}

// JSON encodes the result by itself, without the members that only 2026-07-28 has.
func (r Result) JSON() []byte {
	var e Encoder
	e.literal("{")
	r.Body.members(&e)
	e.optionalRaw("_meta", r.Meta)
	e.literal("}")
	return e.buf
}

// Cache says how long, and by whom, a result may be kept.
type Cache struct {
	TTL    time.Duration
	Public bool
}

// Body is the part of a result that its method defines.
type Body interface {
	members(e *Encoder)
}

// Object is a body that is already a JSON object, or empty.
type Object jsontext.Value

func (o Object) members(e *Encoder) { e.members(o) }

// Item is an encoded entry of a list.
type Item struct {
	JSON []byte
	// PlainOutput marks a tool whose output schema is not that of an object.
	PlainOutput bool
}

// Page is a part of a list.
type Page struct {
	// Key is the member that holds the items.
	Key   string
	Items []Item
	Next  string
}

func (p *Page) members(e *Encoder) {
	e.key(p.Key).literal("[")
	for _, item := range p.Items {
		e.separate()
		e.buf = append(e.buf, item.JSON...)
	}
	e.literal("]")
	e.optionalText("nextCursor", p.Next)
}

// ToolOutput is the result of tools/call.
type ToolOutput struct {
	Content    []*pb.Content
	Structured []byte
	IsError    bool
	// Note, if set, is a text block that follows the content and any text copy of Structured.
	Note string
	// PlainOutput is that of the tool's [Item].
	PlainOutput bool
	// Succeeded says that IsError is set only to keep clients from holding the result to the tool's output schema.
	Succeeded bool
	// Definitions are the tools that a search has found, as they stand in Structured.
	Definitions []Item
}

// ToolError is a result that tells the model what went wrong.
func ToolError(message string) Result {
	return Result{Body: &ToolOutput{IsError: true, Content: []*pb.Content{Text(message)}}}
}

// Text is a text block.
func Text(text string) *pb.Content { return &pb.Content{Kind: &pb.Content_Text{Text: text}} }

// NeedsTextCopy reports whether the structured content is also sent as a text block.
func (t *ToolOutput) NeedsTextCopy() bool {
	return len(t.Structured) > 0 && !slices.ContainsFunc(t.Content, func(block *pb.Content) bool {
		_, isText := block.GetKind().(*pb.Content_Text)
		return isText
	})
}

// Summary is the start of the structured content, or else of the first text, in at most limit bytes.
func (t *ToolOutput) Summary(limit int) string {
	for _, block := range t.Content {
		if text := block.GetText(); len(t.Structured) == 0 && text != "" {
			return text[:min(len(text), limit)]
		}
	}
	return string(t.Structured[:min(len(t.Structured), limit)])
}

func (t *ToolOutput) members(e *Encoder) {
	objects(e.key("content"), t.Content, content)
	if t.NeedsTextCopy() {
		addTextBlock(e, func() { e.jsonAsText(t.Structured) })
	}
	if t.Note != "" {
		addTextBlock(e, func() { e.text(t.Note) })
	}
	e.optionalRaw("structuredContent", t.Structured)
	if t.IsError {
		e.literal(`,"isError":true`)
	}
}

// addTextBlock adds a block to the array that the encoder has just closed.
func addTextBlock(e *Encoder, writeText func()) {
	e.buf = e.buf[:len(e.buf)-1]
	e.separate()
	e.literal(`{"type":"text","text":`)
	writeText()
	e.literal("}]")
}

// ResourceOutput is the result of resources/read.
type ResourceOutput []*pb.ResourceContents

func (r ResourceOutput) members(e *Encoder) { objects(e.key("contents"), r, resourceContents) }

// PromptOutput is the result of prompts/get.
type PromptOutput struct {
	Description string
	Messages    []*pb.PromptMessage
}

func (p *PromptOutput) members(e *Encoder) {
	e.optionalText("description", p.Description)
	objects(e.key("messages"), p.Messages, func(e *Encoder, message *pb.PromptMessage) {
		e.key("role").text(role(message.GetRole()))
		e.key("content").literal("{")
		content(e, message.GetContent())
		e.literal("}")
	})
}

// InputRequired asks the client to send its request again, with answers.
type InputRequired struct {
	Requests map[string]InputRequest
	State    string
}

// InputRequest is a question for the client.
type InputRequest struct {
	Method string         `json:"method"`
	Params jsontext.Value `json:"params,omitzero"`
}

func (i *InputRequired) members(e *Encoder) {
	if len(i.Requests) > 0 {
		e.key("inputRequests").raw(Marshal(i.Requests))
	}
	e.optionalText("requestState", i.State)
}

// errMeta is the error for a backend's _meta that cannot be passed on.
var errMeta = errors.New("_meta is not a JSON object")

// CheckMeta checks a _meta field, which may be empty. Like [MendJSON], it may rewrite it.
func CheckMeta(meta jsontext.Value) error {
	if len(meta) > 0 && (meta.Kind() != '{' || !jsontext.Value(jsonfix.Surrogates(meta)).IsValid()) {
		return errMeta
	}
	return nil
}

// CheckContent checks the JSON fields of a block.
func CheckContent(block *pb.Content) error {
	return errors.Join(CheckMeta(block.GetMeta()), CheckMeta(block.GetLink().GetMeta()), CheckMeta(block.GetEmbedded().GetMeta()))
}

// ResultMeta returns a backend's _meta without the keys that belong to the frontend or to a connection.
func ResultMeta(meta []byte) ([]byte, error) {
	if len(meta) == 0 {
		return nil, nil
	}
	var keys struct {
		ServerInfo ignored `json:"io.modelcontextprotocol/serverInfo"`
		// These two are a connection's own, and clients refuse a result in which they are malformed.
		Token  ignored        `json:"progressToken"`
		Task   ignored        `json:"io.modelcontextprotocol/related-task"`
		Others jsontext.Value `json:",embed"`
	}
	if json.Unmarshal(jsonfix.Surrogates(meta), &keys) != nil {
		return nil, errMeta
	}
	return keys.Others, nil
}
