package dispatch

import (
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/frontend/internal/auth"
	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/frontend/internal/vouch"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// voucher returns what the entry's backend is to be told of its callers, or nil.
func (t *Target) voucher() *vouch.Voucher { return t.snapshot.Vouchers[t.Entry.Backend] }

// vouchFor adds the backend's caller_headers, forward_claims and credentials to a call.
func vouchFor(ctx context.Context, c *call.Call, t *Target, about *pb.Call) *wire.Error {
	v := t.voucher()
	if v == nil {
		return nil
	}
	if len(t.Entry.Digests) == 0 {
		return wire.Problem("backend_outdated", "the call did not run: %s", catalog.Outdated(t.Entry.Backend))
	}
	return v.Add(ctx, clientOf(c), about)
}

func clientOf(c *call.Call) vouch.Client {
	from := vouch.Client{Caller: c.Caller, Address: c.Address}
	// A static token is the operator's secret, and no provider may see it.
	if c.Authenticated && c.Caller.Issuer != "" {
		from.Token = auth.Bearer(c.Header)
	}
	return from
}

// afterRefusedToken has the next call get a new token. If this call may run twice, it is that next
// call: a service may pass on the refusal of another, after it has done part of the work.
func (d *Dispatcher) afterRefusedToken(
	ctx context.Context, c *call.Call, t *Target, request proto.Message, reply instances.Reply, out *call.Outlet,
) (instances.Reply, *wire.Error) {
	v, from, about := t.voucher(), clientOf(c), request.(interface{ GetCall() *pb.Call }).GetCall()
	if v.Forget(from, about); t.Entry.Kind == catalog.Tool && !t.Entry.Repeatable || len(t.state) > 0 {
		return reply, nil
	}
	if failure := v.Authorize(ctx, from, about); failure != nil {
		return instances.Reply{}, failure
	}
	reply, failure := d.offer(ctx, c, t, request, out)
	if reply.TokenRefused {
		v.Forget(from, about)
	}
	return reply, failure
}
