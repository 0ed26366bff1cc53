// Package adapter is what the gRPC, OpenAPI and MCP adapters have in common. An
// adapter is a backend that stands in for a service that knows nothing of it.
//
// Call [Adapter.Run] beside whatever serves [Adapter.Backend]:
//
//	orders, err := grpcadapter.New("orders", grpcadapter.Config{Target: "orders:50051"}, adapter.Options{})
//	if err != nil {
//		return err
//	}
//	group, ctx := errgroup.WithContext(ctx)
//	group.Go(func() error { return orders.Run(ctx) })
//	group.Go(func() error { return orders.Backend().Serve(ctx, config) })
//	return group.Wait()
package adapter

import (
	"context"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/backends/internal/keeper"
)

// Adapter keeps a backend in step with a service. Make one with
// grpcadapter.New, openapiadapter.New or mcpadapter.New.
type Adapter keeper.Keeper

// Backend returns the backend that offers what the service does. The adapter
// replaces all of its entries at each load.
func (a *Adapter) Backend() *backends.Backend {
	return (*backends.Backend)((*keeper.Keeper)(a).Backend())
}

// Loaded is closed once the first attempt to load the service has ended, well or not.
func (a *Adapter) Loaded() <-chan struct{} { return (*keeper.Keeper)(a).Loaded() }

// Err says why the last attempt to load the service failed, or is nil.
func (a *Adapter) Err() error { return (*keeper.Keeper)(a).Err() }

// Run loads the service and follows its changes. While the service is down,
// what it last offered stays listed, and the manifest says what is wrong. When
// ctx ends, Run closes its connections, stops any child process and returns nil.
func (a *Adapter) Run(ctx context.Context) error { return (*keeper.Keeper)(a).Run(ctx) }
