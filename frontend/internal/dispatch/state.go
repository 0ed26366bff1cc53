package dispatch

import (
	"errors"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/seal"
)

// This file seals a backend's state for its way through the client, between two rounds of a call.

func (d *Dispatcher) sealState(c *call.Call, entry *catalog.Entry, state []byte) string {
	return d.options.Keys.SealText(state, time.Now().Add(d.options.StateTTL), d.stateBinding(c, entry)...)
}

func (d *Dispatcher) openState(c *call.Call, entry *catalog.Entry) ([]byte, *wire.Error) {
	state, err := d.options.Keys.OpenText(c.Params.RequestState, d.stateBinding(c, entry)...)
	if errors.Is(err, seal.ErrExpired) {
		return nil, wire.InvalidParams("the requestState has expired after %s (request_state_ttl); send the request again without it", d.options.StateTTL)
	} else if err != nil {
		return nil, wire.InvalidParams("the requestState is not valid: %v", err)
	}
	return state, nil
}

// stateBinding names the caller and the request. A client may write the same
// arguments in another order the second time.
func (d *Dispatcher) stateBinding(c *call.Call, entry *catalog.Entry) []string {
	arguments := noArguments
	if !wire.IsAbsent(c.Params.Arguments) {
		defer d.options.Budget.Decoding().Take(len(c.Params.Arguments))()
		arguments = wire.Sorted(c.Params.Arguments)
	}
	name, _ := c.Target()
	return []string{"state", c.Caller.Key, entry.Backend, c.Method, name, string(arguments)}
}
