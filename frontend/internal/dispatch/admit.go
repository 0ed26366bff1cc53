package dispatch

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/ratelimit"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/schema"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// untimedArguments is the size up to which the validator's own budget ends a check so soon that it needs no timer.
const untimedArguments = 4 << 10

var noArguments = jsontext.Value("{}")

// admit counts a call against the limits, checks its arguments, applies its policies, and returns the
// request that the backend is to get. The limits come first, since checking costs CPU.
// The credentials come last, so that no provider is asked for a call that would not run.
func (d *Dispatcher) admit(ctx context.Context, c *call.Call, t *Target, out *call.Outlet) (proto.Message, *wire.Error) {
	if t.Entry.Task == pb.TaskSupport_TASK_SUPPORT_REQUIRED && c.Version == wire.Version && !hasTasks(c) {
		return nil, wire.NeedsTasks()
	}
	if refusal := d.options.Callers.Enter(&out.Place, c.Identity()); refusal != nil {
		return nil, refusal
	}
	use := ratelimit.Use{Entry: t.Entry, URI: c.Params.URI, Caller: c.Identity(), Continues: c.Params.RequestState != ""}
	if refusal := d.options.Limiter.Allow(ctx, t.Rates, use); refusal != nil {
		return nil, refusal
	}
	if t.Entry.Task != 0 {
		d.startWaiting(c, out)
	}
	about, refusal := describeCall(c, t)
	if refusal != nil {
		return nil, refusal
	}
	request, refusal := d.makeRequest(ctx, c, t, about, out)
	if refusal != nil || request == nil || t.question != nil {
		return nil, refusal
	}
	if refusal = vouchFor(ctx, c, t, about); refusal == nil && t.Entry.Task != 0 {
		d.offerTask(ctx, c, t, request.(*pb.CallToolRequest))
	}
	return request, refusal
}

// makeRequest checks a call's arguments, and puts them into the request for its method.
func (d *Dispatcher) makeRequest(ctx context.Context, c *call.Call, t *Target, about *pb.Call, out *call.Outlet) (proto.Message, *wire.Error) {
	switch c.Method {
	case wire.CallTool:
		return d.toolRequest(ctx, c, t, about, out)
	case wire.GetPrompt:
		arguments, refusal := promptArguments(c, t.Entry.Required)
		return &pb.GetPromptRequest{Call: about, Name: t.Entry.Declared, Arguments: arguments}, refusal
	case wire.ReadResource:
		return &pb.ReadResourceRequest{Call: about, Uri: c.Params.URI}, nil
	default:
		return completeRequest(c, t.Entry, about), nil
	}
}

// toolRequest takes a tool call through its schema and its policies.
func (d *Dispatcher) toolRequest(ctx context.Context, c *call.Call, t *Target, about *pb.Call, out *call.Outlet) (*pb.CallToolRequest, *wire.Error) {
	request, input := &pb.CallToolRequest{Call: about, Name: t.Entry.Declared, Judged: t.policies != nil}, t.Entry.Input()
	given, refusal := givenArguments(c, input)
	switch {
	case refusal != nil:
	case t.policies != nil:
		request.Arguments, refusal = d.applyPolicies(ctx, c, t, given, out)
	default:
		request.Arguments, refusal = d.admitPlainly(ctx, input, given)
	}
	if refusal != nil {
		return nil, refusal
	}
	return request, d.confirmCall(ctx, c, t, request)
}

// givenArguments returns the client's object of arguments, if the headers that must repeat some of them do.
// A client knows of no such headers for a tool that it calls through another.
func givenArguments(c *call.Call, input *schema.Schema) ([]byte, *wire.Error) {
	arguments := c.Params.Arguments
	if wire.IsAbsent(arguments) {
		arguments = noArguments
	} else if arguments.Kind() != '{' {
		return nil, wire.Malformed("params.arguments must be an object")
	}
	if c.OverHTTP() && c.Version == wire.Version && c.Via == "" && len(input.Headers) > 0 {
		err := input.CheckHeaders(arguments, func(name string) (string, bool, error) { return wire.Mirrored(c.Header, name) })
		if err != nil {
			return nil, wire.HeaderMismatch("%v", err)
		}
	}
	return arguments, nil
}

