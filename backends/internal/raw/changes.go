package raw

import (
	"sync"

	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// maxPending bounds the changed URIs that wait for a frontend.
const maxPending = 100_000

// changes holds what has changed and one instance has not yet published. Repeats merge.
type changes struct {
	wake chan struct{}

	mu sync.Mutex
	// parents holds the traceparent of each URI's latest change.
	parents map[string]string
	// order has the same URIs, the longest waiting first.
	order   []string
	list    bool
	dropped int
}

func newChanges() *changes {
	return &changes{wake: make(chan struct{}, 1), parents: map[string]string{}}
}

func (c *changes) add(batch *pb.NotifyRequest, limit int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.list = c.list || batch.GetResourceListChanged()
	for _, change := range batch.GetResources() {
		if _, waiting := c.parents[change.GetUri()]; !waiting {
			if len(c.order) >= limit {
				c.dropped++
				continue
			}
			c.order = append(c.order, change.GetUri())
		}
		c.parents[change.GetUri()] = change.GetTraceparent()
	}
	signal(c.wake)
}

// copyTo adds everything that waits in c to another queue.
func (c *changes) copyTo(other *changes) {
	c.mu.Lock()
	batch, dropped := &pb.NotifyRequest{ResourceListChanged: c.list}, c.dropped
	for _, uri := range c.order {
		batch.Resources = append(batch.Resources, &pb.ResourceChange{Uri: uri, Traceparent: c.parents[uri]})
	}
	c.mu.Unlock()

	other.add(batch, maxPending)
	other.mu.Lock()
	defer other.mu.Unlock()
	other.dropped += dropped
}

// restore takes back a batch that was not published.
func (c *changes) restore(batch *pb.NotifyRequest) {
	if batch != nil {
		c.add(batch, maxPending+contract.MaxChanges)
	}
}

// take removes the next batch, which is nil if nothing waits, and says how
// many changes did not fit since the last one.
func (c *changes) take() (batch *pb.NotifyRequest, dropped int) {
	// A batch stays far below gRPC's default limit of 4 MiB.
	const maxBytes = 1 << 20
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.list && len(c.order) == 0 {
		return nil, 0
	}
	batch = &pb.NotifyRequest{ResourceListChanged: c.list}
	for size := 0; len(c.order) > 0 && len(batch.Resources) < contract.MaxChanges && size < maxBytes; {
		uri := c.order[0]
		batch.Resources = append(batch.Resources, &pb.ResourceChange{Uri: uri, Traceparent: c.parents[uri]})
		delete(c.parents, uri)
		c.order, size = c.order[1:], size+len(uri)
	}
	if len(c.order) > 0 {
		signal(c.wake)
	}
	dropped, c.list, c.dropped = c.dropped, false, 0
	return batch, dropped
}

func (c *changes) waiting() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.list {
		return len(c.order) + 1
	}
	return len(c.order)
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
