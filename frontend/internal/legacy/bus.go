package legacy

import (
	"context"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/subscribe"
)

const (
	// busVersion is the version of the messages that this release sends. A replica relies
	// on what a version added only if the receiver's session id or reply id names that version.
	busVersion = lastMessageVersion
	// callIDVersion added parcels, kindLost, and the id and confirmation of kindBegun.
	callIDVersion = 2
	// lastMessageVersion added kindLast.
	lastMessageVersion = 3

	busTimeout = 2 * time.Second
	// signalQueueBytes is the capacity of a queue that gets only a few short messages.
	signalQueueBytes = 4 << 10
)

// The first byte of a message to a session's stream is its kind. A stream ignores a kind that it does not know.
const (
	// kindMessage is followed by a message for the client.
	kindMessage = 'f'
	// kindParcel is followed by the id of a parcel that holds a message for the client.
	kindParcel = 'p'
	// kindReload asks the stream to read the session's state again. If a reply id
	// follows, the stream replies once it has done so.
	kindReload = 'r'
	// kindBegun says that a call is running whose response the stream is to carry.
	// If a reply id follows, the stream replies at once, and that id names the call. localCallID may follow instead.
	kindBegun = 'b'
	// kindFinished says that a call has sent all that it had to. The call's id follows, if it has one.
	kindFinished = 'e'
	// kindLast is followed by a call's id, and then by the kindMessage or kindParcel that holds its response. It
	// stands for kindFinished too. As two messages, the second could fall into a gap, and the stream would end in vain.
	kindLast = 'z'
	// kindLost says that a response could not be sent.
	kindLost = 'l'
)

func sessionTopic(s *session) string { return topic.Session(s.ID) }

// tellStream sends a message to the session's stream, and does not wait for it to arrive.
func (l *Layer) tellStream(ctx context.Context, s *session, kind byte, body []byte) error {
	message := l.seal(s, sessionTopic(s), append([]byte{kind}, body...))
	if s.EndsWithStream {
		return l.sendToOne(ctx, message)
	}
	// A Streamable HTTP session may have a stream here and an older one on another replica.
	return l.publish(ctx, message)
}

// sendToOne sends a message whose topic has only one receiver. If that is on this replica, the message skips the bus.
func (l *Layer) sendToOne(ctx context.Context, message subscribe.Message) error {
	if l.Hub.Deliver(message) {
		return nil
	}
	return l.publish(ctx, message)
}

// publish sends a message over the bus, even if ctx has ended.
func (l *Layer) publish(ctx context.Context, message subscribe.Message) error {
	return topic.Publish(context.WithoutCancel(ctx), l.Hub, message.Topic, message.Data)
}

// inFleet reports whether other replicas can serve this layer's sessions.
func (l *Layer) inFleet() bool { return l.Parcels != nil }

// listenForReplicas listens to topics on which another replica is to reply. Unlike
// [subscribe.Listener.Listen], it fails if Redis refuses one, as it does when it is full.
func (l *Layer) listenForReplicas(ctx context.Context, listener *subscribe.Listener, topics ...string) error {
	if err := listener.Listen(ctx, topics...); err != nil || !l.inFleet() {
		return err
	}
	return listener.Refused()
}

// seal returns a message that can be read only on the named topic, and only for this session.
func (l *Layer) seal(s *session, name string, payload []byte) subscribe.Message {
	return subscribe.Message{Topic: name, Data: l.Keys.Seal(payload, time.Time{}, name, s.ID)}
}

// unseal returns a message's payload, or nil for a gap and for a message that is not the session's.
func (l *Layer) unseal(s *session, message subscribe.Message) []byte {
	payload, _ := l.Keys.Open(message.Data, message.Topic, s.ID)
	return payload
}
