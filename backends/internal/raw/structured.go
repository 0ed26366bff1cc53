package raw

import (
	"context"
	"errors"
	"fmt"

	"github.com/mcpfront/mcpfront/internal/jsonfix"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Structured returns the structured content that a client gets from a tool with an output schema, and says why it does not fit that.
func Structured(ctx context.Context, result *pb.ToolResult, validate func(context.Context, []byte) error) ([]byte, error) {
	if structured := result.GetStructuredContent(); len(structured) > 0 {
		return structured, validate(ctx, structured)
	}
	// A frontend makes the first text the structured content, if it is JSON that fits.
	for _, block := range result.GetContent() {
		if text := block.GetText(); text != "" {
			structured := jsonfix.Surrogates([]byte(text))
			if err := validate(ctx, structured); err != nil {
				return nil, fmt.Errorf("it has no structured content, and its text does not fit: %w", err)
			}
			return structured, nil
		}
	}
	return nil, errors.New("it has no structured content")
}
