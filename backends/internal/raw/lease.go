package raw

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/mcpfront/mcpfront/internal/hosting"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	// assumedLease stands in until a frontend has granted one.
	assumedLease = 10 * time.Second
	maxRPCTime   = 30 * time.Second
	// leavingRPCTime bounds the wait for a frontend's answer once the instance is to leave.
	leavingRPCTime = time.Second
)

// lease is an instance's dealings with the frontends. One goroutine does them
// all, so that a change is never reported before the offer that owns its URI.
type lease struct {
	*Instance
	frontends *Frontends
	address   string
	changes   *changes

	// at is the frontend in use.
	at int
	// term is zero until the first registration.
	term time.Duration
	// digest is the registered one, and empty when a registration is due.
	digest  string
	renewAt time.Time
	// accepted is the last version of the backend that a frontend has taken.
	accepted *version
	// failures counts the RPCs that failed in a row, and timeouts those of them that were too slow.
	failures, timeouts int
	// reported holds the problems already logged, so that retries do not fill the log.
	reported map[string]bool
	refused  map[string]string
	warned   map[warning]bool
}

// keep renews the lease and publishes changes until ctx ends. It fails only if
// the first registration is refused for a reason that needs a person.
func (l *lease) keep(ctx context.Context) error {
	// A frontend may complete a registration that was cancelled, even after the
	// deregistration. So the last one is given time to be answered.
	registering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(min(leavingRPCTime, l.drain), cancel) })()
	pauses := newPauses()
	for ctx.Err() == nil {
		batch := l.take()
		current := l.backend.current()
		err := l.registerOrKeep(registering, current)
		if err == nil {
			err = l.notify(ctx, batch)
		}
		if err == nil {
			l.succeeded()
			pauses.Reset()
			l.idle(ctx, current.stale)
			continue
		}
		l.changes.restore(batch)
		if l.term == 0 && needsPerson(err) {
			return fmt.Errorf("backend %s: the frontend at %s refused it: %s", l.backend.name, l.frontend().address, status.Convert(err).Message())
		}
		l.failOver(ctx, err, pauses)
	}
	return nil
}

func needsPerson(err error) bool {
	code := status.Code(err)
	return code == codes.Unauthenticated || code == codes.PermissionDenied || code == codes.InvalidArgument
}

func (l *lease) idle(ctx context.Context, stale <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-stale:
	case <-l.changes.wake:
	case <-time.After(time.Until(l.renewAt)):
	case <-l.frontends.lost:
		l.digest = ""
		l.offerAgain()
	}
}

func (l *lease) frontend() frontend { return l.frontends.all[l.at] }

// limit bounds an RPC so that a frozen frontend leaves time to try another.
// Once all have been too slow, as over a huge manifest, they get longer.
func (l *lease) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	usual := max(cmp.Or(l.term, assumedLease)/4, time.Second)
	return context.WithTimeout(ctx, min(usual<<min(l.timeouts/len(l.frontends.all), 2), maxRPCTime))
}

func (l *lease) register(ctx context.Context, current *version) error {
	sent := time.Now()
	if current.digest == l.digest && sent.Before(l.renewAt) {
		return nil
	}
	ctx, cancel := l.limit(ctx)
	defer cancel()
	granted, err := l.frontend().client.Register(ctx, &pb.RegisterRequest{
		Instance: l.identity, Address: l.address, ManifestDigest: l.digestOf(current), LacksOffers: current.lacksOffers,
	})
	if lent := granted.GetLentManifest(); lent != nil && current.lacksOffers {
		// That changes the manifest, so the registration that counts follows at once.
		l.backend.borrow(lent)
		return nil
	}
	if !current.standsIn {
		hosting.From(ctx).Registered(err)
	}
	if err != nil {
		return err
	}
	if l.term == 0 && l.address != InProcessAddress {
		l.logger.Info("registered", "frontend", l.frontend().address, "address", l.address)
	}
	l.term = cmp.Or(max(granted.GetLease().AsDuration(), 0), assumedLease)
	l.digest, l.renewAt = current.digest, sent.Add(l.term/3)

	for _, warning := range current.warnings {
		if !l.warned[warning] {
			l.warned[warning] = true
			l.logger.Warn("a part of a tool's declaration has no effect", "tool", warning.tool, "problem", warning.text)
		}
	}
	refused := map[string]string{}
	for _, omission := range granted.GetRefused() {
		refused[omission.GetName()] = omission.GetReason()
		if _, known := l.refused[omission.GetName()]; !known {
			l.logger.Warn("an offer is not published", "name", omission.GetName(), "reason", omission.GetReason())
		}
	}
	l.refused = refused
	hosting.From(ctx).Refused(slices.Sorted(maps.Values(refused)))
	return nil
}

