package call

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/contract"
)

// Recover stops a panic and logs its cause, and must be deferred. It then gives fail, which
// may be nil, the error for the client. Besides the dispatcher, a transport needs it in the
// goroutines that it starts: there net/http recovers from nothing.
func Recover(ctx context.Context, logger *slog.Logger, fail func(*wire.Error)) {
	cause := recover()
	if cause == nil {
		return
	}
	reference := contract.NewReference()
	logger.ErrorContext(ctx, "a request panicked", "reference", reference, "panic", fmt.Sprint(cause), "stack", string(debug.Stack()))
	if fail != nil {
		failure := wire.Internal("internal error; the frontend's log has the cause, under the reference %s", reference)
		failure.Detail = "reference " + reference
		fail(failure)
	}
}
