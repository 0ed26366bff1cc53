package subscribe

import "context"

// Message is an event on a topic.
type Message struct {
	Topic string
	// Data is shared by all who receive the message, and must not be changed.
	Data []byte
	// Gap says that messages on Topic may have been lost before this one,
	// which has no Data.
	Gap bool
}

// Bus carries messages between the hubs of a fleet. One [Hub] owns a bus: it
// runs it, and is the only reader of its messages. All methods are safe for
// concurrent use. A bus may also have the method Refused(topic string) error,
// from which [Listener.Refused] gets its answer.
type Bus interface {
	// Run keeps the bus connected until ctx ends.
	Run(ctx context.Context) error
	// Publish sends data to every bus that is subscribed to topic, this one
	// included. After an error the message may or may not have been sent.
	Publish(ctx context.Context, topic string, data []byte) error
	// Subscribe adds topics; adding one twice is the same as once. It does not
	// wait: the channel is closed once every later Publish on them will be
	// either received or followed by a Gap. That takes a bounded time even
	// while the bus is down. Calls of Subscribe and Unsubscribe take effect in
	// the order in which they are made.
	Subscribe(topics ...string) <-chan struct{}
	// Unsubscribe removes topics, without waiting.
	Unsubscribe(topics ...string)
	// Messages delivers what was published on the subscribed topics. After an
	// interruption it delivers a Gap for each topic that was affected, once
	// that topic is being received again.
	Messages() <-chan Message
}

// refuser is a [Bus] whose server can turn single topics down. Such a topic
// stays subscribed, and gets a Gap once the server has accepted it.
type refuser interface {
	// Refused returns the server's error while it refuses a topic, and otherwise nil.
	Refused(topic string) error
}
