package backends

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
)

// Middleware runs around a handler, which next calls. The context for next must be ctx, or derived from it.
//
// It returns next's error, or another that takes the place of the handler's
// outcome, such as a [ToolError] without calling next at all. Returning nil leaves
// the outcome as it is. next also returns an error for a question, a panic and a
// [Result] with IsError; [OutcomeOf] tells them apart.
type Middleware func(ctx context.Context, call Call, next func(context.Context) error) error

// Call is what [Middleware] knows of a request.
type Call struct {
	// Method is "tools/call", "resources/read", "resources/list", "prompts/get" or "completion/complete".
	Method string
	// Name is that of the tool or the prompt, the URI that is read, the prefix that is listed, or the template that is completed.
	Name   string
	Caller Caller
	// Arguments are a tool's, before their defaults are filled in. They must not be modified.
	Arguments json.RawMessage
}

// Use puts middleware around every handler of the backend, whenever that is declared. The first
// to be added is the outermost. It runs again with the handler: after each question, and when a task moves.
func (b *Backend) Use(middleware Middleware) {
	if middleware == nil {
		panic(declarationError{fmt.Errorf("backend %s: its middleware is nil", b.Name())})
	}
	b.raw().Use(func(ctx context.Context, asked raw.Asked, next func(context.Context) error) error {
		return middleware(ctx, Call{Method: asked.Method, Name: asked.Name, Caller: CallerOf(ctx), Arguments: asked.Arguments}, next)
	})
}

// Outcome is how a handler has ended, as a word for a log or a metric.
type Outcome string

// The outcomes.
const (
	Succeeded Outcome = "succeeded"
	// Asked is a round that ends with a question.
	Asked Outcome = "asked"
	// Refused is an error that the client is told, such as a [ToolError], [ErrNotFound] or a [Result] with IsError.
	Refused Outcome = "refused"
	// Cancelled is any other error once the call's context has ended, and Failed one before that, or a panic.
	Cancelled Outcome = "cancelled"
	Failed    Outcome = "failed"
)

// OutcomeOf returns the outcome that the error of a [Middleware]'s next stands for.
func OutcomeOf(ctx context.Context, err error) Outcome {
	switch {
	case err == nil:
		return Succeeded
	case raw.IsQuestion(err):
		return Asked
	case is[*raw.PublicError](err), is[*raw.Outcome](err), is[*raw.ToolResultError](err):
		return Refused
	case ctx.Err() != nil:
		return Cancelled
	default:
		return Failed
	}
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
