package dispatch

import (
	"cmp"
	"context"

	"google.golang.org/grpc"

	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

func (d *Dispatcher) readResource(ctx context.Context, r *request.Request) (wire.Result, *wire.Error) {
	scopes, refusal := d.Find(r)
	if refusal != nil {
		return wire.Result{}, refusal
	}
	return forward(ctx, d, r, func(ctx context.Context, client pb.BackendServiceClient, call *pb.Call) (grpc.ServerStreamingClient[pb.ReadResourceResponse], error) {
		return client.ReadResource(ctx, &pb.ReadResourceRequest{Call: call, Uri: r.Params.URI})
	}, func(response *pb.ReadResourceResponse) (wire.Result, error) {
		result := response.GetResult()
		if result == nil {
			return wire.Result{}, nil
		}
		for _, contents := range result.GetContents() {
			contents.Uri = cmp.Or(contents.GetUri(), r.Params.URI)
			if err := wire.CheckMeta(contents.GetMeta()); err != nil {
				return wire.Result{}, err
			}
		}
		meta, err := wire.ResultMeta(result.GetMeta())
		return wire.Result{Body: wire.ResourceOutput(result.GetContents()), Meta: meta, Cache: d.cache(r, result, scopes)}, err
	})
}

func (d *Dispatcher) cache(r *request.Request, result *pb.ResourceResult, scopes []string) *wire.Cache {
	if r.Params.RequestState != "" || !wire.IsAbsent(r.Params.InputResponses) {
		// It depends on answers, which are no part of a cache's key.
		return &wire.Cache{}
	}
	cache := &wire.Cache{TTL: d.CacheTTL, Public: result.GetShared() && len(scopes) == 0}
	if result.GetTtl() != nil {
		cache.TTL = result.GetTtl().AsDuration()
	}
	return cache
}
