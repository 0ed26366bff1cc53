package raw

import (
	"context"
	"slices"
	"sync"

	"go.opentelemetry.io/otel/propagation"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// NotifyResource queues the news that a resource's contents changed.
func (b *Backend) NotifyResource(ctx context.Context, uri string) {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	b.audience.tell(&pb.NotifyRequest{Resources: []*pb.ResourceChange{{Uri: ValidText(uri), Traceparent: carrier["traceparent"]}}})
}

// NotifyResourceList queues the news that the list of resources changed.
func (b *Backend) NotifyResourceList() {
	b.audience.tell(&pb.NotifyRequest{ResourceListChanged: true})
}

// audience gives each change to every running instance of a backend, since each may serve another fleet.
type audience struct {
	mu sync.Mutex
	// running holds the queue of each instance.
	running []*changes
	// early holds what changed while no instance ran. Every instance starts with a
	// copy, so it does not matter which of two that are started together is first.
	early *changes
}

func newAudience() *audience { return &audience{early: newChanges()} }

// tell queues changes for each running instance, or for the next ones if none runs.
func (a *audience) tell(batch *pb.NotifyRequest) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.running) == 0 {
		a.early.add(batch, maxPending)
	}
	for _, queue := range a.running {
		queue.add(batch, maxPending)
	}
}

// Watch returns a function that takes the changes which have been made since its last call. stop ends the watch.
func (b *Backend) Watch() (take func() (uris []string, list bool), stop func()) {
	queue := b.audience.join()
	take = func() (uris []string, list bool) {
		for batch, _ := queue.take(); batch != nil; batch, _ = queue.take() {
			for _, change := range batch.GetResources() {
				uris = append(uris, change.GetUri())
			}
			list = list || batch.GetResourceListChanged()
		}
		return uris, list
	}
	return take, func() {
		take()
		b.audience.leave(queue)
	}
}

// join returns the queue of an instance that starts.
func (a *audience) join() *changes {
	a.mu.Lock()
	defer a.mu.Unlock()
	queue := newChanges()
	a.early.copyTo(queue)
	a.running = append(a.running, queue)
	return queue
}

// leave takes back the queue of an instance that has ended. What is still in it
// goes to the other instances, or the next one, which may serve the same fleet.
func (a *audience) leave(queue *changes) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.running = slices.DeleteFunc(a.running, func(other *changes) bool { return other == queue })
	if len(a.running) == 0 {
		a.early = queue
	}
	for _, other := range a.running {
		queue.copyTo(other)
	}
}
