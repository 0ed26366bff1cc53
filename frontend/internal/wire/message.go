// Package wire reads and writes MCP's JSON-RPC messages, and their HTTP framing.
package wire

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Version is the revision that the core speaks.
const Version = "2026-07-28"

// LegacyVersions are the revisions that open with initialize, newest first.
var LegacyVersions = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

// The methods that a client sends.
const (
	Discover      = "server/discover"
	ListTools     = "tools/list"
	CallTool      = "tools/call"
	ListPrompts   = "prompts/list"
	GetPrompt     = "prompts/get"
	ListResources = "resources/list"
	ListTemplates = "resources/templates/list"
	ReadResource  = "resources/read"
	Complete      = "completion/complete"
	Listen        = "subscriptions/listen"
	Cancelled     = "notifications/cancelled"
	GetTask       = "tasks/get"
	UpdateTask    = "tasks/update"
	CancelTask    = "tasks/cancel"

	// Only legacy clients send these.
	Initialize  = "initialize"
	Ping        = "ping"
	SetLevel    = "logging/setLevel"
	Subscribe   = "resources/subscribe"
	Unsubscribe = "resources/unsubscribe"
)

// paramsOf lists every known method, with the members of params that it reads.
var paramsOf = map[string][]string{
	Discover:      nil,
	ListTools:     {"cursor"},
	CallTool:      {"name", "arguments", "inputResponses", "requestState"},
	ListPrompts:   {"cursor"},
	GetPrompt:     {"name", "arguments", "inputResponses", "requestState"},
	ListResources: {"cursor"},
	ListTemplates: {"cursor"},
	ReadResource:  {"uri", "inputResponses", "requestState"},
	Complete:      {"ref", "argument", "context"},
	Listen:        {"notifications"},
	Cancelled:     {"requestId"},
	GetTask:       {"taskId"},
	UpdateTask:    {"taskId", "inputResponses"},
	CancelTask:    {"taskId"},
	Initialize:    {"protocolVersion", "capabilities"},
	Ping:          nil,
	SetLevel:      {"level"},
	Subscribe:     {"uri"},
	Unsubscribe:   {"uri"},
}

// KnownMethod reports whether a client of some revision may send method.
func KnownMethod(method string) bool {
	_, known := paramsOf[method]
	return known
}

// Message is a request, a notification, or a legacy client's answer.
type Message struct {
	// ID is as the client wrote it, and empty for a notification.
	ID     jsontext.Value
	Method string
	Params Params
	// BadParams is set if Params could not be read in full.
	BadParams *Error
	// Result or Error is set in an answer.
	Result, Error jsontext.Value
}

// IsRequest reports whether the message awaits a response.
func (m *Message) IsRequest() bool { return m.Method != "" && len(m.ID) > 0 }

// Target is the tool, prompt, resource or task that the message names, if its method has one.
func (m *Message) Target() (target string, named bool) {
	switch m.Method {
	case CallTool, GetPrompt:
		return m.Params.Name, true
	case ReadResource:
		return m.Params.URI, true
	case GetTask, UpdateTask, CancelTask:
		return m.Params.TaskID, true
	default:
		return "", false
	}
}

// Params holds the parameters of every method, so that a message is decoded in one pass.
type Params struct {
	Meta           Meta           `json:"_meta"`
	Name           string         `json:"name"`
	URI            string         `json:"uri"`
	Cursor         string         `json:"cursor"`
	Arguments      jsontext.Value `json:"arguments"`
	InputResponses jsontext.Value `json:"inputResponses"`
	RequestState   string         `json:"requestState"`
	Notifications  jsontext.Value `json:"notifications"`
	RequestID      jsontext.Value `json:"requestId"`
	TaskID         string         `json:"taskId"`

	Ref *struct {
		Type string `json:"type"`
		Name string `json:"name"`
		URI  string `json:"uri"`
	} `json:"ref"`
	Argument *struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"argument"`
	Context struct {
		Arguments Strings `json:"arguments"`
	} `json:"context"`

	ProtocolVersion string         `json:"protocolVersion"`
	Capabilities    jsontext.Value `json:"capabilities"`
	Level           string         `json:"level"`
}

// Meta is a request's _meta.
type Meta struct {
	Version       string         `json:"io.modelcontextprotocol/protocolVersion"`
	Capabilities  jsontext.Value `json:"io.modelcontextprotocol/clientCapabilities"`
	ClientInfo    ignored        `json:"io.modelcontextprotocol/clientInfo"`
	LogLevel      string         `json:"io.modelcontextprotocol/logLevel"`
	ProgressToken jsontext.Value `json:"progressToken"`
	Traceparent   string         `json:"traceparent"`
	Tracestate    string         `json:"tracestate"`
	Baggage       string         `json:"baggage"`
	// Others is an object of the remaining keys, or empty.
	Others jsontext.Value `json:",embed"`
}

type ignored struct{}

func (*ignored) UnmarshalJSONFrom(dec *jsontext.Decoder) error { return dec.SkipValue() }

// Filter is what a listener asks for.
type Filter struct {
	Tools     bool     `json:"toolsListChanged,omitzero"`
	Prompts   bool     `json:"promptsListChanged,omitzero"`
	Resources bool     `json:"resourcesListChanged,omitzero"`
	URIs      []string `json:"resourceSubscriptions,omitempty"`
	TaskIDs   []string `json:"taskIds,omitempty"`
}

// logLevels is indexed by [pb.LogLevel].
var logLevels = []string{"", "debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// ParseLogLevel reads a level's name. The empty name is no level.
func ParseLogLevel(name string) (pb.LogLevel, *Error) {
	level := slices.Index(logLevels, name)
	if level < 0 {
		return 0, Malformed("unknown log level %s; the levels are %v", Quote(name), logLevels[1:])
	}
	return pb.LogLevel(level), nil
}

// IsAbsent reports whether a member was left out or null.
func IsAbsent(value jsontext.Value) bool { return len(value) == 0 || value.Kind() == 'n' }
