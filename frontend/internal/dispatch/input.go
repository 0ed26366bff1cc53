package dispatch

import (
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/seal"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// askForInput turns a backend's request for input into the result that ends this round.
func (d *Dispatcher) askForInput(r *request.Request, asked *pb.InputRequired) outcome {
	body := &wire.InputRequired{}
	if len(asked.GetRequests()) > 0 {
		if err := json.Unmarshal(asked.GetRequests(), &body.Requests); err != nil {
			return outcome{err: fmt.Errorf("the requests for input: %w", err)}
		}
	}
	missing, err := wire.ParseCapabilities(r.Capabilities).Missing(body.Requests)
	switch {
	case err != nil:
		return outcome{err: err}
	case missing != wire.Capabilities{}:
		return outcome{refusal: wire.MissingCapability(wire.Marshal(missing))}
	case len(asked.GetState()) > 0:
		body.State = d.Keys.SealText(asked.GetState(), time.Now().Add(d.StateTTL), stateBinding(r)...)
	case len(body.Requests) == 0:
		return outcome{err: errors.New("a request for input with neither requests nor state")}
	}
	return outcome{result: wire.Result{Body: body}}
}

// continued returns the answers and the state with which a request continues an earlier round.
func (d *Dispatcher) continued(r *request.Request) (answers, state []byte, refusal *wire.Error) {
	if !wire.IsAbsent(r.Params.InputResponses) {
		answers = r.Params.InputResponses
		var each map[string]struct{}
		if json.Unmarshal(answers, &each) != nil {
			return nil, nil, wire.InvalidParams("params.inputResponses must be an object that holds an object for each answer")
		}
	}
	if r.Params.RequestState == "" {
		return answers, nil, nil
	}
	state, err := d.Keys.OpenText(r.Params.RequestState, stateBinding(r)...)
	if errors.Is(err, seal.ErrExpired) {
		return nil, nil, wire.InvalidParams("the requestState has expired after %s (request_state_ttl); send the request again without it", d.StateTTL)
	} else if err != nil {
		return nil, nil, wire.InvalidParams("the requestState is not valid: %v", err)
	}
	return answers, state, nil
}

// stateBinding names the caller and the request. A client may write the same
// arguments in another order the second time.
func stateBinding(r *request.Request) []string {
	arguments := noArguments
	if !wire.IsAbsent(r.Params.Arguments) {
		arguments = r.Params.Arguments.Clone()
		_ = arguments.Format(jsontext.ReorderRawObjects(true)) // They were decoded before.
	}
	target, _ := r.Target()
	return []string{"state", r.Caller.Key, r.Entry.Backend.Name, r.Method, target, string(arguments)}
}
