package dispatch

import (
	"cmp"
	"context"
	"fmt"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// finish turns the backend's reply, or the failure of an earlier step, into the outcome that is recorded and sent.
func (d *Dispatcher) finish(ctx context.Context, c *call.Call, t *Target, reply instances.Reply, failure *wire.Error, out *call.Outlet) call.Outcome {
	var result wire.Result
	// err says how a reply breaks the contract.
	var err error
	switch event := reply.Event; {
	case failure != nil:
	case t.question != nil:
		result.Body = t.question
	case reply.Tool != nil:
		result, err = toolResult(ctx, reply.Tool, t.Entry)
	case reply.Resource != nil:
		result, err = resourceResult(reply.Resource, t.Entry, c.Params.URI)
		result.Cache = d.cache(c, t, reply.Resource)
	case reply.Prompt != nil:
		result, err = promptResult(reply.Prompt)
	case reply.Completion != nil:
		result = completion(c, t, reply.Completion)
	case event.GetInputRequired() != nil:
		result, failure, err = d.askForInput(ctx, c, t, event.GetInputRequired())
	case event.GetRefusal() != nil:
		result, failure, err = refused(c, t, event.GetRefusal())
	default:
		failure = referTo(t.Entry, event.GetFailure().GetReference())
	}
	if err != nil {
		failure = d.broken(ctx, t.Entry, err)
	}
	if _, ofTool := result.Body.(*wire.ToolOutput); ofTool && failure == nil && t.policies != nil {
		if result, failure = d.guardResult(ctx, c, t, result, out); failure == nil {
			d.shorten(c, t, result.Body.(*wire.ToolOutput))
		}
	}
	outcome := call.Outcome{Result: result, Entry: t.Entry}
	if failure != nil {
		outcome = c.Failed(t.Entry, failure)
	}
	if c.Via != "" && t.Entry != nil {
		addSchema(outcome)
	}
	return outcome
}

// askForInput turns a backend's request for input into the result that ends this round.
func (d *Dispatcher) askForInput(ctx context.Context, c *call.Call, t *Target, asked *pb.InputRequired) (wire.Result, *wire.Error, error) {
	requests, missing, err := wire.ParseCapabilities(c.Capabilities()).Questions(asked)
	body := &wire.InputRequired{Requests: requests}
	var failure *wire.Error
	switch {
	case err != nil:
		return wire.Result{}, nil, err
	case missing != wire.Capabilities{}:
		return wire.Result{}, wire.MissingCapability(wire.Marshal(missing)), nil
	case t.ticket != nil:
		body.State, failure = d.nextTicket(ctx, c, t, asked.GetState())
	case len(asked.GetState()) > 0:
		body.State = d.sealState(c, t.Entry, ofBackend, asked.GetState())
	}
	return wire.Result{Body: body}, failure, nil
}

func refused(c *call.Call, t *Target, refusal *pb.Refusal) (wire.Result, *wire.Error, error) {
	switch kind := refusal.GetKind(); {
	case kind == pb.RefusalKind_REFUSAL_KIND_NOT_FOUND:
		noun := t.Entry.Kind.String()
		if c.Method == wire.ReadResource {
			noun = "resource"
		}
		name, _ := c.Target()
		notFound := wire.NotFound(noun, name)
		if !t.isQuiet() {
			notFound.Message = cmp.Or(refusal.GetMessage(), notFound.Message)
		}
		return wire.Result{}, notFound, nil
	case kind == pb.RefusalKind_REFUSAL_KIND_MISSING_CAPABILITY:
		required := refusal.GetRequiredCapabilities()
		if len(required) == 0 || wire.CheckMeta(required) != nil || wire.TooDeep(required, maxCapabilityDepth) {
			return wire.Result{}, nil, fmt.Errorf("required_capabilities is not a JSON object of at most %d levels", maxCapabilityDepth)
		}
		if t.isQuiet() {
			known := wire.ParseCapabilities(required)
			known.Extensions = nil
			required = wire.Marshal(known)
		}
		return wire.Result{}, wire.MissingCapability(required), nil
	case c.Method == wire.CallTool:
		return wire.ToolError(refusal.GetMessage()), nil, nil
	default:
		return wire.Result{}, wire.InvalidParams("%s", refusal.GetMessage()), nil
	}
}

// maxCapabilityDepth is far more than MCP's capabilities have, and little enough for any client to parse.
const maxCapabilityDepth = 32
