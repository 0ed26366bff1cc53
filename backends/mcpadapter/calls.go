package mcpadapter

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/backends/mcpadapter/internal/translate"
	"github.com/mcpfront/mcpfront/backends/mcpadapter/internal/upstream"
	"github.com/mcpfront/mcpfront/internal/glob"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// codeResourceNotFound is what revisions before 2026-07-28 answer for a missing resource.
const codeResourceNotFound = -32002

// relay makes one round of a request, and decodes its result.
func relay[Result any](ctx context.Context, s *server, call *pb.Call, params mcp.Params) (result Result, err error) {
	session := s.session.Load()
	if session == nil {
		return result, upstream.ErrNotSent
	}
	encoded, err := session.Relay(ctx, call, params)
	if err != nil {
		return result, err
	}
	if err := json.Unmarshal(encoded, &result); err != nil {
		return result, fmt.Errorf("decode the server's result: %w", err)
	}
	return result, nil
}

func (s *server) callTool(ctx context.Context, call *pb.Call, name string, arguments upstream.Arguments) (*pb.ToolResult, error) {
	result, err := relay[translate.ToolResult](ctx, s, call, &mcp.CallToolParams{Name: name, Arguments: arguments})
	answer, answered := errors.AsType[*upstream.AnswerError](err)
	switch {
	case err == nil:
		return result.Proto(), nil
	case answered && answer.Code != mcp.CodeMissingRequiredClientCapabilities:
		// Many servers report a tool's own failure this way, and mean the model to read it.
		return raw.ErrorResult(answer.Message), nil
	case errors.Is(err, upstream.ErrLost):
		raw.Logger(ctx).Warn("a call got no answer", "tool", name, "error", s.redact(err))
		return raw.ErrorResult("The server behind " + s.name + " did not answer. The outcome is unknown: the call may have run."), nil
	default:
		return nil, s.refuse(err, pb.RefusalKind_REFUSAL_KIND_INVALID_PARAMS)
	}
}

func (s *server) readResource(ctx context.Context, request *pb.ReadResourceRequest) (*pb.ResourceResult, error) {
	// A template could otherwise reach a resource that is excluded.
	if glob.Any(s.options.Exclude, request.GetUri()) {
		return nil, raw.Refuse(pb.RefusalKind_REFUSAL_KIND_NOT_FOUND, fmt.Sprintf("there is no resource %q", request.GetUri()))
	}
	result, err := relay[translate.ResourceResult](ctx, s, request.GetCall(), &mcp.ReadResourceParams{URI: request.GetUri()})
	if err != nil {
		return nil, s.refuse(err, pb.RefusalKind_REFUSAL_KIND_NOT_FOUND)
	}
	if session := s.session.Load(); session != nil {
		session.Follow(ctx, request.GetUri())
	}
	return result.Proto(), nil
}

func (s *server) getPrompt(ctx context.Context, name string, request *pb.GetPromptRequest) (*pb.PromptResult, error) {
	result, err := relay[translate.PromptResult](ctx, s, request.GetCall(), &mcp.GetPromptParams{Name: name, Arguments: request.GetArguments()})
	if err != nil {
		return nil, s.refuse(err, pb.RefusalKind_REFUSAL_KIND_INVALID_PARAMS)
	}
	return result.Proto(), nil
}

func (s *server) completer(reference mcp.CompleteReference) raw.CompleteFunc {
	return func(ctx context.Context, request *pb.CompleteRequest) (*pb.CompleteResponse, error) {
		result, err := relay[translate.CompleteResult](ctx, s, request.GetCall(), &mcp.CompleteParams{
			Ref:      &reference,
			Argument: mcp.CompleteParamsArgument{Name: request.GetArgument(), Value: request.GetValue()},
			Context:  &mcp.CompleteContext{Arguments: request.GetResolved()},
		})
		if err != nil {
			return nil, s.refuse(err, pb.RefusalKind_REFUSAL_KIND_INVALID_PARAMS)
		}
		return result.Proto(), nil
	}
}

// refuse turns what a client can act on into a refusal; invalid is the kind
// that "invalid params" means for this request. Other errors are only logged.
func (s *server) refuse(err error, invalid pb.RefusalKind) error {
	if _, ok := errors.AsType[*raw.Outcome](err); ok || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if _, ok := errors.AsType[*raw.PublicError](err); ok {
		return err
	}
	if errors.Is(err, upstream.ErrNotSent) {
		return raw.Refuse(pb.RefusalKind_REFUSAL_KIND_UNAVAILABLE, "the server behind "+s.name+" cannot be reached")
	}
	answer, ok := errors.AsType[*upstream.AnswerError](err)
	if !ok {
		return s.redact(err)
	}
	switch answer.Code {
	case jsonrpc.CodeInternalError:
		return err
	case jsonrpc.CodeInvalidParams:
		return raw.Refuse(invalid, answer.Message)
	case codeResourceNotFound, jsonrpc.CodeMethodNotFound:
		return raw.Refuse(pb.RefusalKind_REFUSAL_KIND_NOT_FOUND, answer.Message)
	case mcp.CodeMissingRequiredClientCapabilities:
		return missingCapability(answer)
	default:
		return raw.Refuse(pb.RefusalKind_REFUSAL_KIND_INVALID_PARAMS, answer.Message)
	}
}

func missingCapability(answer *upstream.AnswerError) error {
	var data struct {
		Required jsontext.Value `json:"requiredCapabilities"`
	}
	_ = json.Unmarshal(answer.Data, &data) // The message alone will do.
	return &raw.Outcome{Event: &pb.Event{Kind: &pb.Event_Refusal{Refusal: &pb.Refusal{
		Kind: pb.RefusalKind_REFUSAL_KIND_MISSING_CAPABILITY, Message: raw.ValidText(answer.Message), RequiredCapabilities: data.Required,
	}}}}
}
