package legacy

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/parcel"
	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// A reply id is a JSON string that tells any replica where to send a reply. The
// JSON-RPC id of a question is one, so the client's answer finds the call that asked.
const (
	// replyIDLength includes the quotes. Replicas of bus version 1 drop a reply to an id of another length.
	replyIDLength = 26 + 2
	// replyIDStart says that the replica that waits has callIDVersion or a later one. The ids of version 1 have no small letters.
	replyIDStart = `"v2`
)

var errUnconfirmed = errors.New("the session's stream did not reply")

// reply is a client's answer to a question, or a stream's confirmation, which is empty.
type reply struct {
	Result jsontext.Value `json:"result,omitzero"`
	Error  jsontext.Value `json:"error,omitzero"`
	// Parcel is the id of a parcel that holds the actual reply.
	Parcel string `json:"parcel,omitzero"`
	// Gone says that the session has ended, so that no answer will come.
	Gone bool `json:"gone,omitzero"`
}

func decodeReply(payload []byte) (r reply, err error) {
	err = json.Unmarshal(payload, &r, jsontext.AllowDuplicateNames(true))
	return r, err
}

func newReplyID() string { return (replyIDStart + rand.Text())[:replyIDLength-1] + `"` }

func replyTopic(id string) string { return topic.Answer(id[1 : len(id)-1]) }

// goneTopic is where the end of a session is announced to all who wait for its client.
func goneTopic(s *session) string { return topic.Answer(s.ID) }

// sendReply passes a reply on to whoever waits for it under id. It drops a reply
// whose id is no reply id. If nobody waits, a small reply is dropped and a large one fails.
func (l *Layer) sendReply(ctx context.Context, s *session, id string, r reply) error {
	if len(id) != replyIDLength {
		return nil
	}
	name, payload := replyTopic(id), wire.Marshal(r)
	send := func(payload []byte) error { return l.sendToOne(ctx, l.seal(s, name, payload)) }
	if !strings.HasPrefix(id, replyIDStart) || !l.inFleet() || l.Hub.Heard(name) {
		return send(payload)
	}
	return l.sendAnySize(ctx, s, wire.Encoded(payload), receiver{
		patience:  parcel.Prompt,
		sendSmall: send,
		offer:     func(parcel string) error { return send(wire.Marshal(reply{Parcel: parcel})) },
	})
}

// announceGone ends the questions and parcels of a session that has been closed.
func (l *Layer) announceGone(ctx context.Context, s *session) {
	_ = l.publish(ctx, l.seal(s, goneTopic(s), wire.Marshal(reply{Gone: true}))) // If this fails, they time out.
}

// confirmWithStream sends the session's stream a message of that kind with a reply
// id, and waits for the reply. Either message may fall into a gap of the bus, so
// it sends its own several times before it returns errUnconfirmed.
func (l *Layer) confirmWithStream(ctx context.Context, s *session, kind byte, id string) error {
	ctx, cancel := context.WithTimeout(ctx, busTimeout)
	defer cancel()
	replies := l.Hub.NewQueue(signalQueueBytes)
	defer replies.Close()
	if err := replies.Listen(ctx, replyTopic(id)); err != nil {
		return err
	}
	if replies.Refused() != nil {
		// A full Redis takes no new subscription, but still carries messages. Only a gap at the same time would lose this one.
		return l.tellStream(ctx, s, kind, []byte(id))
	}
	for {
		if err := l.tellStream(ctx, s, kind, []byte(id)); err != nil {
			return err
		}
		select {
		case <-replies.Wake():
		case <-time.After(busTimeout / 4):
		case <-ctx.Done():
			return errUnconfirmed
		}
		for _, message := range replies.Take() {
			if l.unseal(s, message) != nil {
				return nil
			}
		}
	}
}

// reloadStream has the session's stream read the state again, and waits for that. A stream
// that does not reply is no failure: either it reads the state after its gap, or its successor does.
func (l *Layer) reloadStream(ctx context.Context, s *session) error {
	if err := l.confirmWithStream(ctx, s, kindReload, newReplyID()); !errors.Is(err, errUnconfirmed) {
		return err
	}
	return nil
}
