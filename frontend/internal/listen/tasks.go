package listen

import (
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/task"
	"github.com/mcpfront/mcpfront/subscribe"
)

// A task that could not be read is tried again, since its last change is announced only once. The pause doubles each time.
const firstRetry, longestRetry = time.Second, time.Minute

// followedTasks are the tasks of one watch.
type followedTasks struct {
	// ids is keyed by each task's topic.
	ids map[string]string
	// notify sends a task's present state. It reports false if that could not be read.
	notify  func(id string) bool
	retries map[string]retry
}

type retry struct {
	*time.Timer
	pause time.Duration
}

// FollowTasks has notify called for each of the tasks after the acknowledgement, and after each of its changes.
func (w *Watch) FollowTasks(ids []string, notify func(id string) (done bool)) {
	w.tasks = &followedTasks{ids: map[string]string{}, notify: notify, retries: map[string]retry{}}
	for _, id := range ids {
		w.tasks.ids[task.Topic(id)] = id
	}
}

// idOf is empty for a topic that is no followed task's. f may be nil.
func (f *followedTasks) idOf(topic string) string {
	if f == nil {
		return ""
	}
	return f.ids[topic]
}

func (w *Watch) tellOfTask(id string) {
	last, failed := w.tasks.retries[id]
	if failed {
		last.Stop()
		delete(w.tasks.retries, id)
	}
	if w.tasks.notify(id) {
		w.service.delivered.Add(1)
		return
	}
	pause := min(max(2*last.pause, firstRetry), longestRetry)
	w.tasks.retries[id] = retry{time.AfterFunc(pause, func() { w.service.Hub.Deliver(subscribe.Message{Topic: task.Topic(id)}) }), pause}
}

// stopRetries may be called on nil.
func (f *followedTasks) stopRetries() {
	if f != nil {
		for _, pending := range f.retries {
			pending.Stop()
		}
	}
}
