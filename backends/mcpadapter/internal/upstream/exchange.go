package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/internal/budget"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

var (
	// ErrNotSent marks a request that the server did not get.
	ErrNotSent = errors.New("the request was not sent")
	// ErrLost marks a request that got no answer, and may have run.
	ErrLost = errors.New("no answer")
)

// AnswerError is an error that the server answered with.
type AnswerError jsonrpc.Error

func (e *AnswerError) Error() string { return fmt.Sprintf("%s (%d)", e.Message, e.Code) }

// public returns an error whose text the client may see.
func public(format string, args ...any) error {
	return &raw.PublicError{Kind: pb.RefusalKind_REFUSAL_KIND_INVALID_PARAMS, Err: fmt.Errorf(format, args...)}
}

func tooLarge(limit int) error {
	return public("the server's answer is larger than %d bytes (max_message_bytes)", limit)
}

// exchange is one request to the server. It travels in the request's context.
type exchange struct {
	method string
	// call is nil for the adapter's own requests.
	call   *call
	header http.Header
	cancel context.CancelCauseFunc
	// withheld are the arguments that the SDK was not given, or nil.
	withheld jsontext.Value
	// hold has room for the answer.
	hold     *budget.Hold
	response atomic.Pointer[jsonrpc.Response]
	// undelivered is set when the transport has proof that the request did not arrive.
	undelivered atomic.Bool
}

type exchangeKey struct{}

// room returns the exchange's hold. What belongs to no exchange is not counted.
func (e *exchange) room() *budget.Hold {
	if e == nil {
		return &budget.Hold{}
	}
	return e.hold
}

func withExchange(ctx context.Context, e *exchange) context.Context {
	return context.WithValue(ctx, exchangeKey{}, e)
}

func exchangeOf(ctx context.Context) *exchange {
	e, _ := ctx.Value(exchangeKey{}).(*exchange)
	return e
}

// exchange sends a request, and returns its result as the server wrote it.
func (s *Session) exchange(ctx context.Context, e *exchange, params mcp.Params) (jsontext.Value, error) {
	ctx, e.cancel = context.WithCancelCause(ctx)
	defer context.AfterFunc(s.life, func() { e.cancel(fmt.Errorf("%w: %w", ErrLost, context.Cause(s.life))) })()
	e.hold = raw.Hold(ctx)
	var send func(context.Context) error
	e.method, send = s.sender(params)
	err := send(withExchange(ctx, e))
	cause := context.Cause(ctx)
	e.cancel(nil)

	if response := e.response.Load(); response != nil {
		return resultOf(response)
	}
	if cause != nil {
		return nil, cause
	}
	if refused, ok := errors.AsType[*raw.PublicError](err); ok {
		return nil, refused
	}
	// The server may have been replaced. Listing finds out.
	if e.call != nil {
		signal(s.changed)
	}
	if e.undelivered.Load() {
		return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	return nil, fmt.Errorf("%w: %w", ErrLost, err)
}

func resultOf(response *jsonrpc.Response) (jsontext.Value, error) {
	if refusal, ok := errors.AsType[*jsonrpc.Error](response.Error); ok {
		return nil, (*AnswerError)(refusal)
	}
	// JavaScript servers cut strings in the middle of a surrogate pair. This mends them.
	result := jsontext.Value(response.Result).Clone()
	if err := result.Format(jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, fmt.Errorf("the server's result is not JSON: %w", err)
	}
	return result, nil
}

// sender returns the method of params, and a function that sends them through the SDK.
func (s *Session) sender(params mcp.Params) (string, func(context.Context) error) {
	switch params := params.(type) {
	case *mcp.CallToolParams:
		return "tools/call", bind(s.client.CallTool, params)
	case *mcp.ReadResourceParams:
		return "resources/read", bind(s.client.ReadResource, params)
	case *mcp.GetPromptParams:
		return "prompts/get", bind(s.client.GetPrompt, params)
	case *mcp.CompleteParams:
		return "completion/complete", bind(s.client.Complete, params)
	case *mcp.ListToolsParams:
		return "tools/list", bind(s.client.ListTools, params)
	case *mcp.ListPromptsParams:
		return "prompts/list", bind(s.client.ListPrompts, params)
	case *mcp.ListResourcesParams:
		return "resources/list", bind(s.client.ListResources, params)
	case *mcp.ListResourceTemplatesParams:
		return "resources/templates/list", bind(s.client.ListResourceTemplates, params)
	default:
		return "", func(context.Context) error { return fmt.Errorf("no method takes %T", params) }
	}
}

// bind drops the SDK's reading of the result.
func bind[Params, Result any](send func(context.Context, Params) (Result, error), params Params) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := send(ctx, params)
		return err
	}
}
