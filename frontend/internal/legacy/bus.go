package legacy

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/subscribe"
)

const (
	busTimeout = 2 * time.Second
	// idLength is that of a question's id, in quotes.
	idLength = 26 + 2
)

// The first byte of a message on a session's topic says what follows.
const (
	// forward is followed by a message for the client.
	forward = 'f'
	// kindReload asks the stream to read the state again. A question's id may follow, to be answered then.
	kindReload = 'r'
	// begun and finished enclose a request whose answer the stream is to carry.
	begun, finished = 'b', 'e'
)

func sessionTopic(s *session) string { return topic.Session(s.ID) }

// tellStream sends a message to the session's stream.
func (l *Layer) tellStream(ctx context.Context, s *session, kind byte, body []byte) error {
	// Only a streamed session is sure to have no second stream elsewhere.
	return l.send(ctx, sessionTopic(s), s, append([]byte{kind}, body...), s.EndsWithStream)
}

// send seals a message to its topic and session. A message with only one
// receiver skips the bus if that is here.
func (l *Layer) send(ctx context.Context, name string, s *session, payload []byte, oneReceiver bool) error {
	sealed := l.Keys.Seal(payload, time.Time{}, name, s.ID)
	if oneReceiver && l.Hub.Deliver(subscribe.Message{Topic: name, Data: sealed}) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), busTimeout)
	defer cancel()
	return l.Hub.Publish(ctx, name, sealed)
}

// open is nil for a message that is not the session's.
func (l *Layer) open(s *session, message subscribe.Message) []byte {
	payload, _ := l.Keys.Open(message.Data, message.Topic, s.ID)
	return payload
}

// relay is the stream of an HTTP+SSE session, as the replica that took a POST reaches it.
type relay struct {
	layer   *Layer
	session *session
}

func (r relay) Send(messages ...wire.Outgoing) error {
	// Writing to the client here, with no queue between, lets a slow one slow its own calls down.
	if stream, here := r.layer.sseClients.Load(r.session.ID); here {
		return stream.(wire.Stream).Send(messages...)
	}
	for _, message := range messages {
		if err := r.layer.tellStream(context.Background(), r.session, forward, wire.Bytes(message)); err != nil {
			return err
		}
	}
	return nil
}

// reply is the answer to a question.
type reply struct {
	Result jsontext.Value `json:"result,omitzero"`
	Error  jsontext.Value `json:"error,omitzero"`
	// Gone says that the session has ended, so that no answer will come.
	Gone bool `json:"gone,omitzero"`
}

// question waits for one answer, which may land on any replica.
type question struct {
	// id is a JSON string.
	id      string
	layer   *Layer
	session *session
	queue   *subscribe.Listener
}

// newQuestion returns once the answer cannot be missed. The question must be closed.
func (l *Layer) newQuestion(ctx context.Context, s *session) *question {
	q := &question{id: `"` + rand.Text() + `"`, layer: l, session: s, queue: l.Hub.NewQueue(l.MaxMessageBytes)}
	_ = q.queue.Listen(ctx, answerTopic(q.id), topic.Answer(s.ID)) // It fails only when ctx ends, which waiting notices.
	return q
}

func answerTopic(id string) string { return topic.Answer(id[1 : len(id)-1]) }

// take returns the answer, if it has come.
func (q *question) take() (answer reply, answered bool) {
	for _, message := range q.queue.Take() {
		if json.Unmarshal(q.layer.open(q.session, message), &answer, jsontext.AllowDuplicateNames(true)) == nil {
			return answer, true
		}
	}
	return reply{}, false
}

// answer passes an answer on to whoever asked. One that nobody waits for is dropped.
func (l *Layer) answer(ctx context.Context, s *session, id string, answer reply) error {
	if len(id) != idLength {
		return nil
	}
	return l.send(ctx, answerTopic(id), s, wire.Marshal(answer), true)
}

// dismissQuestions ends those of a session that has been closed.
func (l *Layer) dismissQuestions(ctx context.Context, s *session) {
	_ = l.send(ctx, topic.Answer(s.ID), s, wire.Marshal(reply{Gone: true}), false) // Otherwise they time out.
}

// reloadStream has the session's stream read the state again, and waits for that. A
// stream that does not answer has gone, and the next one reads it anyway.
func (l *Layer) reloadStream(ctx context.Context, s *session) error {
	ctx, cancel := context.WithTimeout(ctx, busTimeout)
	defer cancel()
	q := l.newQuestion(ctx, s)
	defer q.queue.Close()
	if err := l.tellStream(ctx, s, kindReload, []byte(q.id)); err != nil {
		return err
	}
	select {
	case <-q.queue.Wake():
	case <-ctx.Done():
	}
	return nil
}
