package registry

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const describeTimeout = 5 * time.Second

var errWrongSecret = status.Error(codes.PermissionDenied, "an instance with this id has registered with another secret")

func (r *Registry) register(ctx context.Context, a announcement, digest string, inProcess dialer) (*pb.RegisterResponse, error) {
	if err := contract.CheckName(digest, contract.MaxName); err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "manifest_digest: %v", err)
	}
	a.digest = digest
	known, isKnown := r.lookup(a.key())
	if isKnown && !known.provenBy(a.secret) {
		return nil, errWrongSecret
	}
	if !isKnown || !r.renew(ctx, a, false) {
		conn, err := r.dial(a, inProcess)
		if err != nil {
			return nil, status.Error(codes.InvalidArgument, err.Error())
		}
		defer conn.Close()
		var described *manifest
		if a, described, err = r.describe(ctx, a, conn.Client, describeTimeout); err != nil {
			return nil, err
		}
		if err := r.join(ctx, a, described, inProcess, false); err != nil {
			return nil, status.Error(codes.Unavailable, err.Error())
		}
	}
	response := &pb.RegisterResponse{Lease: durationpb.New(r.options.Lease)}
	if m, held := r.held(a.manifestKey()); held {
		for _, refused := range r.Catalog().Refused(a.backend, m.Manifest) {
			response.Refused = append(response.Refused, &pb.Omission{Name: refused.Name, Reason: refused.Reason})
		}
	}
	return response, nil
}

// describe asks an instance for its manifest, whose digest may be newer than a's.
func (r *Registry) describe(ctx context.Context, a announcement, client pb.BackendServiceClient, timeout time.Duration) (announcement, *manifest, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request := &pb.DescribeRequest{}
	held, isHeld := r.held(a.manifestKey())
	if isHeld {
		request.KnownDigest = a.digest
	}
	response, err := client.Describe(ctx, request)
	if err != nil {
		return a, nil, status.Errorf(codes.Unavailable, "the frontend cannot get the manifest from %s: %s", cmp.Or(a.address, "its own process"), status.Convert(err).Message())
	}
	if isHeld && response.GetDigest() == a.digest {
		return a, &held, nil
	}
	a.digest = response.GetDigest()
	body, err := proto.Marshal(response.GetManifest())
	if invalid := contract.CheckName(a.digest, contract.MaxName); invalid != nil {
		err = fmt.Errorf("the digest that Describe gave: %w", invalid)
	} else if size := catalog.Size(response.GetManifest()); size > r.options.MaxEntries {
		err = fmt.Errorf("the manifest has %d entries, over the limit of %d (max_manifest_entries)", size, r.options.MaxEntries)
	}
	var described *manifest
	if err == nil {
		described, err = r.compile(a, body)
	}
	if err != nil {
		return a, nil, status.Error(codes.InvalidArgument, err.Error())
	}
	return a, described, nil
}

// renew extends the lease of a member that has not changed, and reports
// whether it was one. adopting is as for [store.put].
func (r *Registry) renew(ctx context.Context, a announcement, adopting bool) bool {
	r.mu.Lock()
	m := r.members[a.key()]
	unchanged := m != nil && m.announcement == a && r.manifests[a.manifestKey()] != nil
	if unchanged {
		wasDead := m.dead
		m.vouch(time.Now().Add(r.options.Lease))
		if wasDead {
			r.rebuild(time.Time{})
		}
	}
	r.mu.Unlock()
	if unchanged {
		r.share(ctx, a, adopting, false)
	}
	return unchanged
}

// join takes in an instance that is new or has changed. In a fleet, the catalog
// then shows every claim that was made before it, on any replica.
func (r *Registry) join(ctx context.Context, a announcement, described *manifest, inProcess dialer, adopting bool) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	began := time.Now()
	r.mu.Lock()
	if adopting && r.members[a.key()] == nil {
		r.mu.Unlock()
		return nil
	}
	m, err := r.admit(a, inProcess)
	if err == nil {
		r.hold(a, described)
		m.stored = false
		m.vouch(began.Add(r.options.Lease))
	}
	r.mu.Unlock()
	if err != nil {
		return err
	}
	if r.share(ctx, a, adopting, true) {
		r.sync(ctx)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if held := r.manifests[a.manifestKey()]; held != nil {
		held.provisional = false
	}
	r.rebuild(began)
	return nil
}

// share writes a member to Redis, and reports whether it could. If not, a
// later probe does it.
func (r *Registry) share(ctx context.Context, a announcement, adopting, joining bool) bool {
	m, known := r.lookup(a.key())
	held, isHeld := r.held(a.manifestKey())
	if !r.Connected() || !known || !isHeld {
		return false
	}
	if joining && held.provisional {
		held.Created = 0
	}
	changed, err := r.shared.put(ctx, a, m.record.of(a, r.options.Keys), &held, adopting)
	if err != nil {
		return false
	}
	r.mu.Lock()
	if stored := r.members[a.key()]; stored != nil {
		stored.stored = true
	}
	r.mu.Unlock()
	if changed {
		r.wakeFleet(ctx)
	}
	return true
}

// wakeFleet has the replicas reconcile now, and not at their next tick.
func (r *Registry) wakeFleet(ctx context.Context) {
	_ = publish(ctx, r.options.Hub, topic.Registry, nil)
}

func (r *Registry) deregister(ctx context.Context, a announcement) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	m, known := r.lookup(a.key())
	if !known && r.Connected() {
		r.sync(ctx)
		m, known = r.lookup(a.key())
	}
	if !known {
		return nil
	}
	if !m.provenBy(a.secret) {
		return errWrongSecret
	}
	r.mu.Lock()
	r.depart(a.key())
	r.rebuild(time.Now())
	r.mu.Unlock()
	// Without Redis, the other replicas find out when the instance stops answering.
	if r.Connected() && r.shared.remove(ctx, a.key()) == nil {
		r.wakeFleet(ctx)
	}
	return nil
}
