package dispatch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/policy"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/translate"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// guardCall has a policy's guard judge the arguments. A replacement must pass the schema and the rules, as the client's did.
func (d *Dispatcher) guardCall(ctx context.Context, c *call.Call, t *Target, p *policy.Policy, out *call.Outlet) *wire.Error {
	verdict, refusal := d.consult(ctx, c, t, p, nil, out)
	switch {
	case refusal != nil:
		return refusal
	case wire.IsAbsent(verdict.Arguments) || bytes.Equal(verdict.Arguments, t.policies.Arguments):
		t.policies.Note(p, policy.GuardCall, policy.Allowed)
		return nil
	case verdict.Arguments.Kind() != '{':
		return d.guardFailed(ctx, t, p, policy.GuardCall, errors.New("the arguments that it gave are not an object"))
	}
	t.policies.Note(p, policy.GuardCall, policy.Changed)
	if refusal = d.applyRules(ctx, t, verdict.Arguments, true); refusal != nil && refusal.Problem != "" {
		refusal.Message += fmt.Sprintf(" (after the guard of the policy %q had changed the arguments)", p.Name)
	}
	return refusal
}

// guardResult has each guard judge all that the client would get of a tool's result.
func (d *Dispatcher) guardResult(ctx context.Context, c *call.Call, t *Target, result wire.Result, out *call.Outlet) (wire.Result, *wire.Error) {
	for _, p := range t.policies.With(policy.GuardResult) {
		verdict, refusal := d.consult(ctx, c, t, p, result.JSON(), out)
		if refusal != nil {
			return wire.Result{}, refusal
		}
		ruling := policy.Allowed
		if !wire.IsAbsent(verdict.Result) {
			var err error
			if result, err = replaceResult(ctx, t.Entry, result.Body.(*wire.ToolOutput), verdict.Result); err != nil {
				return wire.Result{}, d.guardFailed(ctx, t, p, policy.GuardResult, err)
			}
			ruling = policy.Changed
		}
		t.policies.Note(p, policy.GuardResult, ruling)
	}
	return result, nil
}

// replaceResult reads the result that a guard gives in place of old.
func replaceResult(ctx context.Context, entry *catalog.Entry, old *wire.ToolOutput, replacement jsontext.Value) (wire.Result, error) {
	var written translate.ToolResult
	if json.Unmarshal(replacement, &written) != nil || written.Content == nil && len(written.Structured) == 0 {
		return wire.Result{}, errors.New(`the result that it gave is not an object with "content" or "structuredContent"`)
	}
	next := written.Proto()
	if edited := next.GetStructuredContent(); len(old.Structured) > 0 && len(edited) > 0 && !bytes.Equal(edited, old.Structured) {
		replaceCopies(next, old.Structured)
	}
	result, err := toolResult(ctx, next, entry)
	if err != nil {
		return result, err
	}
	if output := result.Body.(*wire.ToolOutput); !output.IsError && !fits(ctx, entry, output.Structured) && fits(ctx, entry, old.Structured) {
		// Clients throw a success away if it breaks the output schema.
		next.IsError, next.Note = true, "The call succeeded. A guard has edited its result, which no longer fits the tool's output schema."
		return toolResult(ctx, next, entry)
	}
	return result, nil
}

// replaceCopies keeps a guard that edits only the structured content from being undone by a copy of the old one
// as text, however that is spaced, ordered and escaped. The first copy gets the new content, and any others go.
func replaceCopies(result *pb.ToolResult, old jsontext.Value) {
	old, replaced := old.Clone(), false
	_ = old.Canonicalize(jsontext.AllowDuplicateNames(true)) // It is valid.
	result.Content = slices.DeleteFunc(result.GetContent(), func(block *pb.Content) bool {
		text := jsontext.Value(block.GetText())
		if text.Kind() != old.Kind() || text.Canonicalize(jsontext.AllowDuplicateNames(true)) != nil || !bytes.Equal(text, old) {
			return false
		}
		if !replaced {
			block.Kind, replaced = &pb.Content_Text{Text: string(result.GetStructuredContent())}, true
			return false
		}
		return true
	})
}

