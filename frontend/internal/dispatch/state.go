package dispatch

import (
	"errors"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/confirm"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/seal"
)

// This file seals a call's state for its way through the client, between two rounds.

// The purposes for which a state is sealed. They differ, so that nothing that a backend writes can pass for a ticket.
const (
	ofBackend = "state"
	ofTicket  = "confirm"
	ofTask    = "task"
)

func (d *Dispatcher) sealState(c *call.Call, entry *catalog.Entry, purpose string, state []byte) string {
	return d.options.Keys.SealText(state, time.Now().Add(d.options.StateTTL), d.stateBinding(c, entry, purpose)...)
}

// openState sets t.state, and t.ticket if the state has one. For the state of a task's questions it sets t.awaited instead.
func (d *Dispatcher) openState(c *call.Call, t *Target) *wire.Error {
	binding := d.stateBinding(c, t.Entry, ofBackend)
	state, err := d.options.Keys.OpenText(c.Params.RequestState, binding...)
	if errors.Is(err, seal.ErrInvalid) {
		binding[0] = ofTicket
		if state, err = d.options.Keys.OpenText(c.Params.RequestState, binding...); err == nil {
			t.ticket = &confirm.Ticket{}
			*t.ticket, state, err = confirm.Decode(state)
		}
	}
	if errors.Is(err, seal.ErrInvalid) {
		binding[0] = ofTask
		state, err = d.options.Keys.OpenText(c.Params.RequestState, binding...)
		t.awaited, state = string(state), nil
	}
	if errors.Is(err, seal.ErrExpired) {
		return wire.InvalidParams("the requestState has expired after %s (request_state_ttl); send the request again without it", d.options.StateTTL)
	} else if err != nil {
		return wire.InvalidParams("the requestState is not valid: %v", err)
	}
	t.state = state
	return nil
}

// stateBinding names the purpose, the caller and the request. A client may write the same
// arguments in another order the second time.
func (d *Dispatcher) stateBinding(c *call.Call, entry *catalog.Entry, purpose string) []string {
	arguments := noArguments
	if !wire.IsAbsent(c.Params.Arguments) {
		defer d.options.Budget.Decoding().Take(len(c.Params.Arguments))()
		arguments = wire.Sorted(c.Params.Arguments)
	}
	name, _ := c.Target()
	return []string{purpose, c.Caller.Key, entry.Backend, c.Method, name, string(arguments)}
}
