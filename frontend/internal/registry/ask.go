package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/frontend/internal/membership"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	describeTimeout = 5 * time.Second
	probeTimeout    = 2 * time.Second
	parallelProbes  = 64
)

// probe asks a member whether it is alive, and which manifest it has. If it
// answers, this replica renews its lease for it. conn may be nil.
func (r *Registry) probe(ctx context.Context, q membership.Question, conn *instances.Instance) {
	if r.probing.Acquire(ctx, 1) != nil {
		return
	}
	defer r.probing.Release(1)
	// An instance whose token was withdrawn cannot renew, and must not be kept alive from here.
	if q.Address == "" || r.options.Live.Current().RegistryTokens.Cover(q.Token, q.Backend) {
		if _, err := r.ask(ctx, q, conn, nil); err == nil {
			return
		}
	}
	if ctx.Err() == nil {
		r.report(func(table *membership.Table) { table.Unanswered(q) })
	}
}

// ask gets an instance's manifest, writes the instance to Redis, and hands the answer to the
// table. It returns the manifest's digest. If conn is nil, it connects for this question alone.
func (r *Registry) ask(ctx context.Context, q membership.Question, conn *instances.Instance, inProcess *instances.Port) (digest string, err error) {
	if conn == nil {
		conn = dial(&r.options.Dialer, q.Instance, inProcess)
		defer conn.Close()
	}
	digest, body, err := r.describe(ctx, q, conn)
	if err != nil {
		return "", err
	}
	manifest := q.Known
	if manifest == nil || digest != manifest.Digest {
		compiled, release := r.compiling(membership.ManifestKey{Backend: q.Backend, Digest: digest}, body)
		defer release()
		if manifest, err = compiled(); err != nil {
			return "", err
		}
	}
	if ctx.Err() != nil && !q.Probe {
		// The instance gave up during a long compilation. It will try again, unless it has stopped.
		ctx, q.Digest, q.Known = context.WithoutCancel(ctx), digest, manifest
		if _, _, err := r.describe(ctx, q, conn); err != nil {
			r.options.Logger.Info("the instance stopped before its registration was done", "backend", q.Backend, "instance", q.ID)
			return "", err
		}
	}
	return digest, r.answer(ctx, q, manifest, inProcess)
}

// describe returns the digest and the encoded manifest that an instance has now. The latter is empty if it is q.Known.
func (r *Registry) describe(ctx context.Context, q membership.Question, conn *instances.Instance) (digest string, body []byte, err error) {
	timeout, request := describeTimeout, &pb.DescribeRequest{}
	if q.Probe {
		timeout = probeTimeout
	}
	if q.Known != nil {
		request.KnownDigest = q.Known.Digest
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	response, err := conn.Describe(ctx, request)
	if errors.Is(err, instances.ErrTooLarge) {
		return "", nil, status.Error(codes.InvalidArgument, "the manifest is over the limit of one message (max_message_bytes)")
	} else if err != nil {
		return "", nil, status.Errorf(codes.Unavailable,
			"the frontend cannot get the manifest from %s: %s", cmp.Or(q.Address, "its own process"), status.Convert(err).Message())
	}
	body, err = proto.Marshal(response.GetManifest())
	if invalid := contract.CheckName(response.GetDigest(), contract.MaxName); invalid != nil {
		err = fmt.Errorf("the digest that Describe gave: %w", invalid)
	} else if size := catalog.Size(response.GetManifest()); size > r.options.MaxEntries {
		err = fmt.Errorf("the manifest has %d entries, over the limit of %d (max_manifest_entries)", size, r.options.MaxEntries)
	}
	if err != nil {
		return "", nil, status.Error(codes.InvalidArgument, err.Error())
	}
	return response.GetDigest(), body, nil
}

// answer has Redis date a manifest before the table lists it, so that all replicas give its names the same owner.
// Without Redis, a new manifest gets this replica's time.
func (r *Registry) answer(ctx context.Context, q membership.Question, manifest *membership.Manifest, inProcess *instances.Port) error {
	instance, pace, isNew := q.Instance, unhurried, manifest.Created == 0
	instance.Digest = manifest.Digest
	if !q.Probe {
		q.Since, pace = time.Now(), hurried
	}
	age, err := r.mirror.write(ctx, lease{Instance: instance, manifest: manifest, probed: q.Probe}, pace)
	if errors.Is(err, membership.ErrLeft) {
		return err
	}
	leased := err == nil
	if !leased && isNew {
		age.Created = time.Now().UnixMicro()
	}
	if leased && isNew && !q.Probe {
		// The table now learns of every claim that was made before this one, on any replica.
		_ = r.mirror.refresh(ctx, hurried)
	}
	err = errStopped
	r.report(func(table *membership.Table) {
		if err = table.Answered(q, aged(manifest, age), leased); err == nil && inProcess != nil {
			r.connections.ports[q.Key] = inProcess
		}
	})
	return err
}