// consult asks a policy's guard about the call, or about its result if there is one. It returns only a verdict that allows.
func (d *Dispatcher) consult(ctx context.Context, c *call.Call, t *Target, p *policy.Policy, result []byte, out *call.Outlet) (verdict policy.Verdict, _ *wire.Error) {
	step := policy.GuardCall
	if result != nil {
		step = policy.GuardResult
	}
	limited, cancel := context.WithTimeout(ctx, p.Guard.Timeout)
	defer cancel()
	var err error
	if p.Guard.Func != nil {
		verdict, err = p.Guard.Func(limited, t.policies.Question(result))
	} else {
		verdict, err = d.callGuard(limited, c, t, p.Guard, t.policies.Question(result), out)
	}
	// The guard has the same deadline, and its clock may be the first to strike.
	switch deadline, _ := limited.Deadline(); {
	case ctx.Err() != nil:
		return verdict, wire.ErrCancelled
	case limited.Err() != nil || err != nil && time.Until(deadline) < time.Millisecond:
		return verdict, t.policies.Stop(p, step, policy.Failed, "the guard of the policy %q did not answer within %s", p.Name, p.Guard.Timeout)
	case err != nil:
		return verdict, d.guardFailed(ctx, t, p, step, err)
	case !verdict.Allow:
		return verdict, t.policies.Stop(p, step, policy.Refused, "%.4000s",
			cmp.Or(verdict.Message, p.Message, fmt.Sprintf("the guard of the policy %q does not allow it", p.Name)))
	}
	return verdict, nil
}

// guardFailed logs the cause, which a client must not see: it may quote the result.
func (d *Dispatcher) guardFailed(ctx context.Context, t *Target, p *policy.Policy, step policy.Step, cause error) *wire.Error {
	reference := contract.NewReference()
	d.options.Logger.WarnContext(ctx, "a guard failed", "policy", p.Name, "name", t.Entry.Key, "reference", reference, "error", cause)
	return t.policies.Stop(p, step, policy.Failed, "the guard of the policy %q failed; the frontend's log has the cause, under the reference %s", p.Name, reference)
}

// callGuard calls a guard's tool in the caller's name. It needs no scope, counts against no rate, and has no policies of its own.
func (d *Dispatcher) callGuard(ctx context.Context, c *call.Call, t *Target, guard *policy.Guard, question policy.Question, out *call.Outlet) (policy.Verdict, error) {
	found := t.snapshot.Catalog.Guard(guard.Tool)
	if found == nil {
		return policy.Verdict{}, fmt.Errorf("backend %q does not have the tool %q at present", guard.Tool.Backend, guard.Tool.Name)
	}
	entry := *found
	entry.Limit = guard.Timeout
	arguments := question.For(entry.Described().Shape())
	out.Hold.Received(budget.Request, len(arguments))
	defer out.Hold.Return(budget.Request, len(arguments))
	if err := entry.Input().ValidateRedacted(ctx, arguments); err != nil {
		return policy.Verdict{}, fmt.Errorf("its input schema does not take a guard's arguments: %w", err)
	}
	inner := &call.Call{Sender: c.Sender, Message: &wire.Message{Method: wire.CallTool}, Terms: call.Terms{SessionCapabilities: noArguments}, Started: time.Now()}
	target := &Target{Entry: &entry, snapshot: t.snapshot}
	about, _ := describeCall(inner, target) // Only answers can be wrong.
	failure := vouchFor(ctx, inner, target, about)
	if failure != nil {
		return policy.Verdict{}, errors.New(failure.Message)
	}
	reply, failure := d.invoke(ctx, inner, target, &pb.CallToolRequest{Call: about, Name: entry.Declared, Arguments: arguments}, out)
	d.options.Live.CountCall(entry.Backend, time.Since(inner.Started), reply.Tool == nil || reply.Tool.GetIsError())
	switch {
	case failure != nil:
		return policy.Verdict{}, errors.New(failure.Message)
	case reply.Event.GetFailure() != nil:
		return policy.Verdict{}, errors.New(referTo(&entry, reply.Event.GetFailure().GetReference()).Message)
	case reply.Tool == nil || reply.Tool.GetIsError():
		d.options.Logger.DebugContext(ctx, "a guard gave no verdict", "backend", entry.Backend, "answer", fmt.Sprintf("%.500v %.500v", reply.Tool, reply.Event))
		return policy.Verdict{}, errors.New("it answered with an error or a question; the log level debug shows that")
	}
	return policy.ParseVerdict(answerIn(reply.Tool))
}

// answerIn returns a result's structured content, or without any its first text.
func answerIn(result *pb.ToolResult) []byte {
	if structured := result.GetStructuredContent(); len(structured) > 0 {
		return structured
	}
	return firstText(result.GetContent())
}
