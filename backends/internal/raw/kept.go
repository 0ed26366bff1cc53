package raw

import (
	"context"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/internal/httptool"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// keptVersion is the last version that a frontend has taken, which an instance
// goes on serving while the frontends refuse the backend's own, as for its size.
type keptVersion struct {
	*version
	// refused is the digest that is not offered again, or empty.
	refused string
}

// described returns the version that frontends are told of.
func (i *Instance) described() *version {
	current := i.backend.current()
	if kept := i.kept.Load(); kept != nil && kept.refused == current.digest {
		return kept.version
	}
	return current
}

// find returns the offer that serves a call. A kept one comes first, since the frontends check calls against that.
func (i *Instance) find(kind Kind, name string) Offer {
	if kept := i.kept.Load(); kept != nil && kept.offers[Key{kind, name}] != nil {
		return kept.offers[Key{kind, name}]
	}
	return i.backend.find(kind, name)
}

// reader is [Instance.find] for a URI.
func (i *Instance) reader(uri string) ReadFunc {
	if kept := i.kept.Load(); kept != nil {
		if read := kept.reader(uri).read; read != nil {
			return read
		}
	}
	return i.backend.Reader(uri).read
}

// routes returns those of all the route tools that a call may reach.
func (i *Instance) routes() []httptool.Route {
	if kept := i.kept.Load(); kept != nil {
		return slices.Concat(kept.routes, i.backend.current().routes)
	}
	return i.backend.current().routes
}

// registerOrKeep registers the backend's current version or, if the frontends refuse that, the last one that they took.
func (l *lease) registerOrKeep(ctx context.Context, current *version) error {
	kept := l.kept.Load()
	if kept != nil && kept.refused == current.digest {
		return l.register(ctx, kept.version)
	}
	err := l.register(ctx, current)
	if err == nil {
		l.accepted = current
		if l.kept.Swap(nil) != nil {
			l.logger.Info("the backend's offers are published again")
		}
	}
	if status.Code(err) != codes.InvalidArgument || l.accepted == nil || l.accepted.digest == current.digest {
		return err
	}
	reason := status.Convert(err).Message()
	l.logger.Error("a change of the offers is not published, and the earlier ones stay in service", "reason", reason)
	condition := Condition{Outage: current.manifest.GetOutage(), Notice: "its latest change is not published: " + reason}
	kept = &keptVersion{l.accepted.standIn(l.backend.name, condition), current.digest}
	l.kept.Store(kept)
	return l.register(ctx, kept.version)
}

// standIn returns a copy of a backend's version whose manifest shows another condition.
func (v version) standIn(backend string, condition Condition) *version {
	v.manifest, v.standsIn, v.lacksOffers = proto.CloneOf(v.manifest), true, false
	ofOffers := slices.DeleteFunc(v.manifest.GetSkipped(), func(omission *pb.Omission) bool { return omission.GetName() == backend })
	v.manifest.Outage, v.manifest.Skipped = condition.Outage, append(condition.omissions(backend), ofOffers...)
	v.digest = digestOf(v.manifest)
	return &v
}

// offerAgain has a refused version tried once more, since a frontend that has restarted may have other limits.
func (l *lease) offerAgain() {
	if kept := l.kept.Load(); kept != nil {
		l.kept.Store(&keptVersion{version: kept.version})
	}
}
