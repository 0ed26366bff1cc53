package legacy

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/budget"
)

// maxRounds bounds a backend's requests for input in one call.
const maxRounds = 32

// codeVisitRequired is an error that only visitsRevision has.
const (
	codeVisitRequired = -32042
	visitsRevision    = "2025-11-25"
)

// unanswered is the [wire.Error.Problem] of a call that did not get the input which its backend asked for.
const unanswered = "unanswered"

// playRounds plays the part of a 2026-07-28 client: it puts a backend's requests for
// input to the legacy client, and sends the request again with the answers.
func (l *Layer) playRounds(ctx context.Context, r request) call.Outcome {
	beforeRounds := r.out.Hold.Mark()
	for round := 1; ; round++ {
		outcome := l.Dispatcher.Serve(ctx, &r.Call, r.out)
		asked, asks := outcome.Result.Body.(*wire.InputRequired)
		if !asks {
			return outcome
		}
		if refusal := visitRequired(asked); refusal != nil && r.Version >= visitsRevision {
			return call.Outcome{Err: refusal, Entry: outcome.Entry}
		}
		answers, failure := l.askAll(ctx, r, asked.Requests)
		if failure == nil && round == maxRounds {
			failure = wire.Problem(unanswered, "the backend still asked for input after %d rounds", maxRounds)
		}
		if failure != nil {
			return l.Observer.Ended(ctx, &r.Call, r.Failed(outcome.Entry, failure))
		}
		// The answers and the state are all that is still held of the rounds so far.
		r.out.Hold.ReturnSince(beforeRounds)
		r.out.Hold.Received(budget.Request, len(answers)+len(asked.State))
		r.Call = r.Answering(answers, asked.State)
	}
}

// askAll returns the client's answers to one round's requests, as an object.
func (l *Layer) askAll(ctx context.Context, r request, requests map[string]wire.InputRequest) (jsontext.Value, *wire.Error) {
	answers := map[string]jsontext.Value{}
	for _, key := range slices.Sorted(maps.Keys(requests)) {
		answer, err := l.ask(ctx, r, requests[key])
		if err == nil {
			// The POST that brought the answer has ended, so the answer now counts towards max_bytes_in_flight here.
			err = r.out.Hold.Take(ctx, budget.Request, len(answer))
		}
		if ctx.Err() != nil {
			return nil, wire.ErrCancelled
		} else if err != nil {
			return nil, wire.Problem(unanswered, "the call needs the client's answer to %s, but %v", requests[key].Method, err)
		}
		answers[key] = answer
	}
	return wire.Marshal(answers), nil
}

// visit is the params of an elicitation by URL.
type visit struct {
	Mode   string         `json:"mode"`
	ID     string         `json:"elicitationId"`
	Others jsontext.Value `json:",embed"`
}

func asVisit(asked wire.InputRequest) (v visit, ok bool) {
	ok = asked.Method == wire.Elicit && json.Unmarshal(asked.Params, &v) == nil && v.Mode == "url"
	return v, ok
}

// withElicitationID adds the id that 2025-11-25 requires of an elicitation by URL.
func withElicitationID(asked wire.InputRequest) jsontext.Value {
	v, ok := asVisit(asked)
	if !ok || v.ID != "" {
		return asked.Params
	}
	v.ID = rand.Text()
	return wire.Marshal(v)
}

// visitRequired returns the error with which 2025-11-25 says "send this again once the user has visited these URLs", or nil.
// Requests for input mean that if they have no state, and each is a URL that already has that revision's id.
func visitRequired(asked *wire.InputRequired) *wire.Error {
	var data struct {
		Visits []visit `json:"elicitations"`
	}
	for _, key := range slices.Sorted(maps.Keys(asked.Requests)) {
		v, ok := asVisit(asked.Requests[key])
		if !ok || v.ID == "" {
			return nil
		}
		data.Visits = append(data.Visits, v)
	}
	if asked.State != "" {
		return nil
	}
	return &wire.Error{Code: codeVisitRequired, Message: "the user must first open a link", Data: wire.Marshal(data)}
}