func (l *lease) take() *pb.NotifyRequest {
	batch, dropped := l.changes.take()
	if dropped > 0 {
		l.logger.Error("changes were dropped: too many resources were waiting for a frontend", "dropped", dropped, "limit", maxPending)
	}
	return batch
}

func (l *lease) notify(ctx context.Context, batch *pb.NotifyRequest) error {
	if batch == nil {
		return nil
	}
	ctx, cancel := l.limit(ctx)
	defer cancel()
	batch.Instance = l.identity
	response, err := l.frontend().client.Notify(ctx, batch)
	if code := status.Code(err); code == codes.InvalidArgument {
		// Sending it again would hold up every later change.
		l.logger.Error("changes were refused", "count", len(batch.GetResources()), "error", err)
		return nil
	}
	if refused := response.GetRefused(); len(refused) > 0 {
		l.logger.Warn("changes were refused", "count", len(refused), "uri", refused[0].GetName(), "reason", refused[0].GetReason())
	}
	return err
}

func (l *lease) succeeded() {
	if len(l.reported) > 0 {
		l.logger.Info("a frontend answers", "frontend", l.frontend().address)
	}
	l.failures, l.timeouts = 0, 0
	clear(l.reported)
}

// failOver moves to the next frontend, and pauses after each full round.
func (l *lease) failOver(ctx context.Context, err error, pauses backoff.BackOff) {
	if ctx.Err() != nil {
		return
	}
	if problem := l.frontend().address + " " + status.Code(err).String(); !l.reported[problem] {
		l.reported[problem] = true
		l.logger.Warn("a frontend did not take a request; trying again", "frontend", l.frontend().address, "error", err)
	}
	if status.Code(err) == codes.DeadlineExceeded {
		l.timeouts++
	}
	l.failures++
	l.at, l.digest = (l.at+1)%len(l.frontends.all), ""
	if l.failures%len(l.frontends.all) == 0 {
		sleep(ctx, pauses.NextBackOff())
	}
}

// deregister tries each frontend once. If none answers, the lease runs out.
func (l *lease) deregister(ctx context.Context) (answered bool) {
	var err error
	for range l.frontends.all {
		attempt, cancel := context.WithTimeout(ctx, leavingRPCTime)
		_, err = l.frontend().client.Deregister(attempt, &pb.DeregisterRequest{Instance: l.identity})
		cancel()
		if err == nil {
			return true
		}
		l.at = (l.at + 1) % len(l.frontends.all)
	}
	if l.term > 0 {
		l.logger.Info("no frontend took the deregistration; the lease will run out", "error", err)
	}
	return false
}

// flush publishes changes without renewing the lease, until ctx ends, or
// nothing waits and done is closed.
func (l *lease) flush(ctx context.Context, done <-chan struct{}) {
	pauses := newPauses()
	for finished := false; ctx.Err() == nil; {
		if batch := l.take(); batch != nil {
			if err := l.notify(ctx, batch); err != nil {
				l.changes.restore(batch)
				l.failOver(ctx, err, pauses)
			}
			continue
		}
		if finished {
			return
		}
		select {
		case <-ctx.Done():
		case <-l.changes.wake:
		case <-done:
			finished = true
		}
	}
}

func newPauses() backoff.BackOff {
	return &backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, RandomizationFactor: 0.3, Multiplier: 2, MaxInterval: time.Second}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
