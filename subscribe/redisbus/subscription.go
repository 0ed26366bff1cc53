package redisbus

import (
	"container/list"
	"sync/atomic"
)

// state is how far Redis has come with a subscription. A subscription starts
// as requested, or as interrupted while its lane is down.
//
//	from \ event   confirmation       refusal   lost connection
//	requested      receiving          refused   interrupted
//	receiving      -                  -         interrupted
//	interrupted    receiving, a gap   refused   interrupted
//	refused        receiving, a gap   refused   interrupted
type state uint8

const (
	// requested is the only state in which a call of Subscribe waits.
	requested state = iota
	receiving
	interrupted
	refused
)

// subscription is a topic from one Subscribe to the next Unsubscribe. Its lane's mutex guards it.
type subscription struct {
	topic   string
	state   state
	waiters []*waiter
	// sent says that the current connection has asked Redis for the topic, and so must also drop it.
	sent bool
	// place is the subscription's element in one of the lane's queues, or nil.
	place *list.Element
}

func (s *subscription) releaseWaiters() {
	for _, w := range s.waiters {
		w.release()
	}
	s.waiters = nil
}

// waiter is one call of Subscribe.
type waiter struct {
	remaining atomic.Int64
	done      chan struct{}
}

func newWaiter(releases int) *waiter {
	w := &waiter{done: make(chan struct{})}
	w.remaining.Store(int64(releases))
	return w
}

func (w *waiter) release() {
	if w.remaining.Add(-1) == 0 {
		close(w.done)
	}
}
