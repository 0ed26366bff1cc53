package catalog

import (
	"strings"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/schema"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// This file fits a tool's definition into a result, where a model reads it.

// Within returns a tool's definition in at most limit bytes, which must be some thousands. isWhole says that nothing was left out.
func (e *Entry) Within(limit int) (definition wire.Item, isWhole bool) {
	if len(e.JSON) <= limit {
		return e.Item, true
	}
	if withoutOutput := wire.WithSchemas(e.JSON, e.report.InputSchema, nil); len(withoutOutput) <= limit {
		return wire.Item{JSON: withoutOutput}, false
	}
	input, _ := e.InputWithin(limit * 3 / 4)
	// A character of the description can take six bytes in JSON.
	return wire.Item{JSON: wire.ToolEntry(&pb.Tool{
		Name: e.Key, Description: e.Summary(limit / 32), InputSchema: input, Annotations: &pb.ToolAnnotations{ReadOnly: new(e.IsReadOnly())},
	})}, false
}

// InputWithin returns a tool's published input schema, or as much of it as fits into limit bytes.
func (e *Entry) InputWithin(limit int) (input []byte, isWhole bool) {
	return schema.Abridge(e.report.InputSchema, limit), len(e.report.InputSchema) <= limit
}

// Summary returns the start of an entry's description, in at most limit bytes.
func (e *Entry) Summary(limit int) string {
	return strings.ToValidUTF8(e.report.Description[:min(len(e.report.Description), limit)], "")
}
