package backends

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/internal/schema"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// mismatchInterval is the least time between two log lines about one tool's results.
const mismatchInterval = time.Minute

// outputCheck logs a result that breaks the output schema which its author
// wrote. The result is still sent, but a client may refuse it, and the log is
// the only place where the author learns why. The nil value checks nothing.
type outputCheck struct {
	tool    string
	rules   func() (*schema.Schema, error)
	limiter *rate.Limiter
}

// newOutputCheck returns nil for a tool whose schema is absent or inferred from the type of its results.
func newOutputCheck(tool Tool) *outputCheck {
	if tool.OutputSchema == "" {
		return nil
	}
	return &outputCheck{
		tool:    tool.Name,
		rules:   sync.OnceValues(func() (*schema.Schema, error) { return schema.Compile([]byte(tool.OutputSchema)) }),
		limiter: rate.NewLimiter(rate.Every(mismatchInterval), 1),
	}
}

func (c *outputCheck) observe(ctx context.Context, result *pb.ToolResult) {
	if c == nil || result == nil || result.GetIsError() || c.limiter.Tokens() < 1 {
		return
	}
	err := c.mismatch(ctx, result)
	if err != nil && ctx.Err() == nil && !errors.Is(err, schema.ErrUnchecked) && c.limiter.Allow() {
		raw.Logger(ctx).WarnContext(ctx, "a result does not fit the tool's output schema", "tool", c.tool, "problem", err)
	}
}

func (c *outputCheck) mismatch(ctx context.Context, result *pb.ToolResult) error {
	rules, err := c.rules()
	if err != nil {
		return err
	}
	_, err = raw.Structured(ctx, result, rules.ValidateRedacted)
	return err
}
