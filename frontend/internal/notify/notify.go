// Package notify publishes the changes that backends report to the listeners of the whole fleet.
package notify

import (
	"context"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/subscribe"
)

const (
	maxTraceparent    = 128
	parallelPublishes = 8
)

// Publisher is safe for concurrent use.
type Publisher struct {
	Hub *subscribe.Hub

	published atomic.Uint64
}

// Checked holds the changes that a backend may report, and the reasons why it may not report the others.
type Checked struct {
	Owned   []*pb.ResourceChange
	Refused []*pb.Omission
}

// Check finds out which changes a backend may report. An instance that has left may
// also report URIs without an owner, since its own are no longer in the catalog.
func Check(snapshot *catalog.Snapshot, backend string, left bool, changes []*pb.ResourceChange) (checked Checked) {
	for _, change := range changes {
		var reason string
		if len(change.GetUri()) > topic.MaxURI {
			reason = fmt.Sprintf("a URI over %d bytes cannot be listened to", topic.MaxURI)
		} else if entry := snapshot.Resolve(change.GetUri()); entry == nil && !left {
			reason = fmt.Sprintf("backend %q has no resource, template or prefix for it", backend)
		} else if entry != nil && entry.Backend != backend {
			reason = fmt.Sprintf("it belongs to backend %q, not to %q", entry.Backend, backend)
		} else {
			checked.Owned = append(checked.Owned, change)
			continue
		}
		checked.Refused = append(checked.Refused, &pb.Omission{Name: change.GetUri(), Reason: reason})
	}
	return checked
}

// Publish tells listeners of changed resources, and with listChanged to list the resources again.
func (p *Publisher) Publish(ctx context.Context, changes []*pb.ResourceChange, listChanged bool) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelPublishes)
	send := func(name, data string) {
		group.Go(func() error {
			err := topic.Publish(ctx, p.Hub, name, []byte(data[:min(len(data), maxTraceparent)]))
			if err == nil {
				p.published.Add(1)
			}
			return err
		})
	}
	for _, change := range changes {
		send(topic.Resource(change.GetUri()), change.GetTraceparent())
	}
	if listChanged {
		send(topic.Relist(catalog.Resources.String()), "")
	}
	return group.Wait()
}

// Published counts the changes that were published from this replica.
func (p *Publisher) Published() uint64 { return p.published.Load() }
