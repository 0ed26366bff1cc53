package registry

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	maxTraceparent    = 128
	parallelPublishes = 8
)

func (r *Registry) notify(ctx context.Context, a announcement, request *pb.NotifyRequest) (*pb.NotifyResponse, error) {
	if len(request.GetResources()) > contract.MaxChanges {
		return nil, status.Errorf(codes.InvalidArgument, "one Notify may name at most %d resources", contract.MaxChanges)
	}
	owned, refused, err := r.sortOut(a, request.GetResources())
	if (err != nil || len(refused) > 0) && r.shared != nil {
		// The instance may just have registered elsewhere. A refusal is final, so it needs a current catalog.
		if !r.Connected() || !r.syncNow(ctx) {
			return nil, status.Error(codes.Unavailable, "the frontend cannot reach Redis")
		}
		owned, refused, err = r.sortOut(a, request.GetResources())
	}
	if err != nil {
		return nil, err
	}
	if err := r.publishChanges(ctx, owned, request.GetResourceListChanged()); err != nil {
		return nil, status.Errorf(codes.Unavailable, "the change is not published: %v", err)
	}
	return &pb.NotifyResponse{Refused: refused}, nil
}

// sortOut tells the changes that an instance may report from those that it may not.
func (r *Registry) sortOut(a announcement, changes []*pb.ResourceChange) (owned []*pb.ResourceChange, refused []*pb.Omission, err error) {
	r.mu.Lock()
	known, departed := r.departed[a.key()]
	if m := r.members[a.key()]; m != nil {
		known.announcement, departed = m.announcement, false
	}
	r.mu.Unlock()
	if known.id == "" {
		return nil, nil, status.Error(codes.FailedPrecondition, "the instance is not registered")
	}
	if !known.provenBy(a.secret) {
		return nil, nil, errWrongSecret
	}
	snapshot := r.Catalog()
	for _, change := range changes {
		var reason string
		if len(change.GetUri()) > topic.MaxURI {
			reason = fmt.Sprintf("a URI over %d bytes cannot be listened to", topic.MaxURI)
		} else if entry := snapshot.Resolve(change.GetUri()); entry == nil && !departed {
			reason = fmt.Sprintf("backend %q has no resource, template or prefix for it", a.backend)
		} else if entry != nil && entry.Backend.Name != a.backend {
			reason = fmt.Sprintf("it belongs to backend %q, not to %q", entry.Backend.Name, a.backend)
		} else {
			owned = append(owned, change)
			continue
		}
		refused = append(refused, &pb.Omission{Name: change.GetUri(), Reason: reason})
	}
	return owned, refused, nil
}

func (r *Registry) publishChanges(ctx context.Context, changes []*pb.ResourceChange, listChanged bool) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelPublishes)
	send := func(name, data string) {
		group.Go(func() error {
			err := publish(ctx, r.options.Hub, name, []byte(data[:min(len(data), maxTraceparent)]))
			if err == nil {
				r.published.Add(1)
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
