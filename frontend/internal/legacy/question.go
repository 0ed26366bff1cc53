package legacy

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/subscribe"
)

// maxAttempts bounds how often one question is put to a client while Redis keeps failing.
const maxAttempts = 3

var (
	errClientGone   = errors.New("the client has gone")
	errShuttingDown = errors.New("the server is shutting down")
	errAnswerLost   = errors.New("the connection to Redis kept failing, so it may have been lost")
)

// question is one request for input, whose answer may arrive on any replica. If
// the answer may have been lost on the bus, the client is asked again under a new
// id. An answer to an earlier id still counts, since a person may be busy with it.
type question struct {
	layer   *Layer
	request request
	replies *subscribe.Listener
	// topics are those that replies listens to, and id is the newest attempt's.
	topics []string
	id     string
}

// ask puts a question to the client, and returns the result in its answer.
func (l *Layer) ask(ctx context.Context, r request, asked wire.InputRequest) (answer jsontext.Value, err error) {
	defer l.questions.Add(-1)
	if limit := l.Listens.MaxListeners; l.questions.Add(1) > int64(limit) {
		return nil, fmt.Errorf("%d calls are waiting for one already (max_listeners)", limit)
	}
	ctx, cancel := context.WithTimeout(ctx, l.StateTTL)
	defer cancel()
	q := &question{layer: l, request: r, replies: l.Hub.NewQueue(l.MaxMessageBytes), topics: []string{goneTopic(r.session)}}
	defer q.replies.Close()
	params := withElicitationID(asked)
	for range maxAttempts {
		if err := q.send(ctx, asked.Method, params); err != nil {
			return nil, err
		}
		if answer, err = q.awaitAnswer(ctx); !errors.Is(err, errAnswerLost) {
			break
		}
		q.withdraw("its answer may have been lost")
	}
	return answer, err
}

// send puts the question to the client under a new id.
func (q *question) send(ctx context.Context, method string, params jsontext.Value) error {
	q.id = newReplyID()
	q.topics = append(q.topics, replyTopic(q.id))
	// If ctx has ended, awaitAnswer reports that.
	if err := q.layer.listenForReplicas(ctx, q.replies, q.topics...); err != nil && ctx.Err() == nil {
		return errors.New("it could not be awaited, because Redis refuses a new subscription")
	}
	// If the session is closed later than this, q.replies hears of it.
	if fields, _ := q.layer.Store.load(ctx, q.request.session.ID, closedField); fields.closed() {
		return errClientGone
	}
	if q.request.out.Stream.Send(wire.Call{ID: jsontext.Value(q.id), Method: method, Params: params}) != nil {
		return errors.New("there is no open stream to ask on")
	}
	return nil
}

// withdraw tells the client that it need not answer the newest attempt.
func (q *question) withdraw(reason string) {
	// If this fails, the client may still answer, which does no harm.
	_ = q.request.out.Stream.Send(wire.Cancellation(jsontext.Value(q.id), reason))
}

// awaitAnswer returns the result in the client's answer, or errAnswerLost if the client should be asked again.
func (q *question) awaitAnswer(ctx context.Context) (jsontext.Value, error) {
	for {
		var gone error
		select {
		case <-q.replies.Wake():
		case <-q.request.gone:
			// The client may have answered just before it went.
			gone = errClientGone
		case <-ctx.Done():
			q.withdraw("the call has ended")
			return nil, fmt.Errorf("none came within %s (request_state_ttl)", q.layer.StateTTL)
		case <-q.layer.Aborted:
			return nil, errShuttingDown
		}
		switch answer, lost := q.findAnswer(ctx); {
		case answer != nil:
			return answer.result()
		case gone != nil:
			return nil, gone
		case lost:
			return nil, errAnswerLost
		}
	}
}

// findAnswer returns the answer if it has come. Otherwise it reports whether one may have been lost.
func (q *question) findAnswer(ctx context.Context) (_ *reply, lost bool) {
	for _, message := range q.replies.Take() {
		newest := message.Topic == replyTopic(q.id)
		if message.Gap {
			// One interruption leaves a gap on each topic, and must count only once.
			lost = lost || newest
			continue
		}
		payload := q.layer.unseal(q.request.session, message)
		if payload == nil {
			// Another session has sent an answer with this question's id.
			continue
		}
		answer, err := q.decode(ctx, payload)
		if err != nil {
			lost = true
			continue
		}
		if !newest && !answer.Gone {
			q.withdraw("it has been answered")
		}
		return &answer, false
	}
	return nil, lost
}

// decode decodes a reply, and fetches it first if it is in a parcel.
func (q *question) decode(ctx context.Context, payload []byte) (reply, error) {
	answer, err := decodeReply(payload)
	if err != nil || answer.Parcel == "" {
		return answer, err
	}
	var whole bytes.Buffer
	if err := q.layer.receiveParcel(ctx, q.request.session, answer.Parcel, &whole); err != nil {
		return reply{}, err
	}
	return decodeReply(whole.Bytes())
}

func (r *reply) result() (jsontext.Value, error) {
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
