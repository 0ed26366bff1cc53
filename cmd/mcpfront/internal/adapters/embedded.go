package adapters

import (
	"context"
	"net"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	mcpfrontv1 "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// NewFrontend returns a frontend that runs the set inside its own process. Its
// readiness waits for the first adapters, and its shutdown for all of them.
func (s *Set) NewFrontend(config frontend.Config) (*frontend.Frontend, error) {
	group := &embedded{Set: s}
	config.Embedded = append(config.Embedded, group)
	var err error
	group.front, err = frontend.New(config)
	return group.front, err
}

// embedded is a set as a frontend sees it: a backend that is a hosting.Group.
type embedded struct {
	*Set
	front *frontend.Frontend
}

func (e *embedded) ServeInProcess(ctx context.Context, _ net.Listener, _ mcpfrontv1.RegistryServiceClient) error {
	return e.Run(ctx, func(ctx context.Context, backend *backends.Backend) error { return e.front.Embed(ctx, backend) })
}
