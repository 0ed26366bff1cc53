package backends

import (
	"cmp"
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
	// App, if it has a URI, is the page that a client shows with the tool's result.
	App App
	// Meta is MCP's _meta, a JSON object.
	Meta json.RawMessage
}

// AddTool declares a tool. The frontend checks the arguments against the input
// schema before handler runs.
//
// In is a struct, a map, or [json.RawMessage]. A field is required unless it is
// a pointer, has a default, or has the json option omitempty or omitzero. The tags
// description, title, default, example, enum, minimum, maximum, exclusiveMinimum,
// exclusiveMaximum, minLength, maxLength, pattern, format, minItems and maxItems
// set the schema's keywords of those names. A type with the method
// JSONSchema() string has that schema instead of an inferred one.
//
// An Out of string is a text block, and a [Result] or [ResultOf] is sent as it is. Any
// other Out is structured content, with an inferred schema and a copy as text.
//
// The model reads a [ToolError]. Any other error, and a panic, goes to the log
// under a reference, which is all that the client gets.
func AddTool[In, Out any](b *Backend, tool Tool, handler func(context.Context, In) (Out, error)) {
	offer, err := tool.prepare(reflect.TypeFor[In](), reflect.TypeFor[Out]())
	b.must(raw.KindTool, tool.Name, cmp.Or(needs(handler != nil), err))
	isPointer := reflect.TypeFor[Out]().Kind() == reflect.Pointer
	output, defaults := newOutputCheck(tool), infer.DefaultsOf(offer.Declared.GetEnforcedInputSchema(), true)
	offer.Call = func(ctx context.Context, request *pb.CallToolRequest) (*pb.ToolResult, error) {
		var in In
		arguments, err := argumentsOf(request, defaults)
		if err == nil {
			err = infer.Unmarshal(arguments, &in)
		}
		if err != nil {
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
	}
	b.declare(offer)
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

// prepare returns a tool's offer, which still lacks its handler.
func (t Tool) prepare(in, out reflect.Type) (raw.Tool, error) {
	offer := raw.Tool{Declared: t.declare(), DefersTask: t.DeferTask, LogsWarnings: true}
	if err := inferSchemas(offer.Declared, in, out); err != nil {
		return offer, err
	}
	err := t.App.tie(&offer)
	return offer, err
}

func inferSchemas(tool *pb.Tool, in, out reflect.Type) error {
	if len(tool.InputSchema) == 0 {
		input, err := infer.Input(in)
		if err != nil {
			return fmt.Errorf("input: %w", err)
		}
		tool.InputSchema, tool.EnforcedInputSchema, tool.Warnings = input.Published, input.Enforced, input.Warnings
	}
	if out == reflect.TypeFor[string]() && len(tool.OutputSchema) > 0 {
		return errors.New("it has an OutputSchema, but a string is sent as text: return a Result or a struct")
	}
	if structured := structuredType(out); len(tool.OutputSchema) == 0 && structured != nil {
		output, err := infer.Output(structured)
		if err != nil {
			return fmt.Errorf("output: %w", err)
		}
		tool.OutputSchema, tool.Warnings = output.Published, append(tool.Warnings, output.Warnings...)
	}
	slices.Sort(tool.Warnings)
	tool.Warnings = slices.Compact(tool.Warnings)
	return nil
}

// argumentsOf returns a call's arguments with their defaults.
func argumentsOf(request *pb.CallToolRequest, defaults ...*infer.Defaults) (arguments []byte, err error) {
	if arguments = request.GetArguments(); len(arguments) == 0 {
		arguments = []byte("{}")
	}
	for _, some := range defaults {
		if arguments, err = some.Apply(arguments); err != nil {
			return nil, err
		}
	}
	return arguments, nil
}

// ToolError returns an error that the model reads and may act on, formatted as
// by [fmt.Errorf]. Text that is wrapped around it later stays hidden. From a
// resource or a prompt it refuses the request as invalid, with that message.
//
// If it wraps the error of [Confirm] or its like with %w, the question is still
// asked. The model reads it if the user declines, or the client cannot be asked.
func ToolError(format string, args ...any) error {
	return &raw.PublicError{Kind: pb.RefusalKind_REFUSAL_KIND_INVALID_PARAMS, Err: fmt.Errorf(format, args...)}
}
