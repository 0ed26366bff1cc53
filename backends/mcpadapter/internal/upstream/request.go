package upstream

import (
	"context"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/otel/propagation"

	"github.com/mcpfront/mcpfront/backends/internal/source"
	"github.com/mcpfront/mcpfront/backends/mcpadapter/internal/rpc"
	"github.com/mcpfront/mcpfront/internal/translate"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	// serverState starts a call's state if the rest is the server's own.
	serverState    = "server:"
	logLevelPrefix = "LOG_LEVEL_"
	metaPrefix     = "io.modelcontextprotocol/"
)

// Request is what a client asks of the server.
type Request struct {
	Method string
	// Name is a tool's or prompt's, and URI a resource's.
	Name, URI string
	// Arguments are a tool's or prompt's.
	Arguments jsontext.Value
	// TakesTask lets the server make a tool's call a task. An older server is asked to.
	TakesTask bool
	// taskID is set for a request about a task, and answers for tasks/update.
	taskID  string
	answers jsontext.Value
	// Completion is set for completion/complete.
	Completion *Completion
	// Mirrored, if set, returns the arguments that the HTTP headers of 2026-07-28 repeat, by each header's name.
	Mirrored func() (map[string]string, error)
}

// Completion is the params of completion/complete.
type Completion struct {
	Ref      Reference `json:"ref"`
	Argument struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"argument"`
	Context struct {
		Arguments map[string]string `json:"arguments,omitempty"`
	} `json:"context,omitzero"`
}

// Reference names a prompt or a template.
type Reference struct {
	Type string `json:"type"`
	Name string `json:"name,omitzero"`
	URI  string `json:"uri,omitzero"`
}

// params has the members of every request's params.
type params struct {
	Name      string         `json:"name,omitzero"`
	URI       string         `json:"uri,omitzero"`
	Arguments jsontext.Value `json:"arguments,omitzero"`
	*Completion
	TaskID         string         `json:"taskId,omitzero"`
	Task           *struct{}      `json:"task,omitzero"`
	Cursor         *string        `json:"cursor,omitzero"`
	Notifications  *filter        `json:"notifications,omitzero"`
	InputResponses jsontext.Value `json:"inputResponses,omitzero"`
	RequestState   string         `json:"requestState,omitzero"`
	Meta           meta           `json:"_meta,omitempty"`
}

type meta = translate.Meta

// modernMeta adds what every request of 2026-07-28 must say.
func modernMeta(m meta, capabilities string) meta {
	m[metaPrefix+"protocolVersion"] = jsontext.Value(strconv.Quote(rpc.ModernVersion))
	m[metaPrefix+"clientInfo"] = jsontext.Value(clientInfo)
	m[metaPrefix+"clientCapabilities"] = jsontext.Value(capabilities)
	return m
}

// clientCapabilities are those of a client that a server can use through the adapter.
type clientCapabilities struct {
	Elicitation *capabilities  `json:"elicitation,omitzero"`
	Sampling    jsontext.Value `json:"sampling,omitzero"`
	Roots       jsontext.Value `json:"roots,omitzero"`
	Extensions  struct {
		Apps jsontext.Value `json:"io.modelcontextprotocol/ui,omitzero"`
		// Tasks is the adapter's own to declare, since it is the one that follows them.
		Tasks jsontext.Value `json:"io.modelcontextprotocol/tasks,omitzero"`
	} `json:"extensions,omitzero"`
}

func capabilitiesOf(round *pb.Call) (declared clientCapabilities) {
	_ = json.Unmarshal(round.GetClientCapabilities(), &declared, rpc.Verbatim) // Absent ones are none.
	return declared
}

// canElicit follows the rule that declaring no mode declares forms.
func (c clientCapabilities) canElicit(byURL bool) bool {
	modes := c.Elicitation
	return modes != nil && (byURL && modes.has("url") || !byURL && (modes.has("form") || !modes.has("url")))
}

// encode returns a client's request in the form of the session's revision.
func (s *session) encode(ctx context.Context, round *pb.Call, request Request, from rpc.Sender, progressToken string) (rpc.Request, error) {
	var given meta
	_ = json.Unmarshal(round.GetMeta(), &given, rpc.Verbatim) // It may be absent.
	p := params{Name: request.Name, URI: request.URI, Arguments: request.Arguments, Completion: request.Completion, Meta: given.Foreign()}
	p.TaskID, p.InputResponses = request.taskID, request.answers
	texts := propagation.MapCarrier{}
	if source.Propagator.Inject(ctx, texts); round.GetWantsProgress() {
		texts["progressToken"] = progressToken
	}
	from.Header = source.Traced(ctx, from.Header)
	if s.dialect.modern {
		client := capabilitiesOf(round)
		if client.Extensions.Tasks = nil; request.TakesTask {
			client.Extensions.Tasks = jsontext.Value("{}")
		}
		declared, _ := json.Marshal(client, rpc.Verbatim) // It was decoded from JSON.
		modernMeta(p.Meta, string(declared))
		if level := round.GetLogLevel(); level != pb.LogLevel_LOG_LEVEL_UNSPECIFIED {
			texts[metaPrefix+"logLevel"] = strings.ToLower(strings.TrimPrefix(level.String(), logLevelPrefix))
		}
		if p.RequestState = strings.TrimPrefix(string(round.GetState()), serverState); len(round.GetInputResponses()) > 0 {
			p.InputResponses = round.GetInputResponses()
		}
		if err := mirror(from.Header, request); err != nil {
			return rpc.Request{}, err
		}
	} else if request.TakesTask && request.taskID == "" {
		p.Task = &struct{}{}
	}
	for key, text := range texts {
		p.Meta[key], _ = jsontext.AppendQuote(nil, text) // What is not UTF-8 is replaced.
	}
	return rpc.Request{Method: request.Method, Params: p, From: from}, nil
}

// mirror sets the headers that repeat parts of a request.
func mirror(header http.Header, request Request) error {
	if name := request.Name + request.URI + request.taskID; name != "" {
		header.Set("Mcp-Name", headerValue(name))
	}
	if request.Mirrored == nil {
		return nil
	}
	values, err := request.Mirrored()
	for name, value := range values {
		header.Set(name, headerValue(value))
	}
	return err
}

// headerValue encodes a text that a header cannot hold as it is, or that looks encoded.
func headerValue(text string) string {
	const opening, closing = "=?base64?", "?="
	if strings.Trim(text, " ") == text && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) &&
		(!strings.HasPrefix(text, opening) || !strings.HasSuffix(text, closing)) {
		return text
	}
	return opening + base64.StdEncoding.EncodeToString([]byte(text)) + closing
}
