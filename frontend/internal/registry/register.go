package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/frontend/internal/membership"
	"github.com/mcpfront/mcpfront/frontend/internal/notify"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// register takes or renews an instance's lease.
func (r *Registry) register(ctx context.Context, instance membership.Instance, request *pb.RegisterRequest, inProcess *instances.Port) (*pb.RegisterResponse, error) {
	instance.Digest = request.GetManifestDigest()
	if err := contract.CheckName(instance.Digest, contract.MaxName); err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "manifest_digest: %v", err)
	}
	var q membership.Question
	var renewed bool
	var refused error
	err := r.withTable(ctx, func(table *membership.Table) { q, renewed, refused = table.Register(instance) })
	if err = cmp.Or(err, refused); err == nil && !renewed {
		instance.Digest, err = r.ask(ctx, q, nil, inProcess)
	}
	if err != nil {
		return nil, err
	}
	if renewed && r.mirror != nil {
		age, err := r.mirror.write(ctx, lease{Instance: instance, manifest: q.Known}, hurried)
		r.report(func(table *membership.Table) { table.Renewed(q, err == nil, age) })
	}
	response := &pb.RegisterResponse{Lease: durationpb.New(r.options.Lease)}
	for _, omitted := range r.options.Live.Catalog().Refused(instance.Backend, instance.Digest) {
		response.Refused = append(response.Refused, &pb.Omission{Name: omitted.Name, Reason: omitted.Reason})
	}
	if request.GetLacksOffers() {
		response.LentManifest = r.lend(ctx, instance.Backend)
	}
	return response, nil
}

// deregister withdraws an instance. Without Redis, the other replicas find out when it stops answering.
func (r *Registry) deregister(ctx context.Context, instance membership.Instance) error {
	var known bool
	if err := r.withTable(ctx, func(table *membership.Table) { known = table.Knows(instance.Key) }); err != nil {
		return err
	}
	if !known {
		// It may just have registered with another replica.
		_ = r.mirror.refresh(ctx, hurried)
	}
	var erasure membership.Erasure
	err := errStopped
	r.report(func(table *membership.Table) { erasure, err = table.Deregister(instance) })
	if err == nil {
		r.erase(ctx, erasure, hurried)
	}
	return err
}

func (r *Registry) erase(ctx context.Context, erasure membership.Erasure, pace pace) {
	err := r.mirror.erase(ctx, erasure, pace)
	r.report(func(table *membership.Table) { table.Erased(erasure, err == nil) })
}

// notify has the changes published that an instance may report.
func (r *Registry) notify(ctx context.Context, instance membership.Instance, request *pb.NotifyRequest) (*pb.NotifyResponse, error) {
	if len(request.GetResources()) > contract.MaxChanges {
		return nil, status.Errorf(codes.InvalidArgument, "one Notify may name at most %d resources", contract.MaxChanges)
	}
	checked, err := r.checkChanges(ctx, instance, request)
	if err != nil || len(checked.Refused) > 0 {
		// The instance may just have registered elsewhere. A refusal is final, so it needs a current catalog.
		if err := r.catchUp(ctx, instance.Key); err != nil {
			return nil, err
		}
		checked, err = r.checkChanges(ctx, instance, request)
	}
	if err != nil {
		return nil, err
	}
	if err := r.options.Changes.Publish(ctx, checked.Owned, request.GetResourceListChanged()); err != nil {
		return nil, fmt.Errorf("the change is not published: %w", err)
	}
	return &pb.NotifyResponse{Refused: checked.Refused}, nil
}

func (r *Registry) checkChanges(ctx context.Context, instance membership.Instance, request *pb.NotifyRequest) (notify.Checked, error) {
	var state membership.State
	var unfit error
	err := r.withTable(ctx, func(table *membership.Table) { state, unfit = table.Standing(instance) })
	if err = cmp.Or(err, unfit); err != nil {
		return notify.Checked{}, err
	}
	return notify.Check(r.options.Live.Catalog(), instance.Backend, state.Departed(), request.GetResources()), nil
}

// catchUp brings the catalog up to date with Redis, and with one member's present manifest.
func (r *Registry) catchUp(ctx context.Context, key membership.Key) error {
	if r.mirror != nil && r.mirror.refresh(ctx, unhurried) != nil {
		return errors.New("the frontend cannot reach Redis")
	}
	var q membership.Question
	var conn *instances.Instance
	var doubted bool
	look := func(table *membership.Table) {
		q, doubted = table.Doubted(key)
		conn = r.connections.of(q.Instance)
	}
	if r.report(look); doubted {
		r.probe(ctx, q, conn)
		r.report(look)
	}
	if doubted {
		return errors.New("the frontend has not got the instance's present manifest yet")
	}
	return nil
}
