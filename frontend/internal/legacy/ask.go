package legacy

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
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

// unanswered is the problem of a call that did not get the input which its backend asked for.
const unanswered = "unanswered"

var errClientGone = errors.New("the client has gone")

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
			// The request that brought the answer has ended, and given its room back.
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

func (l *Layer) ask(ctx context.Context, r request, asked wire.InputRequest) (jsontext.Value, error) {
	defer l.questions.Add(-1)
	if limit := l.Listens.MaxListeners; l.questions.Add(1) > int64(limit) {
		return nil, fmt.Errorf("%d calls are waiting for one already (max_listeners)", limit)
	}
	ctx, cancel := context.WithTimeout(ctx, l.StateTTL)
	defer cancel()
	q := l.newQuestion(ctx, r.session)
	defer q.queue.Close()
	// If the session is closed later than this, the question hears of it.
	if fields, _ := l.Store.load(ctx, r.session.ID, closedField); fields[closedField] != "" {
		return nil, errClientGone
	}
	if r.out.Stream.Send(wire.Call{ID: jsontext.Value(q.id), Method: asked.Method, Params: withElicitationID(asked)}) != nil {
		return nil, errors.New("there is no open stream to ask on")
	}
	for {
		select {
		case <-q.queue.Wake():
		case <-ctx.Done():
			_ = r.out.Stream.Send(wire.Cancellation(jsontext.Value(q.id), "the call has ended")) // It is a courtesy.
			return nil, fmt.Errorf("none came within %s (request_state_ttl)", l.StateTTL)
		case <-r.gone:
			if answer, answered := q.take(); answered {
				return answer.value()
			}
			return nil, errClientGone
		case <-l.Aborted:
			return nil, errors.New("the server is shutting down")
		}
		if answer, answered := q.take(); answered {
			return answer.value()
		}
	}
}

func (r reply) value() (jsontext.Value, error) {
	switch {
	case r.Gone:
		return nil, errClientGone
	case !wire.IsAbsent(r.Error):
		return nil, fmt.Errorf("the client answered with the error %.300s", r.Error)
	case r.Result.Kind() != '{':
		return nil, errors.New("the client's result is not an object")
	}
	return r.Result, nil
}

// withElicitationID adds the id that 2025-11-25 requires of an elicitation by URL.
func withElicitationID(asked wire.InputRequest) jsontext.Value {
	var params struct {
		Mode   string         `json:"mode"`
		ID     string         `json:"elicitationId"`
		Others jsontext.Value `json:",embed"`
	}
	if asked.Method != wire.Elicit || json.Unmarshal(asked.Params, &params) != nil || params.Mode != "url" || params.ID != "" {
		return asked.Params
	}
	params.ID = rand.Text()
	return wire.Marshal(params)
}
