package dispatch

import (
	"context"
	"crypto/sha256"
	"errors"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/confirm"
	"github.com/mcpfront/mcpfront/frontend/internal/policy"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// confirmCall lets a call go on if it needs no confirmation, or uses up the one that it has. Otherwise it sets t.question.
func (d *Dispatcher) confirmCall(ctx context.Context, c *call.Call, t *Target, request *pb.CallToolRequest) *wire.Error {
	asking := t.Entry.Policies.With(policy.Confirm)
	if len(asking) == 0 && t.ticket != nil {
		// A reload has taken the policy away, but a person who is asked may still say no.
		return wire.Problem("policy_failed", "the call did not run: the policies have changed since it was confirmed; make the call anew")
	} else if len(asking) == 0 {
		return nil
	}
	digest := d.digest(request.GetArguments())
	yes, answered := confirm.Answer(c.Params.InputResponses)
	if t.ticket == nil || !t.ticket.Confirmed && !answered {
		return d.askPerson(ctx, c, t, asking, digest)
	}
	first := asking[0]
	switch err := d.options.Confirmations.Use(ctx, t.ticket.ID); {
	case !t.ticket.Confirmed && !yes:
		return t.policies.Stop(first, policy.Confirm, policy.Refused, "the user declined")
	case errors.Is(err, confirm.ErrUsed):
		return t.policies.Stop(first, policy.Confirm, policy.Refused, "its confirmation has been used already, or is no longer on record; make the call anew")
	case err != nil:
		return d.unrecorded(ctx, t, err)
	case digest != t.ticket.Arguments:
		return t.policies.Stop(first, policy.Confirm, policy.Refused, "a policy has changed its arguments since the user saw them; make the call anew")
	}
	if !t.ticket.Confirmed {
		// The backend has asked nothing yet.
		request.Call.InputResponses, t.ticket.Confirmed = nil, true
	}
	for _, p := range asking {
		t.policies.Note(p, policy.Confirm, policy.Allowed)
	}
	return nil
}

func (d *Dispatcher) digest(arguments []byte) [sha256.Size]byte {
	defer d.options.Budget.Decoding().Take(len(arguments))()
	return sha256.Sum256(wire.Sorted(arguments))
}

// askPerson makes the one question that stands for all of the asking policies.
func (d *Dispatcher) askPerson(ctx context.Context, c *call.Call, t *Target, asking policy.Stack, digest [sha256.Size]byte) *wire.Error {
	var notes []string
	for _, p := range asking {
		if p.Message != "" && p.Require == nil && p.Guard == nil {
			notes = append(notes, p.Message)
		}
	}
	requests, err := confirm.Question(t.Entry.Key, t.Entry.Backend, t.policies.Arguments, notes)
	if missing, _ := wire.ParseCapabilities(c.Capabilities()).Missing(requests); missing != (wire.Capabilities{}) {
		err = errors.New("this client cannot ask: it has not declared the capability elicitation, with forms")
	}
	if err != nil {
		return t.policies.Stop(asking[0], policy.Confirm, policy.Failed, "the policy %q needs the user's confirmation, and %v", asking[0].Name, err)
	}
	t.ticket = &confirm.Ticket{Arguments: digest}
	state, failure := d.nextTicket(ctx, c, t, nil)
	if failure != nil {
		return failure
	}
	for _, p := range asking {
		t.policies.Note(p, policy.Confirm, policy.Asked)
	}
	t.question = &wire.InputRequired{Requests: requests, State: state}
	return nil
}

// nextTicket returns the sealed state for the next round. The backend's questions
// get tickets too, or a client could run a confirmed call again by replaying its last round.
func (d *Dispatcher) nextTicket(ctx context.Context, c *call.Call, t *Target, backendState []byte) (string, *wire.Error) {
	var err error
	if t.ticket.ID, err = d.options.Confirmations.Issue(ctx, c.Identity()); err != nil {
		return "", d.unrecorded(ctx, t, err)
	}
	return d.sealState(c, t.Entry, ofTicket, t.ticket.Encode(backendState)), nil
}

func (d *Dispatcher) unrecorded(ctx context.Context, t *Target, cause error) *wire.Error {
	if ctx.Err() != nil {
		return wire.ErrCancelled
	}
	first := t.policies.With(policy.Confirm)[0]
	d.options.Logger.WarnContext(ctx, "cannot record a confirmation in Redis", "policy", first.Name, "error", cause)
	return t.policies.Stop(first, policy.Confirm, policy.Failed,
		"the policy %q needs the user's confirmation, which cannot be recorded while Redis fails; try again later", first.Name)
}
