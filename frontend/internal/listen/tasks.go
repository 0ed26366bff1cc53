package listen

import (
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/task"
	"github.com/mcpfront/mcpfront/subscribe"
)

// taskRetry is how soon a task that could not be read is tried again. Its last change is announced only once.
const taskRetry = time.Second

// followedTasks are the tasks of one watch.
type followedTasks struct {
	// ids is keyed by each task's topic.
	ids map[string]string
	// notify sends a task's present state. It reports false if that could not be read.
	notify  func(id string) bool
	retries map[string]*time.Timer
}

// FollowTasks has notify called for each of the tasks after the acknowledgement, and after each of its changes.
func (w *Watch) FollowTasks(ids []string, notify func(id string) (done bool)) {
	w.tasks = &followedTasks{ids: map[string]string{}, notify: notify, retries: map[string]*time.Timer{}}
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
	if retry := w.tasks.retries[id]; retry != nil {
		retry.Stop()
		delete(w.tasks.retries, id)
	}
	if w.tasks.notify(id) {
		w.service.delivered.Add(1)
		return
	}
	w.tasks.retries[id] = time.AfterFunc(taskRetry, func() { w.service.Hub.Deliver(subscribe.Message{Topic: task.Topic(id)}) })
}

// stopRetries may be called on nil.
func (f *followedTasks) stopRetries() {
	if f != nil {
		for _, retry := range f.retries {
			retry.Stop()
		}
	}
}
