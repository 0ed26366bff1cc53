// Package steps runs the work of many waiting things, such as listeners, on the few goroutines that it needs just then.
//
// One goroutine takes step after step, which keeps its stack and the processor's caches warm. A spare one is
// always ready to run beside it, and takes over whenever a step blocks. So no step waits for another.
package steps

import "sync"

// Queue is ready for use as its zero value. It has goroutines only while it has work.
type Queue struct {
	mu          sync.Mutex
	first, last *item
	// hasSpare says that a goroutine has been started, and has not taken a step yet.
	hasSpare bool
}

type item struct {
	step func() (over bool)
	// The queue's mutex guards these.
	next  *item
	state state
}

type state uint8

const (
	idle state = iota
	queued
	running
	// rewoken is running, and due again afterwards.
	rewoken
	over
)

// onWake gives an item's next state when it is woken, and afterStep when its step has returned.
// [Queue.work] makes the two other changes: to running, and to over.
var (
	onWake    = [...]state{idle: queued, queued: queued, running: rewoken, rewoken: rewoken, over: over}
	afterStep = [...]state{running: idle, rewoken: queued}
)

// Add returns the function that has step run soon. That never blocks, and its calls merge. step never
// runs twice at once, always runs after the latest wake, and never again once it has reported that it is over.
func (q *Queue) Add(step func() (over bool)) (wake func()) {
	it := &item{step: step}
	return func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.move(it, onWake[it.state])
		q.keepSpare()
	}
}

// move needs mu.
func (q *Queue) move(it *item, to state) {
	if to == queued && it.state != queued {
		if q.first == nil {
			q.first = it
		} else {
			q.last.next = it
		}
		q.last = it
	}
	it.state = to
}

// keepSpare needs mu.
func (q *Queue) keepSpare() {
	if q.first != nil && !q.hasSpare {
		q.hasSpare = true
		go q.work()
	}
}

func (q *Queue) work() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.hasSpare = false; q.first != nil; {
		it := q.first
		q.first, it.next, it.state = it.next, nil, running
		q.keepSpare()
		q.mu.Unlock()
		isOver := it.step()
		if q.mu.Lock(); isOver {
			it.state, it.step = over, nil
		} else {
			q.move(it, afterStep[it.state])
		}
	}
	q.last = nil
}
