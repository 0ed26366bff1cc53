package mcpadapter

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/backends/mcpadapter/internal/rpc"
	"github.com/mcpfront/mcpfront/backends/mcpadapter/internal/upstream"
	"github.com/mcpfront/mcpfront/internal/translate"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	// codeResourceNotFound is what revisions before 2026-07-28 answer for a missing resource.
	codeResourceNotFound  = -32002
	codeMissingCapability = -32021
)

// relay makes one round of a request, and decodes its result.
func relay[Result any](ctx context.Context, s *server, call *pb.Call, request upstream.Request) (Result, error) {
	return decode[Result](s.upstream.Relay(ctx, call, request))
}

func decode[Result any](encoded []byte, err error) (result Result, _ error) {
	if err != nil {
		return result, err
	}
	if err := json.Unmarshal(encoded, &result, rpc.Verbatim); err != nil {
		return result, fmt.Errorf("%w: its result is malformed: %w", rpc.ErrLost, err)
	}
	return result, nil
}

func (s *server) callTool(ctx context.Context, call *pb.Call, request upstream.Request) (*pb.ToolResult, error) {
	result, err := decode[translate.ToolResult](s.upstream.CallTool(ctx, call, request))
	answer, answered := errors.AsType[*rpc.Error](err)
	switch {
	case err == nil:
		converted := result.Proto()
		s.checkLinks(converted.GetContent())
		return converted, nil
	case answered && answer.Code != codeMissingCapability:
		// Many servers report a tool's own failure this way, and mean the model to read it.
		return raw.ErrorResult(answer.Message), nil
	case errors.Is(err, rpc.ErrLost):
		raw.Logger(ctx).Warn("a call got no answer", "tool", request.Name, "error", err)
		return raw.ErrorResult("The server behind " + s.name + " gave no usable answer. The outcome is unknown: the call may have run."), nil
	default:
		return nil, s.refuse(err, pb.RefusalKind_REFUSAL_KIND_INVALID_PARAMS)
	}
}

func (s *server) readResource(ctx context.Context, request *pb.ReadResourceRequest) (*pb.ResourceResult, error) {
	// A template or prefix could otherwise reach a resource that is excluded.
	if s.excludes(request.GetUri()) {
		return nil, raw.Refuse(pb.RefusalKind_REFUSAL_KIND_NOT_FOUND, fmt.Sprintf("there is no resource %q", request.GetUri()))
	}
	result, err := relay[translate.ResourceResult](ctx, s, request.GetCall(), upstream.Request{Method: "resources/read", URI: request.GetUri()})
	if err != nil {
		return nil, s.refuse(err, pb.RefusalKind_REFUSAL_KIND_NOT_FOUND)
	}
	return result.Proto(), nil
}

func (s *server) getPrompt(ctx context.Context, name string, request *pb.GetPromptRequest) (*pb.PromptResult, error) {
	arguments, _ := json.Marshal(request.GetArguments()) // Protobuf's strings are UTF-8.
	result, err := relay[translate.PromptResult](ctx, s, request.GetCall(), upstream.Request{Method: "prompts/get", Name: name, Arguments: arguments})
	if err != nil {
		return nil, s.refuse(err, pb.RefusalKind_REFUSAL_KIND_INVALID_PARAMS)
	}
	return result.Proto(), nil
}

func (s *server) completer(reference upstream.Reference) raw.CompleteFunc {
	return func(ctx context.Context, request *pb.CompleteRequest) (*pb.CompleteResponse, error) {
		asked := &upstream.Completion{Ref: reference}
		asked.Argument.Name, asked.Argument.Value, asked.Context.Arguments = request.GetArgument(), request.GetValue(), request.GetResolved()
		result, err := relay[translate.CompleteResult](ctx, s, request.GetCall(), upstream.Request{Method: "completion/complete", Completion: asked})
		if err != nil {
			return nil, s.refuse(err, pb.RefusalKind_REFUSAL_KIND_INVALID_PARAMS)
		}
		return result.Proto(), nil
	}
}

// refuse turns what a client can act on into a refusal; invalid is the kind
// that "invalid params" means for this request. Other errors are only logged.
func (s *server) refuse(err error, invalid pb.RefusalKind) error {
	answer, answered := errors.AsType[*rpc.Error](err)
	refusal, _ := errors.AsType[*rpc.StatusError](err)
	_, tooLarge := errors.AsType[rpc.TooLargeError](err)
	switch {
	case errors.Is(err, rpc.ErrNotSent):
		return raw.Refuse(pb.RefusalKind_REFUSAL_KIND_UNAVAILABLE, "the server behind "+s.name+" cannot be reached")
	case tooLarge:
		return &raw.PublicError{Kind: pb.RefusalKind_REFUSAL_KIND_INVALID_PARAMS, Err: fmt.Errorf("the request ran, but %w", err)}
	case !answered && refusal != nil && refusal.Status >= http.StatusBadRequest && rpc.DidNotRun(err):
		return &raw.PublicError{Kind: pb.RefusalKind_REFUSAL_KIND_INVALID_PARAMS, Err: fmt.Errorf("the server refused the request: %w", refusal)}
	case !answered, answer.Code == rpc.CodeInternalError:
		return err
	case answer.Code == rpc.CodeInvalidParams:
		return raw.Refuse(invalid, answer.Message)
	case answer.Code == codeResourceNotFound, answer.Code == rpc.CodeMethodNotFound:
		return raw.Refuse(pb.RefusalKind_REFUSAL_KIND_NOT_FOUND, answer.Message)
	case answer.Code == codeMissingCapability:
		return missingCapability(answer)
	default:
		return raw.Refuse(pb.RefusalKind_REFUSAL_KIND_INVALID_PARAMS, answer.Message)
	}
}

func missingCapability(answer *rpc.Error) error {
	var data struct {
		Required jsontext.Value `json:"requiredCapabilities"`
	}
	_ = json.Unmarshal(answer.Data, &data) // The message alone will do.
	return &raw.Outcome{Event: &pb.Event{Kind: &pb.Event_Refusal{Refusal: &pb.Refusal{
		Kind: pb.RefusalKind_REFUSAL_KIND_MISSING_CAPABILITY, Message: raw.ValidText(answer.Message), RequiredCapabilities: data.Required,
	}}}}
}
