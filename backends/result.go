package backends

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/mcpfront/mcpfront/backends/internal/infer"
	"github.com/mcpfront/mcpfront/backends/internal/raw"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Result is the output type of a tool that answers with content blocks.
type Result struct {
	Content []Content
	// Structured, if not nil, is encoded as JSON. It must fit Tool.OutputSchema.
	Structured any
	// IsError marks content that describes a failure. See also [ToolError].
	IsError bool
	// Meta is MCP's _meta, a JSON object.
	Meta json.RawMessage
}

// ResultOf is a [Result] whose structured part has a type, from which the tool's output schema is inferred.
type ResultOf[T any] struct {
	// Content, if it has no text block, gets a copy of Structured as one.
	Content []Content
	// Structured is not sent if IsError is set.
	Structured T
	IsError    bool
	Meta       json.RawMessage
}

// typedResult is any [ResultOf].
type typedResult interface {
	structuredType() reflect.Type
	encode() (*pb.ToolResult, error)
}

func (ResultOf[T]) structuredType() reflect.Type { return reflect.TypeFor[T]() }

func (r ResultOf[T]) encode() (*pb.ToolResult, error) {
	result := Result{Content: r.Content, IsError: r.IsError, Meta: r.Meta}
	if r.IsError {
		return result.encode()
	}
	if value := reflect.ValueOf(r.Structured); value.Kind() == reflect.Pointer && value.IsNil() {
		return nil, errors.New("the handler returned a result whose structured part is nil")
	}
	result.Structured = r.Structured
	return result.encode()
}

// structuredType returns the type that describes the structured content of a handler's output type, or nil.
func structuredType(out reflect.Type) reflect.Type {
	if out == reflect.TypeFor[string]() {
		return nil
	} else if out.Kind() == reflect.Pointer {
		out = out.Elem()
	}
	switch zero := reflect.New(out).Interface().(type) {
	case *Result:
		return nil
	case typedResult:
		return zero.structuredType()
	default:
		return out
	}
}

func toolResult(out any) (*pb.ToolResult, error) {
	switch out := out.(type) {
	case string:
		return &pb.ToolResult{Content: []*pb.Content{raw.TextContent(out)}}, nil
	case Result:
		return out.encode()
	case *Result:
		return out.encode()
	case typedResult:
		return out.encode()
	default:
		return Result{Structured: out}.encode()
	}
}

func (r Result) encode() (_ *pb.ToolResult, err error) {
	result := &pb.ToolResult{IsError: r.IsError, Meta: r.Meta}
	for _, content := range r.Content {
		result.Content = append(result.Content, content.encode())
	}
	if r.Structured != nil {
		if result.StructuredContent, err = infer.Marshal(r.Structured); err != nil {
			return nil, fmt.Errorf("encode the result: %w", err)
		}
	}
	return result, nil
}
