package redisbus

import "container/list"

// A command takes no more topics once it has this many, or this many bytes of them.
const (
	commandTopics = 500
	commandBytes  = 64 << 10
)

type verb uint8

const (
	verbPing verb = iota
	verbSubscribe
	verbUnsubscribe
)

// command is one request on a subscribing connection. Redis answers a ping
// once. It answers the other verbs once for each topic, or with a single error.
type command struct {
	verb          verb
	subscriptions []*subscription
}

// takeCommand takes the subscriptions for one command from the front of a queue.
// A topic that Redis has refused goes alone, so that it cannot fail others again.
func takeCommand(v verb, queue *list.List) command {
	taken, bytes := command{verb: v}, 0
	for queue.Len() > 0 && len(taken.subscriptions) < commandTopics && bytes < commandBytes {
		s := queue.Front().Value.(*subscription)
		alone := v == verbSubscribe && s.state == refused
		if alone && len(taken.subscriptions) > 0 {
			break
		}
		queue.Remove(s.place)
		s.place, s.sent = nil, true
		taken.subscriptions, bytes = append(taken.subscriptions, s), bytes+len(s.topic)
		if alone {
			break
		}
	}
	return taken
}
