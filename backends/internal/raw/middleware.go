package raw

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Asked is what a call asks for.
type Asked struct {
	// Method is MCP's, and Name is that of the offer.
	Method, Name string
	Arguments    []byte
}

// Middleware runs around every handler. Its error replaces the handler's outcome, and nil leaves that as it is.
type Middleware func(ctx context.Context, asked Asked, next func(context.Context) error) error

// Use adds middleware inside that which the backend has.
func (b *Backend) Use(middleware Middleware) {
	b.writing.Lock()
	defer b.writing.Unlock()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.middleware = append(slices.Clip(b.middleware), middleware)
}

// ToolResultError is how middleware sees a tool's result that describes a failure.
type ToolResultError struct{ result *pb.ToolResult }

func (e *ToolResultError) Error() string {
	for _, block := range e.result.GetContent() {
		if text := block.GetText(); text != "" {
			return text
		}
	}
	return "the tool's result is an error"
}

// throughMiddleware calls a handler behind the backend's gate, and inside its middleware.
func throughMiddleware[R any](ctx context.Context, i *Instance, op operation, handle func(context.Context) (*R, error)) (*R, error) {
	if gate := i.backend.Gate; gate != nil {
		if err := gate(ctx, op.call); err != nil {
			return nil, err
		}
	}
	i.backend.mu.RLock()
	chain := i.backend.middleware
	i.backend.mu.RUnlock()
	if len(chain) == 0 {
		return handle(ctx)
	}
	// Middleware may call next in another goroutine, and return without waiting for it.
	var latest atomic.Pointer[R]
	next := func(ctx context.Context) error {
		_, err := i.interceptors.recover(ctx, nil, &op.info, func(ctx context.Context, _ any) (any, error) {
			result, err := handle(ctx)
			if ofTool, _ := any(result).(*pb.ToolResult); err == nil && ofTool.GetIsError() {
				err = &ToolResultError{ofTool}
			}
			latest.Store(result)
			return nil, err
		})
		return err
	}
	for _, middleware := range slices.Backward(chain) {
		next = middleware.around(Asked{op.name, op.target, op.arguments}, next)
	}
	err := next(ctx)
	if _, reworded := errors.AsType[*PublicError](err); reworded {
		return nil, err
	}
	if _, isResult := errors.AsType[*ToolResultError](err); err != nil && !isResult {
		return nil, err
	}
	return latest.Load(), nil
}

var errNotCalled = errors.New("middleware returned nil before next had returned")

// around returns next with the middleware around it. Middleware can make no success of an error, since it has no result to give.
func (m Middleware) around(asked Asked, next func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		var inner atomic.Pointer[error]
		inner.Store(&errNotCalled)
		// Each call of next counts its questions from where the first did.
		bookmark := sync.OnceValue(roundOf(ctx).bookmark)
		err := m(ctx, asked, func(ctx context.Context) error {
			rewind := bookmark()
			rewind()
			err := next(ctx)
			inner.Store(&err)
			return err
		})
		if err != nil {
			return err
		}
		return *inner.Load()
	}
}