// admitPlainly checks the arguments of a tool that has no policy.
func (d *Dispatcher) admitPlainly(ctx context.Context, input *schema.Schema, given []byte) ([]byte, *wire.Error) {
	return d.checkArguments(ctx, given, func(ctx context.Context, maxDepth int) ([]byte, error) { return input.Admit(ctx, given, maxDepth) })
}

// checkArguments runs a check against a schema within the limits on time and depth, and words its error.
func (d *Dispatcher) checkArguments(ctx context.Context, arguments []byte, check func(ctx context.Context, maxDepth int) ([]byte, error)) ([]byte, *wire.Error) {
	limited := ctx
	if len(arguments) > untimedArguments {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, d.options.CallTimeout)
		defer cancel()
	}
	// The message and its params are the two levels above the arguments.
	admitted, err := check(limited, d.options.MaxDepth-2)
	switch {
	case err == nil:
		return admitted, nil
	case ctx.Err() != nil:
		return nil, wire.ErrCancelled
	case limited.Err() != nil:
		return nil, wire.Problem("unchecked_arguments", "the call did not run: its arguments could not be checked within %s (call_timeout)", d.options.CallTimeout)
	case errors.Is(err, schema.ErrUnchecked):
		return nil, wire.Problem("unchecked_arguments", "the call did not run: %v", err)
	default:
		return nil, wire.InvalidArguments(err)
	}
}

func promptArguments(c *call.Call, required []string) (map[string]string, *wire.Error) {
	var arguments wire.Strings
	if !wire.IsAbsent(c.Params.Arguments) && json.Unmarshal(c.Params.Arguments, &arguments) != nil {
		return nil, wire.Malformed("params.arguments must be an object of at most %d strings", wire.MaxMembers)
	}
	for _, name := range required {
		if _, given := arguments[name]; !given {
			return nil, wire.InvalidParams("the prompt needs the argument %q", name)
		}
	}
	return arguments, nil
}

// completeRequest is nil for a plain resource, which has no arguments to complete.
func completeRequest(c *call.Call, entry *catalog.Entry, about *pb.Call) proto.Message {
	request := &pb.CompleteRequest{Call: about, Argument: c.Params.Argument.Name, Value: c.Params.Argument.Value, Resolved: c.Params.Context.Arguments}
	switch entry.Kind {
	case catalog.Prompt:
		request.Target = &pb.CompleteRequest_Prompt{Prompt: entry.Declared}
	case catalog.Template:
		request.Target = &pb.CompleteRequest_UriTemplate{UriTemplate: entry.Declared}
	default:
		return nil
	}
	return request
}

// describeCall gathers what a backend learns about a request.
func describeCall(c *call.Call, t *Target) (*pb.Call, *wire.Error) {
	about := &pb.Call{
		Caller:             &pb.Caller{Issuer: c.Caller.Issuer, Subject: c.Caller.Subject, Scopes: c.Caller.Scopes, Address: c.Address},
		ClientCapabilities: c.Capabilities(),
		Meta:               c.Params.Meta.Others,
		Headers:            forwarded(c.Sender, t.Entry),
		WantsProgress:      wire.IsID(c.Params.Meta.ProgressToken),
		LogLevel:           c.LogLevel,
		State:              t.state,
	}
	if t.isQuiet() {
		about.LogLevel = pb.LogLevel_LOG_LEVEL_UNSPECIFIED
	}
	if answers := c.Params.InputResponses; !wire.IsAbsent(answers) {
		about.InputResponses = answers
	}
	return about, checkAnswers(about.InputResponses)
}

func checkAnswers(answers jsontext.Value) *wire.Error {
	if wire.IsAbsent(answers) {
		return nil
	}
	var each map[string]struct{}
	if wire.HasMore(answers, wire.MaxMembers) || json.Unmarshal(answers, &each, jsontext.AllowDuplicateNames(true)) != nil {
		return wire.InvalidParams("params.inputResponses must be an object that holds an object for each answer, at most %d", wire.MaxMembers)
	}
	return nil
}
