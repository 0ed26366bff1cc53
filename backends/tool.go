package backends

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/mcpfront/mcpfront/backends/internal/infer"
	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Tool declares a function that a model can call. Only Name is required.
type Tool struct {
	// Name has up to 128 characters of A-Z, a-z, 0-9, "_", "-" and ".". Some
	// model providers refuse dots, and more than 64 characters.
	Name  string
	Title string
	// Description tells the model what the tool does, and when to use it.
	Description string

	// InputSchema and OutputSchema are JSON Schemas, published as written. A
	// result that breaks OutputSchema is logged. Default: inferred from the handler's types.
	InputSchema  string
	OutputSchema string

	// ReadOnly says that the tool changes nothing, and Idempotent that a second
	// call changes nothing more. Either lets a frontend repeat a broken call.
	ReadOnly   bool
	Idempotent bool
	// Destructive says whether it may delete or overwrite, and OpenWorld whether
	// it deals with outside parties. Nil: clients assume so.
	Destructive *bool
	OpenWorld   *bool

	// Scopes are all needed to see or call it.
	Scopes []string
	// Task makes its calls tasks, for work that takes longer than a client waits.
	Task TaskSupport
	// DeferTask leaves a call an ordinary one until its handler calls [StartTask], as after its questions.
	DeferTask bool
	// Timeout is how long a call may take. Default: the backend's, and for a task the frontend's task_ttl.
	Timeout time.Duration
	Icons   []Icon
	// Meta is MCP's _meta, a JSON object.
	Meta json.RawMessage
}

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

// AddTool declares a tool. The frontend checks the arguments against the input
// schema before handler runs.
//
// In is a struct, a map, or [json.RawMessage]. A field is required unless it is
// a pointer or has the json option omitempty or omitzero. The tags description,
// title, enum, minimum, maximum, minLength, maxLength, pattern, format,
// minItems and maxItems set the schema's keywords of those names.
//
// An Out of string is a text block, and a [Result] is sent as it is. Any other
// Out is structured content, with an inferred schema and a copy as text.
//
// The model reads a [ToolError]. Any other error, and a panic, goes to the log
// under a reference, which is all that the client gets.
func AddTool[In, Out any](b *Backend, tool Tool, handler func(context.Context, In) (Out, error)) {
	declared := tool.declare()
	b.must(raw.KindTool, tool.Name, needs(handler != nil))
	b.must(raw.KindTool, tool.Name, inferSchemas(declared, reflect.TypeFor[In](), reflect.TypeFor[Out]()))
	isPointer := reflect.TypeFor[Out]().Kind() == reflect.Pointer
	output := newOutputCheck(tool)
	b.declare(raw.Tool{Declared: declared, DefersTask: tool.DeferTask, Call: func(ctx context.Context, request *pb.CallToolRequest) (*pb.ToolResult, error) {
		arguments := request.GetArguments()
		if len(arguments) == 0 {
			arguments = []byte("{}")
		}
		var in In
		if err := infer.Unmarshal(arguments, &in); err != nil {
			return nil, ToolError(contract.InvalidArguments+"%w", err)
		}
		out, err := handler(ctx, in)
		if err != nil {
			return nil, err
		}
		if isPointer && reflect.ValueOf(out).IsNil() {
			return nil, errors.New("the handler returned a nil result and no error")
		}
		result, err := toolResult(out)
		output.observe(ctx, result)
		return result, err
	}})
}

func needs(hasHandler bool) error {
	if !hasHandler {
		return errors.New("its handler is nil")
	}
	return nil
}

func (t Tool) declare() *pb.Tool {
	declared := &pb.Tool{
		Name: t.Name, Title: t.Title, Description: t.Description,
		InputSchema: []byte(t.InputSchema), OutputSchema: []byte(t.OutputSchema), Task: pb.TaskSupport(t.Task),
		Scopes: slices.Clone(t.Scopes), Timeout: raw.Duration(t.Timeout), Icons: icons(t.Icons), Meta: slices.Clone(t.Meta),
	}
	if t.ReadOnly || t.Idempotent || t.Destructive != nil || t.OpenWorld != nil {
		declared.Annotations = &pb.ToolAnnotations{ReadOnly: ifTrue(t.ReadOnly), Idempotent: ifTrue(t.Idempotent), Destructive: t.Destructive, OpenWorld: t.OpenWorld}
	}
	return declared
}

func ifTrue(hint bool) *bool {
	if !hint {
		return nil
	}
	return &hint
}

func inferSchemas(tool *pb.Tool, in, out reflect.Type) (err error) {
	if len(tool.InputSchema) == 0 {
		if tool.InputSchema, tool.EnforcedInputSchema, err = infer.Input(in); err != nil {
			return fmt.Errorf("input: %w", err)
		}
	}
	isText := out == reflect.TypeFor[string]()
	if isText && len(tool.OutputSchema) > 0 {
		return errors.New("it has an OutputSchema, but a string is sent as text: return a Result or a struct")
	}
	if len(tool.OutputSchema) == 0 && !isText && out != reflect.TypeFor[Result]() && out != reflect.TypeFor[*Result]() {
		if tool.OutputSchema, err = infer.Output(out); err != nil {
			return fmt.Errorf("output: %w", err)
		}
	}
	return nil
}

func toolResult(out any) (*pb.ToolResult, error) {
	switch out := out.(type) {
	case string:
		return &pb.ToolResult{Content: []*pb.Content{raw.TextContent(out)}}, nil
	case Result:
		return out.encode()
	case *Result:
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

// ToolError returns an error that the model reads and may act on, formatted as
// by [fmt.Errorf]. Text that is wrapped around it later stays hidden. From a
// resource or a prompt it refuses the request as invalid, with that message.
func ToolError(format string, args ...any) error {
	return &raw.PublicError{Kind: pb.RefusalKind_REFUSAL_KIND_INVALID_PARAMS, Err: fmt.Errorf(format, args...)}
}
