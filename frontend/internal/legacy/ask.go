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

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// maxRounds bounds a backend's requests for input in one call.
const maxRounds = 32

var errClientGone = errors.New("the client has gone")

// call plays the part of a 2026-07-28 client: it puts a backend's requests for
// input to the legacy client, and sends the request again with the answers.
func (l *Layer) call(ctx context.Context, x exchange) (wire.Result, *wire.Error) {
	for range maxRounds {
		result, refusal := l.Dispatcher.Do(ctx, x.Request)
		asked, asks := result.Body.(*wire.InputRequired)
		if !asks {
			return result, refusal
		}
		answers := map[string]jsontext.Value{}
		for _, key := range slices.Sorted(maps.Keys(asked.Requests)) {
			answer, err := l.ask(ctx, x, asked.Requests[key])
			if ctx.Err() != nil {
				return wire.Result{}, wire.ErrCancelled
			} else if err != nil {
				return unanswered(x, fmt.Sprintf("the call needs the client's answer to %s, but %v", asked.Requests[key].Method, err))
			}
			answers[key] = answer
		}
		x.Params.InputResponses, x.Params.RequestState = wire.Marshal(answers), asked.State
	}
	return unanswered(x, fmt.Sprintf("the backend still asked for input after %d rounds", maxRounds))
}

func unanswered(x exchange, message string) (wire.Result, *wire.Error) {
	if x.Method == wire.CallTool {
		return wire.ToolError(message), nil
	}
	return wire.Result{}, wire.Internal("%s", message)
}

func (l *Layer) ask(ctx context.Context, x exchange, asked wire.InputRequest) (jsontext.Value, error) {
	defer l.questions.Add(-1)
	if limit := l.Dispatcher.Listens.MaxListeners; l.questions.Add(1) > int64(limit) {
		return nil, fmt.Errorf("%d calls are waiting for one already (max_listeners)", limit)
	}
	ctx, cancel := context.WithTimeout(ctx, l.Dispatcher.StateTTL)
	defer cancel()
	q := l.newQuestion(ctx, x.session)
	defer q.queue.Close()
	// If the session is closed later than this, the question hears of it.
	if fields, _ := l.Store.load(ctx, x.session.ID, closedField); fields[closedField] != "" {
		return nil, errClientGone
	}
	if x.Stream.Send(wire.Call{ID: jsontext.Value(q.id), Method: asked.Method, Params: withElicitationID(asked)}) != nil {
		return nil, errors.New("there is no open stream to ask on")
	}
	for {
		select {
		case <-q.queue.Wake():
		case <-ctx.Done():
			_ = x.Stream.Send(wire.Cancellation(jsontext.Value(q.id), "the call has ended")) // It is a courtesy.
			return nil, fmt.Errorf("none came within %s (request_state_ttl)", l.Dispatcher.StateTTL)
		case <-x.gone:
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
